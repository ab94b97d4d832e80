# promtool cases. One sample a minute; a total that grows by 10 is ten traces a minute.
rule_files: [../../helm/groundwatch/generated/rules.yaml]
tests:
  - name: one change is one alert, through two replicas, a second check and a restart
    interval: 1m
    input_series:
      - series: groundwatch_regression{instance="a", service="bot", environment="prod", variant="v2", incident="i1", leading="true", check="unsupported_claim", changed="k 4 → 1", cause="retrieval", link="http://gw/r/1"}
        values: _x5 1x4 stale 1x9 stale
      - series: groundwatch_regression{instance="b", service="bot", environment="prod", variant="v2", incident="i1", leading="true", check="unsupported_claim", changed="k 4 → 1", cause="retrieval", link="http://gw/r/1"}
        values: _x5 1x4 stale 1x9 stale
      - series: groundwatch_regression{instance="a", service="bot", environment="prod", variant="v2", incident="i1", leading="false", check="context_lacks_answer", changed="k 4 → 1", cause="retrieval", link="http://gw/r/2"}
        values: _x8 1x1 stale 1x9 stale
    alert_rule_test:
      - {alertname: GroundwatchRegression, eval_time: 4m}
      - alertname: GroundwatchRegression
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, service: bot, environment: prod, variant: v2, incident: i1, changed: k 4 → 1, link: "http://gw/r/1"}
            exp_annotations:
              summary: bot (prod) got worse after k 4 → 1
              description: "Rose: context_lacks_answer, unsupported_claim. Likely cause: retrieval."
              link: http://gw/r/1
              runbook: docs/runbooks.md#groundwatchregression
      - {alertname: GroundwatchRegression, eval_time: 24m}

  - name: totals are the same with two replicas and after a pod is replaced; nothing checked is no rate
    interval: 1m
    input_series:
      - {series: 'groundwatch_checked_total{instance="a", check="c"}', values: 1000+10x30 stale}
      - {series: 'groundwatch_checked_total{instance="b", check="c"}', values: _x20 1200+10x40}
      - {series: 'groundwatch_failed_total{instance="a", check="c"}', values: 500+1x30 stale}
      - {series: 'groundwatch_failed_total{instance="b", check="c"}', values: _x20 520+1x40}
      - {series: 'groundwatch_checked_total{instance="a", check="stalled"}', values: 1000x60}
      - {series: 'groundwatch_failed_total{instance="a", check="stalled"}', values: 50x60}
    promql_expr_test:
      - expr: groundwatch:checked:increase1h{check="c"}
        eval_time: 50m
        exp_samples: [{labels: 'groundwatch:checked:increase1h{check="c"}', value: 500}]
      - expr: groundwatch:failure_rate:ratio1h
        eval_time: 50m
        exp_samples: [{labels: 'groundwatch:failure_rate:ratio1h{check="c"}', value: 0.1}]

  - name: a ceiling is off until set, and needs enough traces
    interval: 1m
    input_series:
      - {series: 'groundwatch:failure_rate:ceiling{check="unsupported_claim"}', values: 0.15x60}
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", variant="high", outcome="scored"}', values: 0+10x60}
      - {series: 'groundwatch_checked_total{service="bot", environment="prod", variant="high", judge="j", check="unsupported_claim"}', values: 0+30x60}
      - {series: 'groundwatch_failed_total{service="bot", environment="prod", variant="high", judge="j", check="unsupported_claim"}', values: 0+6x60}
      - {series: 'groundwatch_checked_total{service="bot", environment="prod", variant="high", judge="j", check="wrong_citation"}', values: 0+30x60}
      - {series: 'groundwatch_failed_total{service="bot", environment="prod", variant="high", judge="j", check="wrong_citation"}', values: 0+30x60}
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", variant="low", outcome="scored"}', values: 0+10x60}
      - {series: 'groundwatch_checked_total{service="bot", environment="prod", variant="low", judge="j", check="unsupported_claim"}', values: 0+30x60}
      - {series: 'groundwatch_failed_total{service="bot", environment="prod", variant="low", judge="j", check="unsupported_claim"}', values: 0+3x60}
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", variant="thin", outcome="scored"}', values: 0+0.5x60}
      - {series: 'groundwatch_checked_total{service="bot", environment="prod", variant="thin", judge="j", check="unsupported_claim"}', values: 0+30x60}
      - {series: 'groundwatch_failed_total{service="bot", environment="prod", variant="thin", judge="j", check="unsupported_claim"}', values: 0+30x60}
    alert_rule_test:
      - {alertname: GroundwatchRateAboveCeiling, eval_time: 19m}
      - alertname: GroundwatchRateAboveCeiling
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, service: bot, environment: prod, variant: high, judge: j, check: unsupported_claim}
            exp_annotations:
              summary: "bot (prod): unsupported_claim is flagged at 20% over an hour"
              runbook: docs/runbooks.md#groundwatchrateaboveceiling

  - name: silence after real traffic alerts until traffic returns; a trickle or a new variant does not
    interval: 1m
    input_series:
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", variant="v1", outcome="scored"}', values: 0+10x60 600x239 610+10x10}
      - {series: 'groundwatch_traces_total{service="trickle", environment="prod", variant="v1", outcome="scored"}', values: 0+0.2x60 12x250}
      - {series: 'groundwatch_traces_total{service="moved", environment="prod", variant="v1", outcome="scored"}', values: 0+10x60 600x250}
      - {series: 'groundwatch_traces_total{service="moved", environment="prod", variant="v2", outcome="sampled_out"}', values: _x60 0+10x250}
    alert_rule_test:
      - {alertname: GroundwatchNoTraffic, eval_time: 89m}
      - alertname: GroundwatchNoTraffic
        eval_time: 91m
        exp_alerts: &silent
          - exp_labels: {severity: warning, service: bot, environment: prod}
            exp_annotations:
              summary: bot (prod) has sent no traces for 30 minutes
              runbook: docs/runbooks.md#groundwatchnotraffic
      - {alertname: GroundwatchNoTraffic, eval_time: 299m, exp_alerts: *silent}
      - {alertname: GroundwatchNoTraffic, eval_time: 303m}

  - name: traffic that is not scored is a stall, not silence
    interval: 1m
    input_series:
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", outcome="scored"}', values: 0+10x60 600x60}
      - {series: groundwatch_pending_oldest_age_seconds, values: 1x60 60+60x60}
      - {series: 'groundwatch_bus_lag_seconds{topic="traces"}', values: 1x60 60+60x60}
    alert_rule_test:
      - {alertname: GroundwatchScoringStalled, eval_time: 70m}
      - alertname: GroundwatchScoringStalled
        eval_time: 71m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Nothing is being scored, and the oldest trace has waited 11m 0s
              runbook: docs/runbooks.md#groundwatchscoringstalled
      - {alertname: GroundwatchNoTraffic, eval_time: 100m}

  - name: a backlog that is being worked off is neither a stall nor growing lag
    interval: 1m
    input_series:
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", outcome="scored"}', values: 0+100x30}
      - {series: groundwatch_pending_oldest_age_seconds, values: 7200-60x30}
      - {series: 'groundwatch_bus_lag_seconds{topic="traces"}', values: 7200-60x30}
    alert_rule_test:
      - {alertname: GroundwatchScoringStalled, eval_time: 30m}
      - {alertname: GroundwatchLagGrowing, eval_time: 30m}

  - name: readers that fall behind
    interval: 1m
    input_series:
      - {series: 'groundwatch_bus_lag_seconds{topic="traces", instance="a"}', values: 0+60x30}
      - {series: 'groundwatch_bus_lag_seconds{topic="traces", instance="b"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: GroundwatchLagGrowing, eval_time: 20m}
      - alertname: GroundwatchLagGrowing
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, topic: traces}
            exp_annotations:
              summary: The readers of traces are 21m 0s behind, and not catching up
              runbook: docs/runbooks.md#groundwatchlaggrowing

  - name: a trace that never falls quiet holds its spans for half an hour; only longer is lag
    interval: 1m
    input_series:
      - {series: 'groundwatch_bus_lag_seconds{topic="spans"}', values: 0+60x30 1805x20 1860+60x20}
    alert_rule_test:
      - {alertname: GroundwatchLagGrowing, eval_time: 30m}
      - {alertname: GroundwatchLagGrowing, eval_time: 57m}
      - alertname: GroundwatchLagGrowing
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: warning, topic: spans}
            exp_annotations:
              summary: The readers of spans are 38m 0s behind, and not catching up
              runbook: docs/runbooks.md#groundwatchlaggrowing

  - name: an unscorable share that rises alerts until it falls; one that was always so, or thin, does not
    interval: 1m
    input_series:
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", outcome="scored"}', values: 0+10x180 1805+5x1500 9315+10x60}
      - {series: 'groundwatch_traces_total{service="bot", environment="prod", outcome="unscorable"}', values: 0x180 5+5x1500 7505x60}
      - {series: 'groundwatch_traces_total{service="steady", environment="prod", outcome="scored"}', values: 0+19x1740}
      - {series: 'groundwatch_traces_total{service="steady", environment="prod", outcome="unscorable"}', values: 0+1x1740}
      - {series: 'groundwatch_traces_total{service="thin", environment="prod", outcome="scored"}', values: 0+0.5x180 90x1560}
      - {series: 'groundwatch_traces_total{service="thin", environment="prod", outcome="unscorable"}', values: 0x180 0.5+0.5x1560}
    alert_rule_test:
      - {alertname: GroundwatchUnscorableRising, eval_time: 195m}
      - alertname: GroundwatchUnscorableRising
        eval_time: 215m
        exp_alerts: &unscorable
          - exp_labels: {severity: warning, service: bot, environment: prod}
            exp_annotations:
              summary: "bot (prod): 50% of traces can't be scored"
              runbook: docs/runbooks.md#groundwatchunscorablerising
      - {alertname: GroundwatchUnscorableRising, eval_time: 1680m, exp_alerts: *unscorable}
      - {alertname: GroundwatchUnscorableRising, eval_time: 1720m}

  - name: the bus is down only when no replica reaches it
    interval: 1m
    input_series:
      - {series: 'groundwatch_bus_up{instance="a"}', values: 0x30}
      - {series: 'groundwatch_bus_up{instance="b"}', values: 1x9 0x20}
    alert_rule_test:
      - {alertname: GroundwatchBusDown, eval_time: 14m}
      - alertname: GroundwatchBusDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The bus can't be reached, so traces are being refused
              runbook: docs/runbooks.md#groundwatchbusdown

  - name: no metrics at all
    interval: 1m
    input_series:
      - {series: 'groundwatch_info{version="1"}', values: 1x19 stale}
    alert_rule_test:
      - {alertname: GroundwatchMetricsMissing, eval_time: 29m}
      - alertname: GroundwatchMetricsMissing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus gets no metrics from Groundwatch, so no other alert can fire
              runbook: docs/runbooks.md#groundwatchmetricsmissing
