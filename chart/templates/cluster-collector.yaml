{{- if .Values.clusterCollector.enabled }}
{{- $values := .Values.clusterCollector }}
{{- if eq .Values.collector "google" }}
{{- fail "clusterCollector.enabled: the chart cannot run Google's collector; set clusterCollector.enabled=false, or choose another collector" }}
{{- end }}
{{- $labels := include "promstage.labels" (list . "collector-cluster") }}
{{- $prometheus := eq .Values.collector "prometheus" }}
{{- $grace := int .Values.daemonSet.terminationGracePeriodSeconds }}
{{- $collector := include (print "promstage." .Values.collector) . | fromYaml }}
{{- $_ := set $collector "resources" (include "promstage.collectorResources" (list . "collector-cluster") | fromYaml) }}
{{- if and (not $prometheus) (not ($collector.resources.limits).memory) }}
{{- fail "clusterCollector.resources.limits.memory is required: the Collector's memory limiter takes a percentage of it" }}
{{- end }}
{{- /* Each replica is a Deployment of its own, as it needs to know which of the jobs are its. */}}
{{- $replicas := int ($values.replicas | default 1) }}
{{- range $shard := until $replicas }}
{{- with $ }}
{{- $name := ternary "collector-cluster" (print "collector-cluster-" $shard) (eq $shard 0) }}
{{- $args := list (printf "--parts=%s/collector-cluster" .Values.namespaces.operator) (print "--shards=" $replicas) (print "--shard=" $shard) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
    {{- if $shard }}
    promstage/shard: {{ quote $shard }}
    {{- end }}
spec:
  replicas: 1
  # Two pods with the same jobs would write every series twice.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: collector-cluster
      {{- if $shard }}
      promstage/shard: {{ quote $shard }}
      {{- end }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
        {{- if $shard }}
        promstage/shard: {{ quote $shard }}
        {{- end }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: promstage-collector-cluster
      # The sidecar reloads the collector by SIGHUP.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: {{ $grace }}
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      initContainers:
        {{- with include "promstage.spoolOwner" . }}
        {{- . | nindent 8 }}
        {{- end }}
        - name: first-config
          {{- include "promstage.sidecar" . | nindent 10 }}
            {{- toYaml $args | nindent 12 }}
            - --once
      containers:
        - {{ toYaml $collector | indent 10 | trim }}
        - name: sidecar
          {{- include "promstage.sidecar" . | nindent 10 }}
            {{- toYaml $args | nindent 12 }}
            {{- include "promstage.spoolArgs" (list . (include "promstage.collectorResources" (list . "collector-cluster") | fromYaml)) | nindent 12 }}
          {{- include "promstage.sidecarPorts" . | trimPrefix "\n" | nindent 10 }}
      volumes:
        - name: outputs
          projected:
            sources:
              # The operator creates this ConfigMap only once a monitor needs the cluster collector.
              - configMap: {name: collector-cluster, optional: true}
              - secret: {name: collection}
        - name: config
          emptyDir: {}
        {{- include "promstage.keysVolume" . | nindent 8 }}
        {{- include "promstage.spoolVolume" (list . $name) | nindent 8 }}
        {{- include "promstage.collectorTlsVolume" . | nindent 8 }}
        {{- if $prometheus }}
        - name: wal
          emptyDir: {}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
