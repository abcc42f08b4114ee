{{- range $key, $component := include "promstage.controlPlane" . | fromYaml }}
{{- if .isScraped }}
---
{{ include "promstage.monitorHead" (list $ "PodMonitor" .job .job (print "clusterMetrics." $key)) }}
spec:
  namespaceSelector:
    matchNames: [kube-system]
  selector:
    matchLabels: { {{- first .label }}: {{ last .label -}} }
  podMetricsEndpoints:
    - interval: {{ $.Values.clusterMetrics.interval }}
      {{- if .needsToken }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {insecureSkipVerify: true}  # Its certificate is self-signed, and the scrape does not leave the node.
      {{- end }}
      # These pods need not declare the port. All of a pod's targets get the same labels, so one is kept.
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_ip], targetLabel: __address__, replacement: "$1:{{ .port }}"}
        - {sourceLabels: [__meta_kubernetes_pod_ip], targetLabel: __address__, regex: "(.*:.*)", replacement: "[$1]:{{ .port }}"}
        - {action: labeldrop, regex: container}
        - {targetLabel: job, replacement: {{ .job }}}
{{- end }}
{{- end }}
