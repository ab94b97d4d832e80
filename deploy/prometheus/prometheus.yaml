global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [/etc/groundwatch/rules.yaml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: groundwatch
    authorization:
      credentials_file: /run/secrets/read_token
    static_configs:
      - targets: [monitor:4318]
