{{/* With the built-in store, each evaluator keeps its results itself. With another store, it writes them there. */}}
{{- define "promstage.evaluatorKeepsResults" -}}
{{- with .Values.evaluator }}{{ if and .enabled (not .queryUrl) (not .writeUrl) }}true{{ end }}{{ end }}
{{- end }}

{{- define "promstage.evaluatorPods" -}}
{{- mul .Values.evaluator.replicas (.Values.evaluator.shards | default 1) }}
{{- end }}

{{/* A JSON list of the gRPC addresses at which the evaluators serve the results that they keep. */}}
{{- define "promstage.evaluatorEndpoints" -}}
{{- $addresses := list }}
{{- if include "promstage.evaluatorKeepsResults" . }}
{{- range until (include "promstage.evaluatorPods" . | int) }}
{{- $addresses = append $addresses (printf "rule-evaluator-%d.rule-evaluator.%s.svc:10901" . $.Values.namespaces.operator) }}
{{- end }}
{{- end }}
{{- toJson $addresses }}
{{- end }}

{{- define "promstage.evaluatorHasVolume" -}}
{{- if and (include "promstage.evaluatorKeepsResults" .) .Values.store.persistence.enabled }}true{{ end }}
{{- end }}

{{- define "promstage.alertLinkBase" -}}
{{- $store := .Values.evaluator.queryUrl | default (include "promstage.gatewayExternalUrl" .) }}
{{- regexReplaceAll "//[^/]*@" $store "//" | trimSuffix "/" }}
{{- end }}

{{- define "promstage.evaluatorSecretMounts" -}}
{{- range $index, $name := .Values.evaluator.secrets }}
- {name: secret-{{ $index }}, mountPath: /etc/evaluator/{{ $name }}, readOnly: true}
{{- end }}
{{- end }}

{{/* It starts before the other containers and stops after them, since Rule can do nothing without it. */}}
{{- define "promstage.evaluatorSidecar" -}}
{{- $values := .Values.evaluator -}}
name: sidecar
{{ include "promstage.image" . }}
restartPolicy: Always
command: [promstage-sidecar]
args:
  - --collector=evaluator
  - --source=/etc/secrets
  - --output=/var/run/promstage/rules
  - --pod=$(POD_NAME)
  - --parts={{ .Values.namespaces.operator }}/rules-generated
  {{- if gt (int $values.shards) 1 }}
  - --shards={{ int $values.shards }}
  - --replicas={{ int $values.replicas }}
  {{- end }}
  - --tls=/etc/promstage/tls
  - --listen=:19091
  - --listen-reports=:19095
  - --rule-url=http://127.0.0.1:10902
  - --listen-http=127.0.0.1:19092
  - --listen-grpc=127.0.0.1:19093
  - {{ print "--external-url=" (include "promstage.alertLinkBase" .) | quote }}
  {{- if .Values.alertmanager.enabled }}
  - --alertmanager=promstage-alertmanager.{{ .Values.namespaces.operator }}:9095
  {{- end }}
  {{- if include "promstage.evaluatorKeepsResults" . }}
  - --data=/var/lib/evaluator
  - --data-size={{ $values.persistence.size }}
  {{- end }}
  {{- if $values.queryUrl }}
  - {{ print "--query-url=" $values.queryUrl | quote }}
  {{- range $name, $value := merge (dict "tenant" $values.tenant) ($values.credentials | default dict) }}
  {{- with $value }}
  - {{ printf "--%s=%s" (kebabcase $name) . | quote }}
  {{- end }}
  {{- end }}
  {{- else }}
  - --query-url=http://127.0.0.1:10904
  - --query-memory={{ dig "limits" "memory" 0 ($values.queryResources | default dict) }}
  {{- range include "promstage.storeEndpoints" . | fromJsonArray }}
  - --store={{ . }}
  {{- end }}
  {{- range include "promstage.evaluatorEndpoints" . | fromJsonArray }}
  - --evaluator={{ . }}
  {{- end }}
  - --store-gateway={{ include "promstage.storeGatewayEndpoint" . }}
  {{- end }}
  - --timeout={{ $values.limits.timeout }}
  - --max-results={{ int $values.resultsLimit }}
  - --max-series={{ int $values.limits.series }}
  - --max-samples={{ int $values.limits.samples }}
  - --namespace-share={{ $values.limits.namespaceShare }}
  - --namespace-series={{ int $values.limits.namespaceSeries }}
env:
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
ports:
  - {name: sidecar, containerPort: 19091}
  - {name: reports, containerPort: 19095}
{{ include "promstage.healthProbes" (list "/healthz" "sidecar") }}
{{ include "promstage.readinessProbe" (list "/readyz" "sidecar") }}
resources: {{- toYaml $values.sidecarResources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: outputs, mountPath: /etc/secrets, readOnly: true}
  - {name: config, mountPath: /var/run/promstage}
  - {name: data, mountPath: /var/lib/evaluator}
  {{- include "promstage.tlsMount" . | nindent 2 }}
  - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  {{- include "promstage.evaluatorSecretMounts" . | indent 2 }}
{{- end }}

{{/* Prometheus's `remote_write` entry for an evaluator that does not keep its results. */}}
{{- define "promstage.evaluatorRemoteWrite" -}}
{{- $values := .Values.evaluator }}
{{- $given := $values.credentials | default dict }}
{{- $write := dict "url" ($values.writeUrl | default (include "promstage.storeWriteUrl" .)) "send_native_histograms" true }}
{{- $_ := set $write "queue_config" (dict "batch_send_deadline" "500ms" "retry_on_http_429" true) }}
{{- if $values.writeUrl }}
{{- with $values.tenant }}{{ $_ = set $write "headers" (dict "X-Scope-OrgID" .) }}{{ end }}
{{- with $given.bearerTokenFile }}{{ $_ = set $write "authorization" (dict "credentials_file" .) }}{{ end }}
{{- with $given.username }}{{ $_ = set $write "basic_auth" (dict "username" . "password_file" $given.passwordFile) }}{{ end }}
{{- $_ = set $write "tls_config" (dict "ca_file" $given.caFile "cert_file" $given.certFile "key_file" $given.keyFile) }}
{{- else }}
{{- $_ = set $write "tls_config" (set (include "promstage.clientTlsConfig" . | fromJson) "server_name" "promstage-store") }}
{{- end }}
{{- toJson (dict "remote_write" (list $write)) }}
{{- end }}

{{/* Rule's HTTP port can reload it and cannot be switched off, so it is on loopback, and the sidecar answers its probes. */}}
{{- define "promstage.thanosRule" -}}
{{- $values := .Values.evaluator -}}
{{- $bucket := and (include "promstage.evaluatorKeepsResults" .) .Values.store.objectStorage.secret -}}
name: rule
{{ include "promstage.programImage" (list . "thanos" $values.image) }}
args:
  - rule
  - --http-address=127.0.0.1:10902
  - --data-dir=/var/lib/evaluator
  - --rule-file=/var/run/promstage/rules/*.yaml
  - --rule-query-offset={{ $values.queryOffset }}
  - --query=127.0.0.1:19092
  - --grpc-query-endpoint=127.0.0.1:19093
  - --alertmanagers.url=http://127.0.0.1:19092
  {{- /* With the usual grace period of ten minutes, a shorter `for` starts again after each restart. */}}
  {{- $defaults := list "--for-grace-period=0s" "--log.format=json" "--enable-auto-gomemlimit" }}
  {{- /* An alert lasts four times this delay, which must cover a restart and the three evaluations after it. */}}
  {{- $defaults = append $defaults "--resend-delay=110s" }}
  {{- if include "promstage.evaluatorKeepsResults" . }}
  - --grpc-address=:10901
  {{- include "promstage.thanosServerTlsFlags" "grpc-server" | fromJsonArray | toYaml | nindent 2 }}
  - --label=promstage_replica="$(POD_NAME)"
  - --label=promstage_tenant="rules"
  - --alert.label-drop=promstage_replica
  - --alert.label-drop=promstage_tenant
  {{- $defaults = append $defaults (print "--tsdb.retention=" .Values.store.retention.time) }}
  {{- else }}
  - --grpc-address=127.0.0.1:10901
  - {{ print "--remote-write.config=" (include "promstage.evaluatorRemoteWrite" .) | quote }}
  {{- $defaults = append $defaults "--query.default-step=10s" }}
  {{- end }}
  {{- if $bucket }}
  - {{ include "promstage.bucketFlag" . }}
  {{- end }}
  {{- /* Thanos refuses a flag that is given twice. */}}
  {{- range $defaults }}
  {{- if not (contains (splitList "=" . | first | trimPrefix "--") (join " " $values.extraArgs)) }}
  - {{ . }}
  {{- end }}
  {{- end }}
  {{- range $values.extraArgs }}
  - {{ quote . }}
  {{- end }}
env:
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
  {{- with $values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{ include "promstage.healthProbes" (list "/healthz/rule" 19091) }}
resources: {{- toYaml $values.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: config, mountPath: /var/run/promstage, readOnly: true}
  - {name: data, mountPath: /var/lib/evaluator}
  {{- include "promstage.tlsMount" . | nindent 2 }}
  {{- if $bucket }}
  - {name: bucket, mountPath: /etc/bucket, readOnly: true}
  {{- end }}
  {{- include "promstage.evaluatorSecretMounts" . | indent 2 }}
{{- end }}

{{/* Only the sidecar can reach this Query, so no dashboard can slow a rule. */}}
{{- define "promstage.evaluatorQuery" -}}
{{- $ownRule := include "promstage.evaluatorKeepsResults" . | empty | ternary list (list "127.0.0.1:10901") -}}
name: query
{{ include "promstage.programImage" (list . "thanos" .Values.evaluator.image) }}
args:
  - query
  - --http-address=127.0.0.1:10904
  - --grpc-address=127.0.0.1:10903
  - {{ include "promstage.queryEndpointsFlag" (list . $ownRule) | quote }}
  - --query.replica-label=promstage_replica
  - --query.replica-label=promstage_tenant
  - --deduplication.func=chain
  - --query.max-concurrent=100
  - --query.timeout=1h  # The sidecar cancels a query that takes too long.
  - --store.response-timeout=10s
  - --enable-auto-gomemlimit
  - --auto-gomemlimit.ratio=0.5
  - --log.format=json
{{ include "promstage.healthProbes" (list "/healthz/query" 19091) }}
resources: {{- toYaml .Values.evaluator.queryResources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts: {{- include "promstage.tlsMount" . | nindent 2 }}
{{- end }}
