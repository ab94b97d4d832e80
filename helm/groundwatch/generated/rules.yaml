# Written by `groundwatch dashboards`. Do not edit.
groups:
- name: groundwatch
  rules:
  - record: groundwatch:traces:increase1h
    expr: max by (namespace, job, service, environment, variant, outcome) (max_over_time(groundwatch_traces_total[1h]))
      - min by (namespace, job, service, environment, variant, outcome) (min_over_time(groundwatch_traces_total[1h]))
  - record: groundwatch:checked:increase1h
    expr: max by (namespace, job, service, environment, variant, judge, check) (max_over_time(groundwatch_checked_total[1h]))
      - min by (namespace, job, service, environment, variant, judge, check) (min_over_time(groundwatch_checked_total[1h]))
  - record: groundwatch:failure_rate:ratio1h
    expr: (max by (namespace, job, service, environment, variant, judge, check) (max_over_time(groundwatch_failed_total[1h]))
      - min by (namespace, job, service, environment, variant, judge, check) (min_over_time(groundwatch_failed_total[1h])))
      / (groundwatch:checked:increase1h > 0)
  - record: groundwatch:failed_answers:ratio1h
    expr: (max by (namespace, job, service, environment, variant, judge, check) (max_over_time(groundwatch_failed_answers_total[1h]))
      - min by (namespace, job, service, environment, variant, judge, check) (min_over_time(groundwatch_failed_answers_total[1h])))
      / ((max by (namespace, job, service, environment, variant, judge, check) (max_over_time(groundwatch_answers_total[1h]))
      - min by (namespace, job, service, environment, variant, judge, check) (min_over_time(groundwatch_answers_total[1h])))
      > 0)
  - record: groundwatch:unscorable:ratio30m
    expr: sum by (namespace, job, service, environment) (max by (namespace, job, service, environment, variant,
      outcome) (max_over_time(groundwatch_traces_total{outcome="unscorable"}[30m])) - min by (namespace, job, service,
      environment, variant, outcome) (min_over_time(groundwatch_traces_total{outcome="unscorable"}[30m]))) / (sum
      by (namespace, job, service, environment) (max by (namespace, job, service, environment, variant, outcome)
      (max_over_time(groundwatch_traces_total[30m])) - min by (namespace, job, service, environment, variant, outcome)
      (min_over_time(groundwatch_traces_total[30m]))) > 0)
  - alert: GroundwatchRegression
    expr: max by (namespace, job, service, environment, variant, incident, changed, link) (max_over_time(groundwatch_regression{leading="true"}[2m]))
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.service }} ({{ $labels.environment }}) got worse after {{ $labels.changed }}'
      description: 'Rose: {{ range $i, $row := printf `max by (check) (max_over_time(groundwatch_regression{incident=%q}[2m]))`
        $labels.incident | query | sortByLabel `check` }}{{ if $i }}, {{ end }}{{ $row.Labels.check }}{{ end }}.
        Likely cause: {{ range $i, $row := printf `max by (cause) (max_over_time(groundwatch_regression{incident=%q}[2m]))`
        $labels.incident | query | sortByLabel `cause` }}{{ if $i }}, {{ end }}{{ $row.Labels.cause }}{{ end }}.'
      link: '{{ $labels.link }}'
      runbook: docs/runbooks.md#groundwatchregression
  - alert: GroundwatchRateAboveCeiling
    expr: groundwatch:failure_rate:ratio1h > on (check) group_left max by (check) (groundwatch:failure_rate:ceiling)
      and groundwatch:checked:increase1h >= 50 and ignoring (judge, check, outcome) groundwatch:traces:increase1h{outcome="scored"}
      >= 50
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.service }} ({{ $labels.environment }}): {{ $labels.check }} is flagged at {{ $value |
        humanizePercentage }} over an hour'
      runbook: docs/runbooks.md#groundwatchrateaboveceiling
  - alert: GroundwatchNoTraffic
    expr: sum by (namespace, job, service, environment) (max by (namespace, job, service, environment, variant,
      outcome) (max_over_time(groundwatch_traces_total[30m])) - min by (namespace, job, service, environment, variant,
      outcome) (min_over_time(groundwatch_traces_total[30m]))) == 0 and on (namespace, job, service, environment)
      (sum by (namespace, job, service, environment) (groundwatch:traces:increase1h offset 30m) >= 50 or ALERTS{alertname="GroundwatchNoTraffic",
      alertstate="firing"}) unless on (namespace, job) max by (namespace, job, topic) (groundwatch_bus_lag_seconds)
      > 900
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.service }} ({{ $labels.environment }}) has sent no traces for 30 minutes'
      runbook: docs/runbooks.md#groundwatchnotraffic
  - alert: GroundwatchScoringStalled
    expr: max by (namespace, job) (groundwatch_pending_oldest_age_seconds) > 300 unless on (namespace, job) sum
      by (namespace, job, service, environment) (max by (namespace, job, service, environment, variant, outcome)
      (max_over_time(groundwatch_traces_total[5m])) - min by (namespace, job, service, environment, variant, outcome)
      (min_over_time(groundwatch_traces_total[5m]))) > 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: Nothing is being scored, and the oldest trace has waited {{ $value | humanizeDuration }}
      runbook: docs/runbooks.md#groundwatchscoringstalled
  - alert: GroundwatchLagGrowing
    expr: max by (namespace, job, topic) (groundwatch_bus_lag_seconds) > 900 and max by (namespace, job, topic)
      (groundwatch_bus_lag_seconds) >= max by (namespace, job, topic) (groundwatch_bus_lag_seconds offset 5m) unless
      max by (namespace, job, topic) (groundwatch_bus_lag_seconds{topic="spans"}) <= 1920
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: The readers of {{ $labels.topic }} are {{ $value | humanizeDuration }} behind, and not catching up
      runbook: docs/runbooks.md#groundwatchlaggrowing
  - alert: GroundwatchUnscorableRising
    expr: (groundwatch:unscorable:ratio30m > 0.1 + (avg_over_time(groundwatch:unscorable:ratio30m[1d] offset 1h)
      or 0 * groundwatch:unscorable:ratio30m) and sum by (namespace, job, service, environment) (max by (namespace,
      job, service, environment, variant, outcome) (max_over_time(groundwatch_traces_total[30m])) - min by (namespace,
      job, service, environment, variant, outcome) (min_over_time(groundwatch_traces_total[30m]))) >= 50) or (groundwatch:unscorable:ratio30m
      > 0.1 and on (namespace, job, service, environment) ALERTS{alertname="GroundwatchUnscorableRising", alertstate="firing"})
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.service }} ({{ $labels.environment }}): {{ $value | humanizePercentage }} of traces can''t
        be scored'
      runbook: docs/runbooks.md#groundwatchunscorablerising
  - alert: GroundwatchBusDown
    expr: max by (namespace, job) (groundwatch_bus_up) == 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: The bus can't be reached, so traces are being refused
      runbook: docs/runbooks.md#groundwatchbusdown
  - alert: GroundwatchMetricsMissing
    expr: absent(groundwatch_info)
    for: 10m
    labels:
      severity: critical
    annotations:
      summary: Prometheus gets no metrics from Groundwatch, so no other alert can fire
      runbook: docs/runbooks.md#groundwatchmetricsmissing
