{{- if eq .Values.mode "embedded" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "groundwatch.name" . }}
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ include "groundwatch.name" . }}-monitor
  selector:
    matchLabels:
      {{- include "groundwatch.selector" (list . "embedded") | nindent 6 }}
  template:
    {{- include "groundwatch.pod" (dict "root" . "role" "embedded" "args" (list "serve" "--data-dir" "/data") "resources" .Values.embedded.resources "secret" (include "groundwatch.secretName" .)) | nindent 4 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.embedded.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.embedded.storage | quote }}}
{{- end }}
