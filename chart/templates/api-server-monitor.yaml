{{- if and .Values.clusterMetrics.enabled .Values.clusterMetrics.apiServer }}
{{- if not .Values.clusterCollector.enabled }}
{{- fail "the API server is on no node, so it needs the cluster collector: set clusterCollector.enabled=true, or clusterMetrics.apiServer=false" }}
{{- end }}
{{ include "promstage.monitorHead" (list . "ServiceMonitor" "apiserver" "the API server" "clusterMetrics.apiServer") }}
spec:
  namespaceSelector:
    matchNames: [default]
  selector:
    matchLabels: {component: apiserver, provider: kubernetes}
  jobLabel: component
  endpoints:
    - port: https
      scheme: https
      interval: {{ .Values.clusterMetrics.interval }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        caFile: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
        serverName: kubernetes
      metricRelabelings:
        # These buckets are many, and kubernetes-mixin does not read them. Their sums and counts stay.
        - action: drop
          sourceLabels: [__name__]
          regex: (etcd_request_duration_seconds|apiserver_(request_duration_seconds|request_body_size_bytes|response_sizes|watch_events_sizes))_bucket
{{- end }}
