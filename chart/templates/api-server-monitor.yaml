{{- if and .Values.clusterMetrics.enabled .Values.clusterMetrics.apiServer }}
{{- $source := (.Values.operatorConfig.sources).prometheusOperator | default dict }}
{{- $kindExists := .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor" }}
{{- $orOff := "or clusterMetrics.apiServer=false" }}
{{- if not .Values.clusterCollector.enabled }}
{{- fail (print "the API server is on no node, so it needs the cluster collector: set clusterCollector.enabled=true, " $orOff) }}
{{- end }}
{{- if and .Values.operatorConfig.create (not $source.enabled) }}
{{- fail (print "the API server's monitor is a ServiceMonitor: set operatorConfig.sources.prometheusOperator.enabled=true, " $orOff) }}
{{- end }}
{{- if not (or $kindExists .Values.prometheusOperatorCrds.create) }}
{{- fail (print "the cluster has no kind ServiceMonitor: set prometheusOperatorCrds.create=true, " $orOff) }}
{{- end }}
{{- $labels := include "promstage.labels" (list . "promstage") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: promstage-apiserver
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- merge (dict "app.kubernetes.io/managed-by" "Helm") (($source.selector).matchLabels | default dict) $labels | toYaml | nindent 4 }}
  {{- /*
  Helm cannot install an object together with its CRD. So the release that creates the CRD creates this in a hook,
  with the annotations and the label that let the next upgrade adopt it.
  */}}
  {{- if not $kindExists }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    meta.helm.sh/release-name: {{ .Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ .Release.Namespace | quote }}
  {{- end }}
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
