{{- if .Values.store.enabled }}
{{- $values := .Values.store }}
{{- $labels := include "promstage.labels" (list . "promstage-store") }}
{{- range $values.extraArgs }}
{{- if regexMatch "^--web\\.enable-(lifecycle|admin-api)" . }}
{{- fail (printf "store.extraArgs: remove %s; any monitor can make a collector call the store's API" .) }}
{{- end }}
{{- end }}
{{- /* The window for late samples lets a collector deliver its backlog after an outage. */}}
{{- $config := "storage:\n  tsdb:\n    out_of_order_time_window: 2h\n" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: promstage-store
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
data:
  config.yaml: {{ quote $config }}
---
apiVersion: v1
kind: Service
metadata:
  name: promstage-store
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    app.kubernetes.io/name: promstage-store
  ports:
    - {name: http, port: 9090, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: promstage-store
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  # Only one Prometheus can open the volume.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage-store
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations: {{- merge (dict "promstage/config-hash" (sha256sum $config)) ($values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 300
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      containers:
        - name: prometheus
          {{- include "promstage.programImage" (list . "prometheus3" $values.image) | nindent 10 }}
          args:
            - --config.file=/etc/store/config.yaml
            - --storage.tsdb.path=/var/lib/store
            - --storage.tsdb.retention.time={{ $values.retention.time }}
            - --storage.tsdb.retention.size={{ $values.retention.size }}
            - --web.listen-address=:9090
            - --web.enable-remote-write-receiver
            - --log.format=json
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 9090}
          {{- include "promstage.healthProbes" (list "/-/healthy" "http") | nindent 10 }}
          {{- include "promstage.readinessProbe" (list "/-/ready" "http") | nindent 10 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          {{- include "promstage.lockedDown" . | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/store, readOnly: true}
            - {name: data, mountPath: /var/lib/store}
      volumes:
        - name: config
          configMap: {name: promstage-store}
        {{- include "promstage.dataVolume" (list "promstage-store" $values.persistence) | nindent 8 }}
{{- if $values.persistence.enabled }}
---
{{ include "promstage.claim" (list . "promstage-store" $values.persistence) }}
{{- end }}
{{- end }}
