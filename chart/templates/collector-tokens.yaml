{{- /* The two service accounts that no pod runs as. Each exists for its tokens. */}}
{{- $collectors := list }}
{{- if include "promstage.installsCollectors" . }}{{ $collectors = append $collectors "promstage-collector" }}{{ end }}
{{- if .Values.clusterCollector.enabled }}{{ $collectors = append $collectors "promstage-collector-cluster" }}{{ end }}
{{- if $collectors }}
{{- $labels := include "promstage.labels" (list . "collector") }}
{{- $own := quote .Values.namespaces.operator }}
# Scrapes send this account's token to the kubelets, and to the targets of trusted monitors.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage-scraper
  namespace: {{ $own }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage-scraper
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - nonResourceURLs: [/metrics, /metrics/slis]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage-scraper
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: promstage-scraper}
subjects:
  - {kind: ServiceAccount, name: promstage-scraper, namespace: {{ $own }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage:scraper-token
  namespace: {{ $own }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [promstage-scraper]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: promstage:scraper-token
  namespace: {{ $own }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "promstage:scraper-token"}
subjects:
  {{- range $collectors }}
  - {kind: ServiceAccount, name: {{ . }}, namespace: {{ $own }}}
  {{- end }}
---
# It has no rights. Whoever can make its token may ask the collectors for every tenant's targets.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage-collector-reader
  namespace: {{ $own }}
  labels: {{- $labels | nindent 4 }}
---
# `promstage explain` needs these to ask the collectors. The roles admin and edit of this namespace have them too.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage:collector-readers
  namespace: {{ $own }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [promstage-collector-reader]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage:collector-token-reviews
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage:collector-token-reviews
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "promstage:collector-token-reviews"}
subjects:
  {{- range $collectors }}
  - {kind: ServiceAccount, name: {{ . }}, namespace: {{ $own }}}
  {{- end }}
{{- end }}
