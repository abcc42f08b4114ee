{{- if .Values.clusterCollector.enabled }}
{{- $labels := include "promstage.labels" (list . "collector-cluster") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage-collector-cluster
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
  {{- with .Values.clusterCollector.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage-collector-cluster
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods, services, endpoints, nodes]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  # Scrapes send promstage-scraper's token. A pod that a rollout has yet to replace may still send its own.
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - nonResourceURLs: [/metrics, /metrics/slis]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage-collector-cluster
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: promstage-collector-cluster}
subjects:
  - {kind: ServiceAccount, name: promstage-collector-cluster, namespace: {{ .Values.namespaces.operator | quote }}}
---
{{ include "promstage.partsAccess" (list . "promstage-collector-cluster" $labels) }}
{{- end }}
