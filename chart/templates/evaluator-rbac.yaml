{{- /* The sidecar sends alerts to each pod of an Alertmanager's Service, which may be in any namespace. */}}
{{- if .Values.evaluator.enabled }}
{{- $labels := include "promstage.labels" (list . "rule-evaluator") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage-evaluator
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with .Values.evaluator.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage:evaluator
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage:evaluator
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "promstage:evaluator"}
subjects:
  - {kind: ServiceAccount, name: promstage-evaluator, namespace: {{ .Values.namespaces.operator | quote }}}
---
{{ include "promstage.partsAccess" (list . "promstage-evaluator" $labels) }}
{{- end }}
