{{- /*
The release includes a CRD if the cluster lacks it, or if this release created it and nobody has changed it since.
These are not in crds/, because that folder cannot depend on a value, and Helm 4 applies it over CRDs that exist.
Argo CD renders without `lookup`, so it stops seeing a CRD once that exists, and must not prune it.
*/}}
{{- if .Values.prometheusOperatorCrds.create }}
{{- range .Files.Get "files/prometheus-operator-crds.yaml" | trimPrefix "---\n" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name }}
{{- $served := $.Capabilities.APIVersions.Has (printf "%s/%s/%s" $crd.spec.group (first $crd.spec.versions).name $crd.spec.names.kind) }}
{{- $unchanged := eq (dig "spec" "versions" (list) $live | toJson) (toJson $crd.spec.versions) }}
{{- if or (not (or $live $served)) (and (include "promstage.isOfRelease" (list $ $live)) $unchanged) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
