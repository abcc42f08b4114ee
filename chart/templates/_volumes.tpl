{{/* The volumes of the store, the evaluator and Alertmanager. */}}

{{/* Takes a list: the root context, the claim's name and its `persistence` values. */}}
{{- define "promstage.claim" -}}
{{- $root := first . -}}
{{- $values := last . -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ index . 1 }}
  namespace: {{ $root.Values.namespaces.operator | quote }}
  labels: {{- include "promstage.labels" (list $root (index . 1)) | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec: {{- include "promstage.claimSpec" $values | nindent 2 }}
{{- end }}

{{/* Takes `persistence` values. */}}
{{- define "promstage.claimSpec" -}}
accessModes: [ReadWriteOnce]
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests: {storage: {{ quote .size }}}
{{- end }}

{{/* Takes a list: the claim's name and its `persistence` values. */}}
{{- define "promstage.dataVolume" -}}
- name: data
  {{- if (last .).enabled }}
  persistentVolumeClaim: {claimName: {{ first . }}}
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}
