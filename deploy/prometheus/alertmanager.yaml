route:
  receiver: on-call
  group_by: [alertname, service, environment, incident]
  group_wait: 10s

inhibit_rules:
  # One outage, one page.
  - source_matchers: ['alertname="GroundwatchBusDown"']
    target_matchers: ['alertname=~"GroundwatchNoTraffic|GroundwatchScoringStalled"']
    equal: [namespace, job]
  - source_matchers: ['alertname="GroundwatchScoringStalled"']
    target_matchers: ['alertname="GroundwatchLagGrowing"']
    equal: [namespace, job]
  - source_matchers: ['alertname="GroundwatchRegression"']
    target_matchers: ['alertname="GroundwatchRateAboveCeiling"']
    equal: [namespace, job, service, environment, variant]

receivers:
  # Nobody is notified until you add a destination here, such as `webhook_configs` or `slack_configs`.
  - name: on-call
