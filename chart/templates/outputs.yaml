{{- /*
The operator fills this ConfigMap and this Secret. The chart owns them, so that uninstalling removes the copied secrets.
Data or labels here would conflict with the operator's on upgrade. With collector=google the chart does not own them,
because Google's collectors keep running after an uninstall and still need their config.
*/}}
{{- if ne .Values.collector "google" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: collector
  namespace: {{ .Values.namespaces.operator | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: collection
  namespace: {{ .Values.namespaces.operator | quote }}
{{- end }}
