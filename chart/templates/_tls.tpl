{{/* The certificates with which the pods identify themselves to each other. */}}

{{/* A JSON list of the Secrets that the operator fills. */}}
{{- define "promstage.certificateSecrets" -}}
["promstage-tls-alertmanager", "promstage-tls-collector", "promstage-tls-evaluator", "promstage-tls-gateway",
 "promstage-tls-operator", "promstage-tls-store", "promstage-ca"]
{{- end }}

{{/* Takes the end of the Secret's name, such as store. Naming the keys makes the pod wait until the operator has filled it. */}}
{{- define "promstage.tlsVolume" -}}
- name: tls
  secret:
    secretName: promstage-tls-{{ . }}
    items: [{key: ca.crt, path: ca.crt}, {key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
{{- end }}

{{- define "promstage.tlsMount" -}}
- {name: tls, mountPath: /etc/promstage/tls, readOnly: true}
{{- end }}

{{/* A JSON list of the flags with which a server of Thanos requires a certificate. Takes the start of their names. */}}
{{- define "promstage.thanosServerTlsFlags" -}}
["--{{ . }}-tls-cert=/etc/promstage/tls/tls.crt", "--{{ . }}-tls-key=/etc/promstage/tls/tls.key",
 "--{{ . }}-tls-client-ca=/etc/promstage/tls/ca.crt"]
{{- end }}

{{/* The pod's certificate as a JSON `tls_config`, for a client of Prometheus's kind. */}}
{{- define "promstage.clientTlsConfig" -}}
{"ca_file": "/etc/promstage/tls/ca.crt", "cert_file": "/etc/promstage/tls/tls.crt", "key_file": "/etc/promstage/tls/tls.key"}
{{- end }}

{{/*
The flag that gives a Thanos Query its endpoints: Receive, the store gateway and the evaluators. Takes a list: the root
context, and a list of further addresses of evaluators.
Query warns of a strict endpoint that is down. It would leave any other out of its answers without a warning.
*/}}
{{- define "promstage.queryEndpointsFlag" -}}
{{- $root := first . }}
{{- $stores := append (include "promstage.storeEndpoints" $root | fromJsonArray) (include "promstage.storeGatewayEndpoint" $root) }}
{{- $evaluators := concat (include "promstage.evaluatorEndpoints" $root | fromJsonArray) (last .) }}
{{- $tls := set (include "promstage.clientTlsConfig" $root | fromJson) "enabled" true }}
{{- $endpoints := list }}
{{- range $name, $addresses := dict "promstage-store" (compact $stores) "promstage-evaluator" $evaluators }}
{{- $client := dict "server_name" $name "tls_config" $tls "compression" "none" }}
{{- range $addresses }}
{{- $endpoints = append $endpoints (dict "address" . "strict" true "client_config" $client) }}
{{- end }}
{{- end -}}
--endpoint.sd-config={{ toJson (dict "endpoints" $endpoints) }}
{{- end }}
