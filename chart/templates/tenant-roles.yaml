{{- /*
Kubernetes merges these into its own roles view, edit and admin. They name only namespaced kinds, which cannot reach
beyond their namespace. A prometheus-operator would let its kinds reach other namespaces, so by default those are
granted only where none runs.
*/}}
{{- if .Values.tenantRoles.create }}
{{- $roles := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
{{- $withPrometheusOperatorKinds := include "promstage.grantsPrometheusOperatorKinds" . }}
{{- range $role, $verbs := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage:{{ $role }}
  labels: {{- include "promstage.labels" (list $ "promstage") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- if eq $role "view" }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [monitoring.googleapis.com]
    resources: [podmonitorings, rules]
    verbs: {{ toJson $verbs }}
  {{- if $withPrometheusOperatorKinds }}
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors, probes, scrapeconfigs, prometheusrules, alertmanagerconfigs]
    verbs: {{ toJson $verbs }}
  {{- end }}
{{- end }}
{{- end }}
