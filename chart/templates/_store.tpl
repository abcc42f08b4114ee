{{/* How the other components reach the built-in store. */}}

{{- define "promstage.storeUrl" }}http://promstage-store.{{ .Values.namespaces.operator }}.svc:9090{{ end }}

{{- define "promstage.storeWriteUrl" }}{{ include "promstage.storeUrl" . }}/api/v1/write{{ end }}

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
