{{/* Short enough to take a role's name and stay a valid label. */}}
{{- define "groundwatch.name" -}}
{{- ternary .Release.Name (printf "%s-groundwatch" .Release.Name) (contains "groundwatch" .Release.Name) | trunc 42 | trimSuffix "-" -}}
{{- end -}}

{{- define "groundwatch.release" -}}
app.kubernetes.io/name: groundwatch
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "groundwatch.labels" -}}
{{ include "groundwatch.release" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes (list $ role). In embedded mode one pod plays every role. */}}
{{- define "groundwatch.selector" -}}
{{- $root := first . -}}
{{ include "groundwatch.release" $root }}
app.kubernetes.io/component: {{ ternary "embedded" (last .) (eq $root.Values.mode "embedded") }}
{{- end -}}

{{- define "groundwatch.secretName" -}}
{{- .Values.existingSecret | default (include "groundwatch.name" .) -}}
{{- end -}}

{{- define "groundwatch.secretData" -}}
{{- $needed := list "GROUNDWATCH_SEND_TOKEN" "GROUNDWATCH_READ_TOKEN" "GROUNDWATCH_REDACTION_KEY" -}}
{{- if eq .Values.mode "distributed" }}{{ $needed = append $needed "GROUNDWATCH_DATABASE_URL" }}{{ end -}}
{{- range $needed }}{{ $_ := required (printf "Set secrets.%s, or name an existingSecret" .) (get $.Values.secrets .) }}{{ end -}}
data:
  {{- range $name, $value := .Values.secrets }}
  {{ $name }}: {{ $value | b64enc | quote }}
  {{- end }}
{{- end -}}

{{- define "groundwatch.env" -}}
{{- $settings := dict "host" "0.0.0.0" "port" 4318 "grpc_port" 4317 -}}
{{- if eq .Values.mode "distributed" -}}
{{- $_ := set $settings "kafka_brokers" (required "Set kafka.brokers, or mode=embedded" .Values.kafka.brokers) -}}
{{- end -}}
{{- if .Values.kafka.tlsSecret -}}
{{- $settings = merge $settings (dict "kafka_tls" true "kafka_ca_file" "/etc/kafka-tls/ca.crt") -}}
{{- if .Values.kafka.clientCertificate -}}
{{- $settings = merge $settings (dict "kafka_certificate_file" "/etc/kafka-tls/tls.crt" "kafka_key_file" "/etc/kafka-tls/tls.key") -}}
{{- end -}}
{{- end -}}
{{- range $name, $value := merge $settings .Values.settings }}
- name: GROUNDWATCH_{{ upper $name }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end -}}

{{/* Takes root, role, args, resources and secret. */}}
{{- define "groundwatch.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    {{- include "groundwatch.selector" (list .root .role) | nindent 4 }}
  annotations:
    checksum/secrets: {{ toJson $values.secrets | sha256sum | quote }}
    {{- with $values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  automountServiceAccountToken: false
  # Kubernetes would add GROUNDWATCH_* variables for each Service, and they would be read as settings.
  enableServiceLinks: false
  terminationGracePeriodSeconds: 60
  securityContext: {{ toJson $values.podSecurityContext }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  affinity: {{ toJson $values.affinity }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ . | quote }}
    {{- end }}
  {{- end }}
  {{- if eq .role "migrate" }}
  restartPolicy: Never
  {{- end }}
  containers:
    - name: {{ .role }}
      image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args: {{ toJson .args }}
      env:
        {{- include "groundwatch.env" .root | trim | nindent 8 }}
      envFrom:
        - secretRef: {name: {{ .secret | quote }}}
      resources: {{ toJson .resources }}
      securityContext: {{ toJson $values.securityContext }}
      {{- if ne .role "migrate" }}
      ports:
        - {name: http, containerPort: 4318}
        {{- if has .role (list "collector" "embedded") }}
        - {name: grpc, containerPort: 4317}
        {{- end }}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 5
        failureThreshold: 120
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        timeoutSeconds: 5
      {{- end }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if eq .role "embedded" }}
        - {name: data, mountPath: /data}
        {{- end }}
        - {name: home, mountPath: /home/groundwatch}
        {{- if $values.kafka.tlsSecret }}
        - {name: kafka-tls, mountPath: /etc/kafka-tls, readOnly: true}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    - {name: home, emptyDir: {}}
    {{- with $values.kafka.tlsSecret }}
    - {name: kafka-tls, secret: {secretName: {{ . | quote }}}}
    {{- end }}
{{- end -}}
