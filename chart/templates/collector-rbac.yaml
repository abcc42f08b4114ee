{{- if include "promstage.installsCollectors" . }}
{{- $labels := include "promstage.labels" (list . "collector") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage-collector
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with .Values.daemonSet.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage-collector
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list, watch]
  # Scrapes send promstage-scraper's token. A pod that a rollout has yet to replace may still send its own.
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage-collector
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: promstage-collector}
subjects:
  - {kind: ServiceAccount, name: promstage-collector, namespace: {{ .Values.namespaces.operator | quote }}}
---
{{ include "promstage.partsAccess" (list . "promstage-collector" $labels) }}
{{- end }}
