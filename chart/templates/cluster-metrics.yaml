{{- /* The kubelets' jobs are a setting in operatorconfig.yaml. A PodMonitoring's name becomes its `job` label. */}}
{{- $labels := include "promstage.labels" (list . "promstage") }}
{{- $interval := .Values.clusterMetrics.interval }}
{{- if or (and .Values.clusterMetrics.enabled .Values.clusterMetrics.promstage) .Values.ownAlerts.enabled }}
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: promstage
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage
  endpoints:
    - {port: metrics, interval: {{ $interval }}}

{{- /* The OpenTelemetry Collector serves its metrics on loopback only. */}}
{{- $hasCollectors := and (eq .Values.collector "prometheus") (include "promstage.installsCollectors" .) }}
{{- $isInstalled := dict "collectors" $hasCollectors "gateway" (include "promstage.installsGateway" .) }}
{{- range list "store" "evaluator" "alertmanager" }}
{{- $_ := set $isInstalled . (get $.Values .).enabled }}
{{- end }}
{{- range $name, $job := .Files.Get "files/own-metrics.yaml" | fromYaml }}
{{- if get $isInstalled $job.component }}
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: {{ $name }}
  namespace: {{ $.Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/part-of: promstage
    matchExpressions:
      {{- range $key, $values := $job.pods }}
      - {key: {{ $key }}, operator: In, values: {{ toJson $values }}}
      {{- end }}
  endpoints:
    - port: {{ quote $job.port }}
      path: {{ $job.path | default "/metrics" }}
      interval: {{ $interval }}
      metricRelabeling:
        - action: keep
          sourceLabels: [__name__]
          regex: {{ concat $job.metrics (list "process_(resident_memory_bytes|cpu_seconds_total|start_time_seconds)") | join "|" }}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.clusterMetrics.enabled }}
{{- /* The pods of CoreDNS and of kube-dns have the same label, and different ports. */}}
{{- $hasKubeDns := dig "kubeDns" "auto" .Values.clusterMetrics }}
{{- if eq (toString $hasKubeDns) "auto" }}
{{- $hasKubeDns = and .Values.clusterMetrics.coreDns (lookup "apps/v1" "Deployment" "kube-system" "kube-dns") (not (lookup "apps/v1" "Deployment" "kube-system" "coredns")) }}
{{- end }}
{{- if or $hasKubeDns .Values.clusterMetrics.coreDns }}
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: {{ $hasKubeDns | not | ternary "coredns" "kube-dns" }}
  namespace: kube-system
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      k8s-app: kube-dns
  endpoints:
    {{- range $hasKubeDns | not | ternary (list 9153) (list 10054 10055) }}
    - {port: {{ . }}, interval: {{ $interval }}}
    {{- end }}
{{- end }}
{{- end }}
