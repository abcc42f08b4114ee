{{- /* Alertmanager itself is a container of the evaluator's pod. */}}
{{- if .Values.alertmanager.enabled }}
{{- $values := .Values.alertmanager }}
{{- if not .Values.evaluator.enabled }}
{{- fail "alertmanager.enabled: Alertmanager runs in the evaluator's pod, so add --set evaluator.enabled=true" }}
{{- end }}
{{- range $values.extraArgs }}
{{- if regexMatch "^--(web|cluster)\\.listen-address" . }}
{{- fail (printf "alertmanager.extraArgs: remove %s; any monitor can make a collector call Alertmanager's API" .) }}
{{- end }}
{{- end }}
{{- with $values.config }}
apiVersion: v1
kind: Secret
metadata:
  name: alertmanager
  namespace: {{ $.Values.namespaces.public | quote }}
  labels: {{- include "promstage.labels" (list $ "alertmanager") | nindent 4 }}
data:
  alertmanager.yaml: {{ toYaml . | b64enc }}
{{- end }}
{{- if $values.persistence.enabled }}
---
{{ include "promstage.claim" (list . "promstage-alertmanager" $values.persistence) }}
{{- end }}
{{- end }}
