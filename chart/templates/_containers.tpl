{{/* The containers of a collector's pod. */}}

{{- define "promstage.configFile" }}/var/run/promstage/config.yaml{{ end }}

{{/* Prometheus answers only a client with the certificate that the init container puts beside this file. */}}
{{- define "promstage.webConfigFile" }}/var/run/promstage/web/config.yaml{{ end }}

{{- define "promstage.nodeName" -}}
- name: NODE_NAME
  valueFrom:
    fieldRef: {fieldPath: spec.nodeName}
{{- end }}

{{/* The arguments come last, so that the init container and the sidecar can each append their own. */}}
{{- define "promstage.sidecar" -}}
{{ include "promstage.image" . }}
env: {{- include "promstage.nodeName" . | nindent 2 }}
  {{- /* The sidecar sends the samples, so it needs the collector's cloud credentials and proxy. */}}
  {{- with (get .Values .Values.collector).env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
resources: {{- toYaml .Values.sidecar.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
volumeMounts:
  - {name: outputs, mountPath: /etc/secrets, readOnly: true}
  - {name: config, mountPath: {{ include "promstage.configFile" . | dir }}}
  {{- include "promstage.tlsMount" . | nindent 2 }}
  - {name: spool, mountPath: {{ include "promstage.spoolFolder" . }}}
  - {name: keys, mountPath: /var/run/keys}
  {{- if eq .Values.collector "prometheus" }}
  - {name: wal, mountPath: /var/lib/collector, readOnly: true}
  {{- end }}
command: [promstage-sidecar]
args:
  - --collector={{ .Values.collector }}
  - --source=/etc/secrets
  - --output={{ include "promstage.configFile" . }}
  - --keys=/var/run/keys
  - --spool={{ include "promstage.spoolFolder" . }}
  - --spool-listen=127.0.0.1:19093
  - --scrape-account={{ .Values.namespaces.operator }}/promstage-scraper
  {{- if eq .Values.collector "prometheus" }}
  - --web-config={{ include "promstage.webConfigFile" . }}
  {{- end }}
{{- end }}

{{/* What follows promstage.sidecar in the container that keeps running. */}}
{{- define "promstage.sidecarPorts" }}
  - --listen=:19091
  - --reports-listen=:19095
  - --reader-namespace={{ .Values.namespaces.operator }}
  - --wait-for-collector={{ int .Values.daemonSet.terminationGracePeriodSeconds }}
  {{- if eq .Values.collector "prometheus" }}
  - --metrics-listen=:19090
  - --collector-url=https://127.0.0.1:19092
  {{- end }}
ports:
  - {name: sidecar, containerPort: 19091}
  - {name: reports, containerPort: 19095}
{{ include "promstage.healthProbes" (list "/healthz" "sidecar") }}
{{ include "promstage.readinessProbe" (list "/readyz" "sidecar") }}
{{- end }}

{{/* It names no keys, so that a pod starts to scrape before the operator has issued the certificate. */}}
{{- define "promstage.collectorTlsVolume" -}}
- name: tls
  secret: {secretName: promstage-tls-collector}
{{- end }}

{{/* The sidecar puts the keys of the Secret here, and those that come with this pod's parts. */}}
{{- define "promstage.keysVolume" -}}
- name: keys
  emptyDir: {medium: Memory}
{{- end }}

{{- define "promstage.collectorMounts" -}}
- {name: keys, mountPath: /etc/secrets, readOnly: true}
- {name: config, mountPath: {{ include "promstage.configFile" . | dir }}, readOnly: true}
{{- end }}

{{- define "promstage.prometheus" -}}
{{- $values := .Values.prometheus -}}
{{- $version := include "promstage.prometheusVersion" . -}}
name: prometheus
{{ include "promstage.programImage" (list . (print "prometheus" $version) $values.image) }}
args:
  - {{ eq $version "3" | ternary "--agent" "--enable-feature=agent,auto-gomemlimit" }}
  - --config.file={{ include "promstage.configFile" . }}
  - --storage.agent.path=/var/lib/collector
  - --web.listen-address=127.0.0.1:19092
  - --web.config.file={{ include "promstage.webConfigFile" . }}
  - --log.format=json
  {{- /*
  A stopping Prometheus can wait for twice the flush deadline. The spool has the backlog, so the log can be short, and
  a series that has gone away soon leaves the memory. The sidecar counts the series in the log, and cannot unpack it.
  Prometheus refuses a flag that is given twice.
  */}}
  {{- range list "--storage.remote.flush-deadline=20s" "--storage.agent.wal-truncate-frequency=5m" "--no-storage.agent.wal-compression" }}
  {{- if not (contains (regexFind "storage[^=]+" .) (join " " $values.extraArgs)) }}
  - {{ . }}
  {{- end }}
  {{- end }}
  {{- range $values.extraArgs }}
  - {{ quote . }}
  {{- end }}
env:
  {{- /* An agent allocates little once it has its series, so collecting garbage sooner costs almost no CPU. */}}
  {{- if not (contains "name: GOGC" (toYaml $values.env)) }}
  - {name: GOGC, value: "40"}
  {{- end }}
  {{- with $values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- /* The sidecar answers on this port. It is declared here, so that the series have the label container="prometheus". */}}
ports:
  - {name: prom-metrics, containerPort: 19090}
{{ include "promstage.healthProbes" (list "/-/healthy" "prom-metrics") }}
{{ include "promstage.readinessProbe" (list "/-/ready" "prom-metrics") }}
resources: {{- toYaml $values.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
volumeMounts: {{- include "promstage.collectorMounts" . | nindent 2 }}
  - {name: wal, mountPath: /var/lib/collector}
{{- end }}

{{- define "promstage.otel" -}}
{{- $values := .Values.otel -}}
name: otel
{{ include "promstage.programImage" (list . "otelcol" $values.image) }}
args:
  - --config={{ include "promstage.configFile" . }}
  {{- range $values.extraArgs }}
  - {{ quote . }}
  {{- end }}
env: {{- include "promstage.nodeName" . | nindent 2 }}
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
  {{- with $values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
ports:
  - {name: health, containerPort: 13133}
{{ include "promstage.healthProbes" (list "/" "health") }}
{{ include "promstage.readinessProbe" (list "/" "health") }}
resources: {{- toYaml $values.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
volumeMounts: {{- include "promstage.collectorMounts" . | nindent 2 }}
  {{- /* The allocator's jobs do not pass through the sidecar, and this Collector discovers nothing itself. */}}
  {{- if .discoversNothing }}
  - {name: config, subPath: scrape-account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  {{- end }}
{{- end }}
