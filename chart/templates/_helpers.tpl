{{/* Takes a list: the root context and the component's name. */}}
{{- define "promstage.labels" -}}
{{- $root := first . -}}
app.kubernetes.io/name: {{ last . }}
app.kubernetes.io/part-of: promstage
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
{{- end }}

{{- define "promstage.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* Takes a list: the root context, a program of files/versions.yaml, and its `image` values. */}}
{{- define "promstage.programImage" -}}
{{- $versions := (first .).Files.Get "files/versions.yaml" | fromYaml -}}
{{- $image := last . -}}
image: "{{ $image.repository }}:{{ $image.tag | default (get $versions (index . 1)) }}"
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* The major version that the tag of the collectors' Prometheus starts with. It is empty for a tag such as `latest`. */}}
{{- define "promstage.prometheusTagVersion" -}}
{{- .Values.prometheus.image.tag | default "" | regexFind "^v?[23]\\." | trimPrefix "v" | trunc 1 }}
{{- end }}

{{- define "promstage.prometheusVersion" -}}
{{- .Values.prometheus.version | default (include "promstage.prometheusTagVersion" .) | default 3 }}
{{- end }}

{{- define "promstage.installsCollectors" -}}
{{- if and .Values.daemonSet.create (ne .Values.collector "google") }}true{{ end }}
{{- end }}

{{/* Pod Security's levels baseline and restricted forbid host paths, and so does OpenShift. */}}
{{- define "promstage.allowsHostPaths" -}}
{{- $namespace := lookup "v1" "Namespace" "" .Values.namespaces.operator }}
{{- $level := dig "metadata" "labels" "pod-security.kubernetes.io/enforce" "privileged" $namespace }}
{{- if and (eq $level "privileged") (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}true{{ end }}
{{- end }}

{{/* `helm template` has no cluster, and there every `lookup` finds nothing. */}}
{{- define "promstage.hasCluster" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}true{{ end }}
{{- end }}

{{- define "promstage.lockedDown" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{/* Takes a list: the root context and a workload's values, such as .Values.operator. */}}
{{- define "promstage.podSettings" -}}
{{- $root := first . -}}
enableServiceLinks: false
securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 2 }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key, $value := pick (last .) "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with $value }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a list: a path and a port. The startup probe gives a write-ahead log ten minutes to replay. */}}
{{- define "promstage.healthProbes" -}}
startupProbe:
  httpGet: {path: {{ first . }}, port: {{ last . }}}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 300
livenessProbe:
  httpGet: {path: {{ first . }}, port: {{ last . }}}
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{/* Takes a list: a path and a port. */}}
{{- define "promstage.readinessProbe" -}}
readinessProbe:
  httpGet: {path: {{ first . }}, port: {{ last . }}}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{/* Takes a list: the root context, a namespace and the name of a Role there. Binds it to the operator. */}}
{{- define "promstage.roleBinding" -}}
{{- $root := first . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ last . }}
  namespace: {{ index . 1 | quote }}
  labels: {{- include "promstage.labels" (list $root "promstage") | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ last . }}}
subjects:
  - {kind: ServiceAccount, name: promstage, namespace: {{ $root.Values.namespaces.operator | quote }}}
{{- end }}
