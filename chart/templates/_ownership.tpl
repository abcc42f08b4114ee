{{/* Takes a list: the root context and the result of a `lookup`. It is "true" for an object of this release. */}}
{{- define "promstage.isOfRelease" -}}
{{- $release := (first .).Release }}
{{- $owner := dig "metadata" "annotations" (dict) (last .) }}
{{- if and (eq (get $owner "meta.helm.sh/release-name") $release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $release.Namespace) }}true{{ end }}
{{- end }}
