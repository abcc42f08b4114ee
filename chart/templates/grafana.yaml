{{- /* The sidecar of Grafana's chart writes each key of an object with one of these labels into a folder of Grafana. */}}
{{- if include "promstage.installsGrafanaFiles" . }}
{{- $labels := include "promstage.labels" (list . "promstage-grafana") }}
{{- $namespace := .Values.grafana.namespace | default .Values.namespaces.operator | quote }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: promstage-dashboard
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
    grafana_dashboard: "1"
data:
  promstage.json: {{ .Files.Get "files/dashboard.json" | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage-grafana
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage-grafana
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "promstage:view-all"}
subjects:
  - {kind: ServiceAccount, name: promstage-grafana, namespace: {{ $namespace }}}
---
# Kubernetes adds the key `token` to this Secret, and Grafana reads it from the file that the sidecar makes of it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: promstage-datasource
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
    grafana_datasource: "1"
  annotations:
    kubernetes.io/service-account.name: promstage-grafana
{{- $url := printf "http://promstage-gateway.%s.svc:9090" .Values.namespaces.operator }}
{{- $access := dict "access" "proxy" "secureJsonData" (dict "httpHeaderValue1" "Bearer $__file{/etc/grafana/provisioning/datasources/token}") }}
{{- $header := dict "httpHeaderName1" "Authorization" }}
{{- $settings := merge (dict "timeInterval" .Values.clusterMetrics.interval "prometheusType" "Thanos") $header }}
{{- $sources := list (merge (dict "name" "promstage" "uid" "promstage" "type" "prometheus" "url" $url "jsonData" $settings) $access) }}
{{- if .Values.alertmanager.enabled }}
{{- $settings = merge (dict "implementation" "prometheus") $header }}
{{- $alerts := dict "name" "promstage alerts" "uid" "promstage-alerts" "type" "alertmanager" "url" (print $url "/alertmanager") "jsonData" $settings }}
{{- $sources = append $sources (merge $alerts $access) }}
{{- end }}
stringData:
  promstage.yaml: | {{- dict "apiVersion" 1 "datasources" $sources | toYaml | nindent 4 }}
{{- end }}
