{{- if (.Values.kubeStateMetrics).enabled }}
{{- $values := .Values.kubeStateMetrics }}
{{- $name := "promstage-kube-state-metrics" }}
{{- $labels := include "promstage.labels" (list . $name) }}
{{- $namespace := quote .Values.namespaces.operator }}
{{- /* Secrets and ConfigMaps are left out: to list them is to read them. */}}
{{- $watched := dict
  "" (list "limitranges" "namespaces" "nodes" "persistentvolumeclaims" "persistentvolumes" "pods" "replicationcontrollers" "resourcequotas" "services")
  "apps" (list "daemonsets" "deployments" "replicasets" "statefulsets")
  "autoscaling" (list "horizontalpodautoscalers")
  "batch" (list "cronjobs" "jobs")
  "certificates.k8s.io" (list "certificatesigningrequests")
  "discovery.k8s.io" (list "endpointslices")
  "networking.k8s.io" (list "ingresses" "networkpolicies")
  "policy" (list "poddisruptionbudgets")
  "storage.k8s.io" (list "storageclasses" "volumeattachments")
}}
{{- $resources := list }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
rules:
  {{- range $group, $kinds := $watched }}
  {{- $resources = concat $resources $kinds }}
  - {apiGroups: [{{ quote $group }}], resources: {{ toJson $kinds }}, verbs: [list, watch]}
  {{- end }}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $namespace }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  # Two pods would give every series twice, which fails the rules that join them.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      containers:
        - name: kube-state-metrics
          {{- include "promstage.programImage" (list . "kube-state-metrics" $values.image) | nindent 10 }}
          args:
            - --auth-filter  # Its page tells of every tenant's objects.
            - --resources={{ join "," $resources }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: telemetry, containerPort: 8081}
          {{- include "promstage.healthProbes" (list "/healthz" "metrics") | nindent 10 }}
          {{- include "promstage.readinessProbe" (list "/readyz" "telemetry") | nindent 10 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          {{- include "promstage.lockedDown" . | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
---
{{ include "promstage.monitorHead" (list . "PodMonitor" "kube-state-metrics" "kube-state-metrics" "kubeStateMetrics.enabled") }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
  podMetricsEndpoints:
    {{- range list "metrics" "telemetry" }}
    - port: {{ . }}
      interval: {{ $.Values.clusterMetrics.interval }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      honorLabels: true
      relabelings:
        - {targetLabel: job, replacement: kube-state-metrics}
        {{- if eq . "metrics" }}
        # These series describe other objects. With one `instance`, a new pod continues the series of the old one.
        - {action: labeldrop, regex: namespace|pod|container|endpoint}
        - {targetLabel: instance, replacement: kube-state-metrics}
        {{- end }}
    {{- end }}
{{- end }}
