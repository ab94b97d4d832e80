{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "groundwatch.name" . }}
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
{{ include "groundwatch.secretData" . }}
{{- else if .Values.secrets }}
{{- fail "Use either existingSecret or secrets, not both" }}
{{- end }}
