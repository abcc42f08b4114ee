{{- if .Values.operatorConfig.create }}
apiVersion: monitoring.googleapis.com/v1
kind: OperatorConfig
metadata:
  name: config
  namespace: {{ .Values.namespaces.public | quote }}
  labels: {{- include "promstage.labels" (list . "promstage") | nindent 4 }}
{{- $settings := omit .Values.operatorConfig "create" | deepCopy }}
{{- if .Values.store.enabled }}
{{- $service := dict "name" "promstage-store" "namespace" .Values.namespaces.operator "port" "http" "path" "/api/v1/write" }}
{{- $_ := set $settings "exports" (append ($settings.exports | default list) (dict "name" "built-in-store" "serviceRef" $service)) }}
{{- end }}
{{- if and .Values.clusterMetrics.enabled .Values.clusterMetrics.kubelet }}
{{- $kubelet := dict "interval" .Values.clusterMetrics.interval "probes" true "metricsPathLabel" true }}
{{- $_ := set $kubelet "tlsInsecureSkipVerify" .Values.clusterMetrics.kubeletInsecureSkipVerify }}
{{- $collection := $settings.collection | default dict }}
{{- $_ = set $collection "kubeletScraping" (mergeOverwrite $kubelet ($collection.kubeletScraping | default dict)) }}
{{- $_ = set $settings "collection" $collection }}
{{- end }}
{{- /* The chart's monitors need a trusted namespace, to send the service account's token and to look in kube-system. */}}
{{- $hasMonitors := or (include "promstage.installsNodeExporter" .) (.Values.kubeStateMetrics).enabled }}
{{- range include "promstage.controlPlane" . | fromYaml }}
{{- $hasMonitors = or $hasMonitors .isScraped }}
{{- end }}
{{- if or $hasMonitors (and .Values.clusterMetrics.enabled .Values.clusterMetrics.apiServer) }}
{{- $sources := $settings.sources | default dict }}
{{- $_ := set $sources "trustedNamespaces" (append ($sources.trustedNamespaces | default list) .Values.namespaces.operator | uniq) }}
{{- $_ = set $settings "sources" $sources }}
{{- end }}
{{- range $key, $value := $settings }}
{{- with $value }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}
