{{/* The volumes of the store, the evaluator and Alertmanager. */}}

{{/* Takes a list: the root context, the claim's name and its `persistence` values. */}}
{{- define "promstage.claim" -}}
{{- $root := first . -}}
{{- $values := set (deepCopy (last .)) "storageClass" (include "promstage.claimClass" .) -}}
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

{{/*
The storage class to put into a claim's manifest, with the arguments of promstage.claim. A claim's class cannot be
removed, which a rollback would try if an upgrade had added it. So an existing claim gets none that it was created without.
*/}}
{{- define "promstage.claimClass" -}}
{{- $namespace := (first .).Values.namespaces.operator }}
{{- $name := index . 1 }}
{{- $class := (last .).storageClass | default "" }}
{{- $claim := and $class (lookup "v1" "PersistentVolumeClaim" $namespace $name) }}
{{- if $claim }}
{{- $present := dig "spec" "storageClassName" "" $claim }}
{{- if not $present }}
{{- $patch := printf "kubectl -n %s patch pvc %s -p '%s'" $namespace $name (dict "spec" (dict "storageClassName" $class) | toJson) }}
{{- fail (printf "the claim %s has no storage class, and no rollback would work if Helm added one; run this first: %s" $name $patch) }}
{{- else if ne $present $class }}
{{- fail (printf "the claim %s has the storage class %s, which cannot change; set persistence.storageClass to that" $name $present) }}
{{- end }}
{{- /* Whoever manages the access modes has written the manifest. */}}
{{- $manifests := list }}
{{- range dig "metadata" "managedFields" list $claim }}
{{- $fields := dig "fieldsV1" "f:spec" dict . }}
{{- if hasKey $fields "f:accessModes" }}{{ $manifests = append $manifests (hasKey $fields "f:storageClassName") }}{{ end }}
{{- end }}
{{- if and $manifests (not (has true $manifests)) }}{{ $class = "" }}{{ end }}
{{- end }}
{{- $class }}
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

{{/* The service account's token, for a pod in which only one container may have it. */}}
{{- define "promstage.accountVolume" -}}
- name: account
  projected:
    sources:
      - serviceAccountToken: {path: token}
      - configMap: {name: kube-root-ca.crt}
{{- end }}
