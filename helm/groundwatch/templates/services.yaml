{{- range $role := list "collector" "monitor" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "groundwatch.name" $ }}-{{ $role }}
  labels:
    {{- include "groundwatch.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  selector:
    {{- include "groundwatch.selector" (list $ $role) | nindent 4 }}
  ports:
    - {name: http, port: 4318, targetPort: http}
    {{- if eq $role "collector" }}
    - {name: grpc, port: 4317, targetPort: grpc, appProtocol: grpc}
    {{- end }}
{{- end }}
