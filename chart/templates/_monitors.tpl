{{/* The chart's own ServiceMonitor and PodMonitors. */}}

{{/* Takes a list: the root context and a kind. Gives the value to set before an object of that kind is read, or nothing. */}}
{{- define "promstage.missingForMonitors" -}}
{{- $root := first . }}
{{- if and $root.Values.operatorConfig.create (not (($root.Values.operatorConfig.sources).prometheusOperator).enabled) -}}
operatorConfig.sources.prometheusOperator.enabled=true
{{- else if not (or ($root.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" (last .))) $root.Values.prometheusOperatorCrds.create) -}}
prometheusOperatorCrds.create=true
{{- end }}
{{- end }}

{{/* Takes a list: the root context, the kind, the job, what it scrapes, and the value that turns it off. */}}
{{- define "promstage.monitorHead" -}}
{{- $root := first . }}
{{- $kind := index . 1 }}
{{- with include "promstage.missingForMonitors" (list $root $kind) }}
{{- fail (printf "%s is scraped through a %s: set %s, or %s=false" (index $ 3) $kind . (last $)) }}
{{- end }}
{{- $selected := ((($root.Values.operatorConfig.sources).prometheusOperator).selector).matchLabels | default dict }}
{{- $labels := include "promstage.labels" (list $root "promstage") | fromYaml -}}
apiVersion: monitoring.coreos.com/v1
kind: {{ $kind }}
metadata:
  name: promstage-{{ index . 2 }}
  namespace: {{ $root.Values.namespaces.operator | quote }}
  labels: {{- merge (dict "app.kubernetes.io/managed-by" "Helm") $selected $labels | toYaml | nindent 4 }}
  {{- /*
  Helm cannot install an object together with its CRD. So the release that creates the CRD creates this in a hook,
  with the annotations and the label that let the next upgrade adopt it.
  */}}
  {{- if not ($root.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind)) }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    meta.helm.sh/release-name: {{ $root.Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ $root.Release.Namespace | quote }}
  {{- end }}
{{- end }}

{{- define "promstage.installsNodeExporter" -}}
{{- $wish := toString (.Values.nodeExporter).enabled }}
{{- if or (eq $wish "true") (and (eq $wish "auto") (include "promstage.allowsHostPaths" .)) }}true{{ end }}
{{- end }}

{{/* The entries of files/control-plane.yaml that are not off, each with either `isScraped` or `whyNot`. */}}
{{- define "promstage.controlPlane" -}}
{{- $found := dict }}
{{- $canMonitor := not (include "promstage.missingForMonitors" (list . "PodMonitor")) }}
{{- $looks := and .Values.clusterMetrics.enabled $canMonitor }}
{{- $hasCluster := and $looks (include "promstage.hasCluster" .) }}
{{- $pods := and $hasCluster (lookup "v1" "Pod" "kube-system" "").items | default list }}
{{- range $key, $component := .Files.Get "files/control-plane.yaml" | fromYaml }}
{{- $wish := and $.Values.clusterMetrics.enabled (dig $key "auto" $.Values.clusterMetrics) | toString }}
{{- if eq $wish "true" }}
{{- $_ := set $found $key (set $component "isScraped" true) }}
{{- else if and (eq $wish "auto") $looks }}
{{- $whyNot := printf "%s: Helm cannot see the cluster. Set clusterMetrics.%s to true or false." $component.noun $key }}
{{- if $hasCluster }}{{ $whyNot = include "promstage.whyUnreachable" (list $pods $component) }}{{ end }}
{{- $_ := set $found $key (merge (dict "isScraped" (not $whyNot) "whyNot" $whyNot) $component) }}
{{- end }}
{{- end }}
{{- toYaml $found }}
{{- end }}

{{/* Takes a list: the pods of kube-system, and an entry of files/control-plane.yaml. */}}
{{- define "promstage.whyUnreachable" -}}
{{- $component := last . }}
{{- $pod := dict }}
{{- range first . }}
{{- if eq (dig "metadata" "labels" (first $component.label) "" .) (last $component.label) }}{{ $pod = . }}{{ end }}
{{- end }}
{{- if not $pod -}}
{{ $component.noun }} runs in no pod of kube-system. A managed cluster hides it, and some clusters have none.
{{- else }}
{{- $container := first $pod.spec.containers }}
{{- $settings := concat ($container.command | default list) ($container.args | default list) | join "\n" }}
{{- range $pod.spec.volumes }}
{{- with .configMap }}
{{- $settings = print $settings "\n" (lookup "v1" "ConfigMap" "kube-system" .name | dig "data" dict | values | join "\n") }}
{{- end }}
{{- end }}
{{- $pattern := printf "(%s|--metrics-bind-address)(=|: *)" $component.flag }}
{{- $value := regexReplaceAll $pattern (regexFind (print $pattern "[^ \n]*") $settings) "" | trimAll "\"'" }}
{{- $elsewhere := regexReplaceAll "(https?://)?(127\\.[.0-9]+|localhost|\\[::1\\]|^::1$)(:[0-9]+)?,?" $value "" }}
{{- if not (or $elsewhere (and (not $value) $component.isOpenByDefault)) -}}
{{ $component.noun }} serves its metrics on its node's loopback alone. Set its {{ $component.flag }} to {{ $component.open }}, and upgrade.
{{- end }}
{{- end }}
{{- end }}
