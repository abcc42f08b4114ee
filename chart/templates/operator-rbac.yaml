{{- $labels := include "promstage.labels" (list . "promstage") }}
{{- $own := .Values.namespaces.operator }}
{{- $public := .Values.namespaces.public }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: promstage
  namespace: {{ quote $own }}
  labels: {{- $labels | nindent 4 }}
  {{- with .Values.operator.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [monitoring.googleapis.com]
    resources: [podmonitorings, clusterpodmonitorings, clusternodemonitorings, rules, clusterrules, globalrules]
    verbs: [list, watch]
  - apiGroups: [monitoring.googleapis.com]
    resources: [podmonitorings/status, clusterpodmonitorings/status, clusternodemonitorings/status]
    verbs: [patch]
  - apiGroups: [monitoring.googleapis.com]
    resources: [rules/status, clusterrules/status, globalrules/status]
    verbs: [patch]
  - apiGroups: [monitoring.coreos.com]
    resources: [servicemonitors, podmonitors, probes, scrapeconfigs, prometheusrules, alertmanagerconfigs]
    verbs: [list, watch]
  # An export's serviceRef and a ServiceMonitor may name any namespace.
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: promstage
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: promstage}
subjects:
  - {kind: ServiceAccount, name: promstage, namespace: {{ quote $own }}}
---
# resourceNames can limit list and watch because the operator selects by name. They cannot limit create.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage:outputs
  namespace: {{ quote $own }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: {{ include "promstage.certificateSecrets" . | fromJsonArray | concat (list "collection" "rules" "alertmanager" "alertmanager-receivers") | toJson }}
    verbs: [get, list, watch, update]
  # The parts of a large output are named after the namespaces of the cluster.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, update, delete]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [collector]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list, watch]
  {{- if eq .Values.collector "google" }}
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    resourceNames: [rule-evaluator, alertmanager]
    verbs: [get, patch]
  {{- end }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch{{ if .Values.operator.annotateCollectors }}, patch{{ end }}]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [promstage]
    verbs: [get, update]
---
{{ include "promstage.roleBinding" (list . $own "promstage:outputs") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage:config
  namespace: {{ quote $public }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [monitoring.googleapis.com]
    resources: [operatorconfigs]
    resourceNames: [config]
    verbs: [list, watch]
  - apiGroups: [monitoring.googleapis.com]
    resources: [operatorconfigs/status]
    resourceNames: [config]
    verbs: [get, patch]
  {{- if .Values.secretAccess.publicNamespace }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  {{- end }}
---
{{ include "promstage.roleBinding" (list . $public "promstage:config") }}
