{{- if (.Values.clusterAlerts).enabled }}
apiVersion: monitoring.googleapis.com/v1
kind: ClusterRules
metadata:
  name: promstage-cluster
  labels: {{- include "promstage.labels" (list . "promstage") | nindent 4 }}
spec: {{- .Files.Get "files/cluster-alerts.yaml" | replace "|gmp-system" (print "|" .Values.namespaces.operator) | trim | nindent 2 }}
{{- end }}
