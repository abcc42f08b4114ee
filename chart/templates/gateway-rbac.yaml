{{- /* What the gateway may do, and the roles of its callers. The API group `promstage` exists only in these rules. */}}
{{- if include "promstage.installsGateway" . }}
{{- $labels := include "promstage.labels" (list . "promstage-gateway") }}
{{- $namespace := .Values.namespaces.operator }}
{{- range list "promstage-gateway" "promstage-admin" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
{{- end }}

{{- $reviews := list
  (dict "apiGroups" (list "authentication.k8s.io") "resources" (list "tokenreviews") "verbs" (list "create"))
  (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create"))
}}
{{- $ours := list "promstage" }}
{{- $viewAll := dict "apiGroups" $ours "verbs" (list "get") "resources" (list "metrics" "alerts" "silences" "clustermetrics" "clusteralerts" "clustersilences") }}
{{- $clusterRoles := dict
  "promstage-gateway" $reviews
  "promstage:view-all" (list $viewAll)
  "promstage:edit-all" (list $viewAll (dict "apiGroups" $ours "verbs" (list "create" "delete") "resources" (list "silences" "clustersilences" "clusteralerts")))
  "promstage:write" (list (dict "apiGroups" $ours "verbs" (list "create") "resources" (list "clustermetrics")))
}}
{{- range $name, $rules := $clusterRoles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
rules: {{- toYaml $rules | nindent 2 }}
{{- end }}

{{- /* No pod runs as promstage-admin. An admin makes a token for it, as `promstage query -A` does. */}}
{{- range $role, $account := dict "promstage-gateway" "promstage-gateway" "promstage:edit-all" "promstage-admin" "promstage:write" "promstage-admin" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote $namespace }}}
{{- end }}

{{- if .Values.tenantRoles.create }}
{{- range $role := list "view" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: promstage:gateway-{{ $role }}
  labels: {{- $labels | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- if eq $role "view" }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [promstage], resources: [metrics, alerts, silences], verbs: [get]}
    {{- else }}
rules:
  - {apiGroups: [promstage], resources: [silences], verbs: [create, delete]}
    {{- end }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage-gateway
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: promstage-gateway
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: promstage-gateway}
subjects:
  - {kind: ServiceAccount, name: promstage-gateway, namespace: {{ quote $namespace }}}
---
# The commands reach the gateway through the API server. That grants nothing: the gateway checks each caller itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage:gateway-callers
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:promstage-gateway:https"]
    verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: promstage:gateway-callers
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "promstage:gateway-callers"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
