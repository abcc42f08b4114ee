{{- define "promstage.installsGateway" -}}
{{- if or .Values.store.enabled .Values.alertmanager.enabled }}true{{ end }}
{{- end }}

{{- define "promstage.gatewayExternalUrl" -}}
{{- $host := ((.Values.gateway).ingress).host }}
{{- (.Values.gateway).externalUrl | default (and $host (print "https://" $host)) | default "http://localhost:9090" | trimSuffix "/" }}
{{- end }}

{{/* Thanos Query, which answers from Receive, the store gateway and the evaluators' results. Only the gateway reaches it. */}}
{{- define "promstage.gatewayQuery" -}}
{{- /* The gateway limits each namespace's queries, and cancels queries before the memory runs out. */}}
{{- $flags := list
  "--http-address=127.0.0.1:10902"
  "--http-grace-period=20s"
  "--grpc-address=127.0.0.1:10901"
  (include "promstage.queryEndpointsFlag" (list . list))
  "--query.replica-label=promstage_replica,promstage_tenant"
  "--deduplication.func=chain"
  "--query.partial-response"
  "--query.max-concurrent=1000"
  "--auto-gomemlimit.ratio=0.5"
-}}
name: query
{{ include "promstage.storeThanos" (dict "root" . "command" "query" "flags" $flags "values" .Values.store.query "port" 19091) }}
# The gateway still takes requests for a moment after it is told to stop.
lifecycle:
  preStop:
    exec: {command: [sleep, "3"]}
volumeMounts: {{- include "promstage.tlsMount" . | nindent 2 }}
{{- end }}
