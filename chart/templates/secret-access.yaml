{{- range uniq (.Values.secretAccess.named | default list) }}
{{- $kind := lower (.kind | default "Secret") }}
{{- $role := print "promstage:" $kind ":" .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $role }}
  namespace: {{ quote .namespace }}
  labels: {{- include "promstage.labels" (list $ "promstage") | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [{{ $kind }}s]
    resourceNames: [{{ quote .name }}]
    verbs: [list, watch]
---
{{ include "promstage.roleBinding" (list $ .namespace $role) }}
{{- end }}
