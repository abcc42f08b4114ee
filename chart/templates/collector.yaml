{{- if include "promstage.installsCollectors" . }}
{{- $values := .Values.daemonSet }}
{{- $labels := include "promstage.labels" (list . "collector") }}
{{- $prometheus := eq .Values.collector "prometheus" }}
{{- $grace := int $values.terminationGracePeriodSeconds }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: collector
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: collector
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ $values.maxUnavailable }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: promstage-collector
      # The sidecar reloads the collector by SIGHUP.
      shareProcessNamespace: true
      # A collector that is told to stop first sends the samples that it still has.
      terminationGracePeriodSeconds: {{ $grace }}
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      initContainers:
        {{- with include "promstage.spoolOwner" . }}
        {{- . | nindent 8 }}
        {{- end }}
        - name: first-config
          {{- include "promstage.sidecar" . | nindent 10 }}
            - --parts={{ .Values.namespaces.operator }}/collector
            {{- if $values.ownJobsOnly }}
            - --watch={{ .Values.namespaces.operator }}/collector
            {{- end }}
            - --once
      containers:
        {{- $hasAllocator := ((.Values.operatorConfig.features).targetAllocator).enabled }}
        {{- $context := dict "Values" .Values "Files" .Files "discoversNothing" (and .Values.operatorConfig.create $hasAllocator) }}
        - {{ include (print "promstage." .Values.collector) $context | indent 10 | trim }}
        - name: sidecar
          {{- include "promstage.sidecar" . | nindent 10 }}
            - --parts={{ .Values.namespaces.operator }}/collector
            {{- if $values.ownJobsOnly }}
            - --watch={{ .Values.namespaces.operator }}/collector
            {{- end }}
            {{- include "promstage.spoolArgs" (list . (include "promstage.collectorResources" (list . "collector") | fromYaml)) | nindent 12 }}
          {{- include "promstage.sidecarPorts" . | trimPrefix "\n" | nindent 10 }}
      volumes:
        # The config and the secrets that it names share one volume, so that they arrive together.
        - name: outputs
          projected:
            sources:
              - configMap: {name: collector}
              - secret: {name: collection}
        - name: config
          emptyDir: {}
        {{- include "promstage.keysVolume" . | nindent 8 }}
        {{- include "promstage.spoolVolume" (list . "collector") | nindent 8 }}
        {{- include "promstage.collectorTlsVolume" . | nindent 8 }}
        {{- if $prometheus }}
        - name: wal
          emptyDir: {}
        {{- end }}
{{- end }}
