{{- /*
Helm never deletes what a hook has created. So a second hook replaces such a monitor with an empty one, and deletes that:
after an uninstall, and after the upgrade that would have adopted the monitor, if that upgrade turns it off.
Without a cluster this prints nothing, since `kubectl apply` would take the empty monitors for the real ones.
*/}}
{{- if include "promstage.hasCluster" . }}
{{- $isOn := dict "ServiceMonitor/apiserver" (and .Values.clusterMetrics.enabled .Values.clusterMetrics.apiServer) }}
{{- $_ := set $isOn "PodMonitor/node-exporter" (include "promstage.installsNodeExporter" .) }}
{{- $_ := set $isOn "PodMonitor/kube-state-metrics" (.Values.kubeStateMetrics).enabled }}
{{- $controlPlane := include "promstage.controlPlane" . | fromYaml }}
{{- range $key, $component := .Files.Get "files/control-plane.yaml" | fromYaml }}
{{- $_ := set $isOn (print "PodMonitor/" .job) (dig $key "isScraped" false $controlPlane) }}
{{- end }}

{{- range $key, $on := $isOn }}
{{- $kind := dir $key }}
{{- $name := print "promstage-" (base $key) }}
{{- $hasCrd := $.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind) }}
{{- $live := and $hasCrd (not $on) (lookup "monitoring.coreos.com/v1" $kind $.Values.namespaces.operator $name) }}
{{- if or (and $on (not $hasCrd)) (and $live (include "promstage.isOfRelease" (list $ $live))) }}
---
apiVersion: monitoring.coreos.com/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  namespace: {{ $.Values.namespaces.operator | quote }}
  annotations:
    helm.sh/hook: {{ $hasCrd | ternary "post-upgrade" "post-delete" }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: promstage-none}
  {{ eq $kind "PodMonitor" | ternary "podMetricsEndpoints" "endpoints" }}: []
{{- end }}
{{- end }}
{{- end }}
