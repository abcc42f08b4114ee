{{- /* Helm refuses objects that another owner made, so a namespace that exists is left out unless it is this release's. */}}
{{- range without (values .Values.namespaces | sortAlpha | uniq) .Release.Namespace }}
{{- $live := lookup "v1" "Namespace" "" . }}
{{- if or (not $live) (include "promstage.isOfRelease" (list $ $live)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote . }}
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}
