{{- define "promstage.installsGrafanaFiles" -}}
{{- if and (.Values.grafana).enabled .Values.store.enabled }}true{{ end }}
{{- end }}
