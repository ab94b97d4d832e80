# The whole stack on one machine, published on loopback only. See docs/deploying.md.
name: groundwatch

x-role: &role
  image: groundwatch:0.1.0
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  environment:
    GROUNDWATCH_DATABASE_URL: postgresql://groundwatch:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/groundwatch
    GROUNDWATCH_KAFKA_BROKERS: kafka:9092
    GROUNDWATCH_SEND_TOKEN: ${GROUNDWATCH_SEND_TOKEN:?set it in deploy/.env}
    GROUNDWATCH_READ_TOKEN: ${GROUNDWATCH_READ_TOKEN:?set it in deploy/.env}
    GROUNDWATCH_REDACTION_KEY: ${GROUNDWATCH_REDACTION_KEY:?set it in deploy/.env}
    GROUNDWATCH_PUBLIC_URL: http://localhost:8080
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:4318/readyz')"]
    start_period: 2m
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  migrate:
    <<: *role
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

  collector:
    <<: *role
    command: [run, collector]

  assembler:
    <<: *role
    command: [run, assembler]

  scorer:
    <<: *role
    command: [run, scorer]
    deploy: {replicas: 2}

  monitor:
    <<: *role
    command: [run, monitor]
    ports: ["127.0.0.1:8080:4318"]

  otelcol:
    image: otel/opentelemetry-collector-contrib:0.165.0
    restart: unless-stopped
    volumes: ["./collector/otlp.yaml:/etc/otelcol-contrib/config.yaml:ro"]
    environment:
      OTELCOL_GRPC: 0.0.0.0:4317
      OTELCOL_HTTP: 0.0.0.0:4318
      GROUNDWATCH_ENDPOINT: http://collector:4318
      GROUNDWATCH_SEND_TOKEN: ${GROUNDWATCH_SEND_TOKEN}
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "localhost:9092"]
      start_period: 1m

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: groundwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, groundwatch]
      start_period: 1m

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [read_token]
    volumes:
      - ./prometheus/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/groundwatch/generated:/etc/groundwatch:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    volumes:
      - ./prometheus/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/groundwatch/dashboards/groundwatch-rates.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/groundwatch.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/groundwatch.yaml:ro
      - ../helm/groundwatch/generated:/etc/groundwatch:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

secrets:
  read_token:
    environment: GROUNDWATCH_READ_TOKEN

volumes:
  kafka:
  postgres:
  prometheus:
  alertmanager:
  grafana:
