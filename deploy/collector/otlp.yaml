# An OpenTelemetry Collector that forwards to Groundwatch over OTLP. Text is redacted before anything stores it.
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
    # A RAG span can hold a whole prompt; a batch of the default 8,192 would be refused as too large.
    send_batch_size: 64
    send_batch_max_size: 64

exporters:
  otlp_http/groundwatch:
    endpoint: ${env:GROUNDWATCH_ENDPOINT}
    headers:
      Authorization: Bearer ${env:GROUNDWATCH_SEND_TOKEN}
    retry_on_failure:
      # Wait out an outage, instead of dropping spans after five minutes. The queue is in memory.
      max_elapsed_time: 0s

service:
  telemetry:
    metrics:
      level: none
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [otlp_http/groundwatch]
