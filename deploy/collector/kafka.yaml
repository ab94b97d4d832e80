# An OpenTelemetry Collector that writes to Groundwatch's raw topic, which the collector role reads.
# The raw topic holds text that is NOT YET REDACTED, for 24 hours. Prefer otlp.yaml unless that is acceptable.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTELCOL_GRPC:-localhost:4317}
        max_recv_msg_size_mib: 16
      http:
        endpoint: ${env:OTELCOL_HTTP:-localhost:4318}

processors:
  batch:
    send_batch_size: 64
    send_batch_max_size: 64

exporters:
  kafka/groundwatch:
    # One broker is enough to find the others.
    brokers: ["${env:GROUNDWATCH_KAFKA_BROKERS}"]
    traces:
      topic: ${env:GROUNDWATCH_KAFKA_PREFIX:-groundwatch}.raw-spans
      encoding: otlp_proto
    partition_traces_by_id: true
    producer:
      required_acks: -1
      compression: zstd
      max_message_bytes: 16777216
      # Groundwatch creates the topic, with its short retention and its size limit.
      allow_auto_topic_creation: false
    retry_on_failure:
      max_elapsed_time: 0s

service:
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [kafka/groundwatch]
