{{- if eq .Values.mode "distributed" }}
{{- $name := printf "%s-migrate" (include "groundwatch.name" .) }}
{{- if not .Values.existingSecret }}
# Hooks run before the release's own Secret exists.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{ include "groundwatch.secretData" . }}
---
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    {{- include "groundwatch.pod" (dict "root" . "role" "migrate" "args" (list "migrate") "resources" .Values.assembler.resources "secret" (.Values.existingSecret | default $name)) | nindent 4 }}
{{- end }}
