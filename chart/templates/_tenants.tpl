{{/*
The kind through which a prometheus-operator acts on tenants' objects in this cluster, or empty when there is none.
Where `lookup` sees nothing, as in Argo CD, the kind's CRD is taken to mean that it has objects.
*/}}
{{- define "promstage.prometheusOperatorKind" -}}
{{- $found := list }}
{{- range $kind, $path := dict "Prometheus" "v1/prometheuses" "PrometheusAgent" "v1alpha1/prometheusagents" "Alertmanager" "v1/alertmanagers" "ThanosRuler" "v1/thanosrulers" }}
{{- $apiVersion := print "monitoring.coreos.com/" (dir $path) }}
{{- if $.Capabilities.APIVersions.Has (print $apiVersion "/" $kind) }}
{{- $crd := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (print (base $path) ".monitoring.coreos.com") }}
{{- if or (not $crd) (lookup $apiVersion $kind "" "").items }}
{{- $found = append $found $kind }}
{{- end }}
{{- end }}
{{- end }}
{{- first $found | default "" }}
{{- end }}

{{/* It is "true" when the roles view and edit include ServiceMonitors and prometheus-operator's other kinds. */}}
{{- define "promstage.grantsPrometheusOperatorKinds" -}}
{{- $setting := .Values.tenantRoles.prometheusOperator }}
{{- if kindIs "bool" $setting }}
{{- if $setting }}true{{ end }}
{{- else if and .Values.prometheusOperatorCrds.create (not (include "promstage.prometheusOperatorKind" .)) }}true
{{- end }}
{{- end }}
