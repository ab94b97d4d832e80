{{- if and (eq .Values.mode "distributed") .Values.scorer.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "groundwatch.name" . }}-scorer
  labels:
    {{- include "groundwatch.labels" . | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "groundwatch.name" . }}-scorer}
  {{- with .Values.scorer.autoscaling }}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  # CPU, not lag: busy scorers sample more thinly, so lag stays low however short of them you are.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .targetCPUUtilizationPercentage }}}
  {{- end }}
{{- end }}
