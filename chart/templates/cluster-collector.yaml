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
apiVersion: apps/v1
kind: Deployment
metadata:
  name: collector-cluster
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  # Two collectors would write every series twice.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: collector-cluster
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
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
            - --once
      containers:
        - {{ toYaml $collector | indent 10 | trim }}
        - name: sidecar
          {{- include "promstage.sidecar" . | nindent 10 }}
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
        {{- include "promstage.spoolVolume" (list . "collector-cluster") | nindent 8 }}
        {{- include "promstage.collectorTlsVolume" . | nindent 8 }}
        {{- if $prometheus }}
        - name: wal
          emptyDir: {}
        {{- end }}
{{- end }}
