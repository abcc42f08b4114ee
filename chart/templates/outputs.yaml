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

{{- /*
The same holds for the Secrets of the evaluator and of Alertmanager. Helm refuses to adopt one that the operator has
created, so such a Secret becomes a hook: after an uninstall Helm replaces it with an empty one, and deletes that.
*/}}
{{- $hasReader := dict "rules" (or .Values.evaluator.enabled .Values.alertmanager.enabled) "alertmanager" .Values.alertmanager.enabled }}
{{- range $name, $isRead := $hasReader }}
{{- $live := lookup "v1" "Secret" $.Values.namespaces.operator $name }}
{{- $isForeign := and $live (not (include "promstage.isOfRelease" (list $ $live))) }}
{{- $isOperators := eq (dig "metadata" "labels" "app.kubernetes.io/managed-by" "" $live) "promstage" }}
{{- if or $isRead $isOperators (and (eq $name "rules") (not $isForeign)) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ $.Values.namespaces.operator | quote }}
  {{- if $isForeign }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
