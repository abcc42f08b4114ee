{{- /* These checks are here and not in the values schema, whose messages cannot say what to do. */}}
{{- if not .Values.cluster }}
{{- fail "cluster is required: add --set cluster=NAME; it becomes the `cluster` label of every series" }}
{{- end }}

{{- if and (eq .Values.collector "google") (not .Values.projectId) }}
{{- fail "collector=google needs a project: add --set projectId=ID" }}
{{- end }}

{{- if and (eq .Values.collector "otel") (not (dig "resources" "limits" "memory" "" .Values.otel)) }}
{{- fail "otel.resources.limits.memory is required: the Collector's memory limiter takes a percentage of it" }}
{{- end }}

{{- range .Values.prometheus.extraArgs }}
{{- if regexMatch "^--web\\.enable-(lifecycle|admin-api)" . }}
{{- fail (printf "prometheus.extraArgs: remove %s; any monitor can make the collector call its own API" .) }}
{{- end }}
{{- end }}

{{- /* Each major version of Prometheus exits at the other's flags, and version 2 also at the config of version 3. */}}
{{- $image := .Values.prometheus.image }}
{{- $tagVersion := include "promstage.prometheusTagVersion" . }}
{{- if and $tagVersion (hasPrefix "v" (toString $image.tag)) (ne $tagVersion (include "promstage.prometheusVersion" .)) }}
{{- fail (printf "prometheus.image.tag is %s: add --set prometheus.version=%s, or change the tag" $image.tag $tagVersion) }}
{{- end }}

{{- if and (eq .Values.collector "prometheus") (not .Values.prometheus.version) (not $tagVersion) }}
{{- $fix := "add --set prometheus.version=2 or --set prometheus.version=3" }}
{{- if not .Values.daemonSet.create }}
{{- fail (printf "daemonSet.create is false, so the chart cannot tell which Prometheus your collectors run: %s" $fix) }}
{{- end }}
{{- if $image.tag }}
{{- fail (printf "prometheus.image.tag is %s, which does not tell the version of Prometheus: %s" $image.tag $fix) }}
{{- end }}
{{- if not (has $image.repository (list "prom/prometheus" "docker.io/prom/prometheus" "quay.io/prometheus/prometheus")) }}
{{- $versions := .Files.Get "files/versions.yaml" | fromYaml }}
{{- $tags := printf "They pull the tags %s and %s; for another, set prometheus.image.tag" $versions.prometheus2 $versions.prometheus3 }}
{{- fail (printf "the chart cannot tell which Prometheus the repository %s has: %s. %s" $image.repository $fix $tags) }}
{{- end }}
{{- end }}
