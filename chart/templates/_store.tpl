{{/* How the other components reach the built-in store. */}}

{{- define "promstage.storeUrl" }}http://promstage-store.{{ .Values.namespaces.operator }}.svc:9090{{ end }}
