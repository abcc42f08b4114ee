{{/* How the other components reach the built-in store. */}}

{{- define "promstage.storeWriteUrl" }}https://promstage-store.{{ .Values.namespaces.operator }}.svc:9090/api/v1/write{{ end }}

{{/* A JSON list of the names of Receive's pods. Each pod has a Service of the same name. */}}
{{- define "promstage.receivePods" -}}
{{- $pods := list "promstage-receive-0" }}
{{- range until (sub (int .Values.store.replicas) 1 | int) }}
{{- $pods = append $pods (printf "promstage-receive-extra-%d" .) }}
{{- end }}
{{- toJson $pods }}
{{- end }}

{{/* A JSON list of the gRPC addresses of Receive's pods. */}}
{{- define "promstage.storeEndpoints" -}}
{{- $addresses := list }}
{{- range include "promstage.receivePods" . | fromJsonArray }}
{{- $addresses = append $addresses (printf "%s.%s.svc:10901" . $.Values.namespaces.operator) }}
{{- end }}
{{- toJson $addresses }}
{{- end }}

{{/* The gRPC address of the store gateway. It is empty without object storage. */}}
{{- define "promstage.storeGatewayEndpoint" -}}
{{- if .Values.store.objectStorage.secret }}promstage-store-gateway.{{ .Values.namespaces.operator }}.svc:10901{{ end }}
{{- end }}

{{/* What the store's pods have in common. */}}

{{/* Takes a list: the root context and a workload's name. */}}
{{- define "promstage.storeLabels" -}}
{{ include "promstage.labels" . }}
app.kubernetes.io/component: store
{{- end }}

{{/* Takes a list: the root context and an object's name. */}}
{{- define "promstage.storeMetadata" -}}
metadata:
  name: {{ last . }}
  namespace: {{ (first .).Values.namespaces.operator | quote }}
  labels: {{- include "promstage.storeLabels" . | nindent 4 }}
{{- end }}

{{/* The number of pods of each workload that holds no data. */}}
{{- define "promstage.statelessStoreReplicas" }}{{ min 2 (int .Values.store.replicas) }}{{ end }}

{{/*
A workload's selector and the start of its pod template. Takes a dictionary with `root` and the pods' `name` label.
It may also have a `selector` with further labels.
*/}}
{{- define "promstage.storePod" -}}
{{- $values := .root.Values.store -}}
{{- $labels := include "promstage.storeLabels" (list .root .name) | fromYaml -}}
{{- $selector := merge (dict "app.kubernetes.io/name" .name) (.selector | default dict) -}}
selector:
  matchLabels: {{- toYaml $selector | nindent 4 }}
template:
  metadata:
    labels: {{- merge $labels $selector ($values.podLabels | default dict) | toYaml | nindent 6 }}
    {{- with $values.podAnnotations }}
    annotations: {{- toYaml . | nindent 6 }}
    {{- end }}
  spec:
    automountServiceAccountToken: false
    {{- include "promstage.podSettings" (list .root $values) | nindent 4 }}
    topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: {{ .name }}
{{- end }}

{{/* Takes a list: the root context and the pods' name label. One replica needs no budget. */}}
{{- define "promstage.storeDisruptionBudget" -}}
{{- if gt (int (first .).Values.store.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "promstage.storeMetadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ last . }}
{{- end }}
{{- end }}

{{/*
A container of Thanos, without its ports and volumes. Takes a dictionary with `root`, the `command`, its `flags`, the
`values` that hold its extraArgs and resources, and the `port` of its probes. Thanos refuses a flag that is given twice,
so a flag in extraArgs replaces the chart's.

Thanos's own HTTP port is on loopback, so at `port` another container of the pod serves its probes and its metrics.
*/}}
{{- define "promstage.storeThanos" -}}
{{- $extra := .values.extraArgs | default list -}}
{{- $replaced := list -}}
{{- range $extra }}{{ $replaced = append $replaced (regexReplaceAll "^--(no-)?|=(?s:.*)" . "") }}{{ end -}}
{{ include "promstage.programImage" (list .root "thanos" .root.Values.store.image) }}
args:
  - {{ .command }}
  {{- range concat .flags (list "--log.format=json" "--enable-auto-gomemlimit") }}
  {{- if not (has (regexReplaceAll "^--(no-)?|=(?s:.*)" . "") $replaced) }}
  - {{ quote . }}
  {{- end }}
  {{- end }}
  {{- range $extra }}
  - {{ quote . }}
  {{- end }}
env:
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
{{ include "promstage.healthProbes" (list "/-/healthy" .port) }}
{{ include "promstage.storeReadinessProbe" (list "/-/ready" .port) }}
resources: {{- toYaml .values.resources | nindent 2 }}
{{ include "promstage.lockedDown" .root }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/*
The container that serves the probes and the metrics of a pod's Thanos. Takes a dictionary with `root`, and the `flags`
that make it ask for a restart when the CAs change. A Thanos that reads no CA has no `flags`.
*/}}
{{- define "promstage.storeSidecar" -}}
name: sidecar
{{ include "promstage.image" .root }}
command: [python3, -m, promstage.store.sidecar]
args:
  - --listen=:10902
  - --thanos-url=http://127.0.0.1:10912
  {{- range .flags }}
  - {{ . }}
  {{- end }}
env:
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
{{ include "promstage.healthProbes" (list "/healthz" 10902) }}
resources: {{- toYaml .root.Values.store.sidecarResources | nindent 2 }}
{{ include "promstage.lockedDown" .root }}
terminationMessagePolicy: FallbackToLogsOnError
{{- if .flags }}
volumeMounts: {{- include "promstage.tlsMount" . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Takes a list: a path and a port. The period is short because a pod that is not ready gets no samples. */}}
{{- define "promstage.storeReadinessProbe" -}}
readinessProbe:
  httpGet: {path: {{ first . }}, port: {{ last . }}}
  periodSeconds: 2
  timeoutSeconds: 5
{{- end }}

{{/* Every Query drops Thanos's own labels, so a sender's labels with those names are renamed. */}}
{{- define "promstage.storeRelabelFlag" -}}
{{- $rules := list }}
{{- range list "promstage_replica" "promstage_tenant" }}
{{- $rules = append $rules (dict "source_labels" (list .) "regex" "(.+)" "target_label" (print "exported_" .)) }}
{{- $rules = append $rules (dict "target_label" . "replacement" "") }}
{{- end -}}
--receive.relabel-config={{ toJson $rules }}
{{- end }}

{{- define "promstage.bucketFlag" }}--objstore.config-file=/etc/bucket/objstore.yml{{ end }}

{{- define "promstage.bucketVolume" -}}
- name: bucket
  secret:
    secretName: {{ quote .Values.store.objectStorage.secret }}
    items: [{key: {{ quote .Values.store.objectStorage.key }}, path: objstore.yml}]
{{- end }}
