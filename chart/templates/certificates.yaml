{{- /*
The operator fills these Secrets with a CA and with the certificates of the pods. The chart owns them, so that pods can
mount them at once and uninstalling removes them. Data here would replace the operator's on each upgrade.
The CA must come last. Once Helm's --force has emptied it, the operator rewrites the others, and Helm fails if one of
those changes while it replaces it.
*/}}
{{- range include "promstage.certificateSecrets" . | fromJsonArray }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ . }}
  namespace: {{ $.Values.namespaces.operator | quote }}
  labels: {{- include "promstage.labels" (list $ "promstage") | nindent 4 }}
{{- end }}
