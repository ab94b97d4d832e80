{{- $name := include "groundwatch.name" . }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "groundwatch.release" . | nindent 6 }}
      app.kubernetes.io/component: monitor
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # Or the operator's own `service` label would replace the chatbot's name.
      honorLabels: true
      authorization:
        credentials: {name: {{ include "groundwatch.secretName" . | quote }}, key: GROUNDWATCH_READ_TOKEN}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $group := first (.Files.Get "generated/rules.yaml" | fromYaml).groups }}
{{- range $check, $rate := .Values.prometheusRule.ceilings }}
{{- $ceiling := dict "record" "groundwatch:failure_rate:ceiling" "expr" (printf "vector(%v)" $rate) "labels" (dict "check" $check) }}
{{- $_ := set $group "rules" (prepend $group.rules $ceiling) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
    {{- with .Values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- list $group | toYaml | nindent 4 }}
{{- end }}
{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "generated/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-{{ base $path | trimPrefix "groundwatch-" | trimSuffix ".json" }}
  labels:
    {{- include "groundwatch.labels" $ | nindent 4 }}
    {{- with $.Values.dashboards.labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  {{ base $path }}: {{ $.Files.Get $path | quote }}
{{- end }}
{{- end }}
