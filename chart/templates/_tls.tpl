{{/* The certificates with which the pods identify themselves to each other. */}}

{{/* A JSON list of the Secrets that the operator fills. */}}
{{- define "promstage.certificateSecrets" -}}
["promstage-ca", "promstage-tls-alertmanager", "promstage-tls-collector", "promstage-tls-evaluator",
 "promstage-tls-gateway", "promstage-tls-operator", "promstage-tls-store"]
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

{{/* Thanos Query's flags for its connections to Receive, the store gateway and the evaluators, as a JSON list. */}}
{{- define "promstage.queryTlsFlags" -}}
[]
{{- end }}
