{{- if .Values.ownAlerts.enabled }}
apiVersion: monitoring.googleapis.com/v1
kind: ClusterRules
metadata:
  name: promstage
  labels: {{- include "promstage.labels" (list . "promstage") | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "namespace=\"gmp-system\"" (printf "namespace=%q" .Values.namespaces.operator) | trim | nindent 2 }}
{{- end }}
