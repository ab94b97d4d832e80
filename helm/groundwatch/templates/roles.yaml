{{- if eq .Values.mode "distributed" }}
{{- range $role := list "collector" "assembler" "scorer" "monitor" }}
{{- $values := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "groundwatch.name" $ }}-{{ $role }}
  labels:
    {{- include "groundwatch.labels" $ | nindent 4 }}
spec:
  {{- if not (dig "autoscaling" "enabled" false $values) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "groundwatch.selector" (list $ $role) | nindent 6 }}
  template:
    {{- include "groundwatch.pod" (dict "root" $ "role" $role "args" (list "run" $role) "resources" $values.resources "secret" (include "groundwatch.secretName" $)) | nindent 4 }}
{{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "groundwatch.name" . }}-collector
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "groundwatch.selector" (list . "collector") | nindent 6 }}
{{- end }}
