# distributed: four roles on your Kafka and PostgreSQL. embedded: one pod, with SQLite on a volume.
mode: distributed

image:
  # Build it from deploy/Dockerfile and push it to your registry.
  repository: groundwatch
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of yours, whose keys are the names under `secrets`. With it, leave `secrets` empty.
existingSecret: ""
# Required: GROUNDWATCH_SEND_TOKEN, GROUNDWATCH_READ_TOKEN, GROUNDWATCH_REDACTION_KEY and, when distributed,
# GROUNDWATCH_DATABASE_URL. Any other secret setting goes here too, such as GROUNDWATCH_KAFKA_PASSWORD.
secrets: {}

# Any setting in docs/settings.md, by its lower-case name: {public_url: "https://groundwatch.example.com"}
settings: {}

kafka:
  # host:port, separated by commas.
  brokers: ""
  # Turns TLS on, trusting this Secret's ca.crt. For a public authority, use settings.kafka_tls instead.
  tlsSecret: ""
  # Also present that Secret's tls.crt and tls.key.
  clientCertificate: false

collector:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}

assembler:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}

scorer:
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 1280Mi}
    limits: {memory: 3Gi}
  autoscaling:
    enabled: false
    minReplicas: 1
    # More scorers than partitions (settings.kafka_partitions, 12 by default) would idle.
    maxReplicas: 12
    targetCPUUtilizationPercentage: 70

monitor:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 3Gi}

embedded:
  storage: 20Gi
  storageClass: ""
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# These two need the Prometheus Operator. `labels` are what your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  # Alert when a check's flagged rate stays above its ceiling: {unsupported_claim: 0.15}
  ceilings: {}

# ConfigMaps for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels: {grafana_dashboard: "1"}
