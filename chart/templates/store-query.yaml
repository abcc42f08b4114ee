{{- /* Thanos Query, which answers queries from Receive, the store gateway and the evaluators' results. */}}
{{- if .Values.store.enabled }}
{{- $addresses := concat
  (include "promstage.storeEndpoints" . | fromJsonArray)
  (include "promstage.storeGatewayEndpoint" . | list | compact)
  (include "promstage.evaluatorEndpoints" . | fromJsonArray)
}}
{{- /* Query warns of a strict endpoint that is down. It would leave any other out of its answers without a warning. */}}
{{- $endpoints := list }}
{{- range $addresses }}
{{- $endpoints = append $endpoints (dict "address" . "strict" true) }}
{{- end }}
{{- $flags := list
  "--http-address=:10902"
  "--http-grace-period=20s"
  "--grpc-address=127.0.0.1:10901"
  (print "--endpoint.sd-config=" (dict "endpoints" $endpoints | toJson))
  "--query.replica-label=promstage_replica,promstage_tenant"
  "--deduplication.func=chain"
  "--query.partial-response"
}}
apiVersion: v1
kind: Service
{{ include "promstage.storeMetadata" (list . "promstage-query") }}
spec:
  selector:
    app.kubernetes.io/name: promstage-query
  ports:
    - {name: http, port: 10902, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
{{ include "promstage.storeMetadata" (list . "promstage-query") }}
spec:
  replicas: {{ include "promstage.statelessStoreReplicas" . }}
  {{- include "promstage.storePod" (dict "root" . "name" "promstage-query") | nindent 2 }}
      containers:
        - name: query
          {{- include "promstage.storeThanos" (dict "root" . "command" "query" "flags" $flags "values" .Values.store.query "port" "metrics") | nindent 10 }}
          ports:
            - {name: metrics, containerPort: 10902}
{{- include "promstage.storeDisruptionBudget" (list . "promstage-query") }}
{{- end }}
