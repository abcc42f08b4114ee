{{- if .Values.store.enabled }}
{{- $values := .Values.store }}
{{- if eq (int $values.replicas) 2 }}
{{- fail "store.replicas is 2, but a write needs two of three copies: set it to 1, or to 3 or more" }}
{{- end }}

{{- $image := $values.image }}
{{- if or (contains "prometheus" (base $image.repository)) (regexMatch "^v?[23]\\." ($image.tag | default "")) }}
{{- $tag := (.Files.Get "files/versions.yaml" | fromYaml).thanos }}
{{- $fix := printf "set store.image.repository to quay.io/thanos/thanos or a mirror, and store.image.tag to %s or to nothing" $tag }}
{{- fail (printf "store.image names Prometheus, but the store is Thanos: %s" $fix) }}
{{- end }}

{{- range $path, $part := dict "store" $values "store.router" $values.router "store.gateway" $values.gateway "store.compactor" $values.compactor "store.query" $values.query }}
{{- range $part.extraArgs }}
{{- if regexMatch "^--((http|grpc|remote-write|receive\\.capnproto)[-.]address|.*-tls-(cert|key|ca|client-ca|skip-verify))(=|$)" . }}
{{- fail (printf "%s.extraArgs: remove %s; the chart sets the store's addresses and certificates, so that no tenant reaches it" $path .) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Each pair is a pattern for flags of Prometheus, and what to do instead. The first that matches counts. */}}
{{- $prometheusFlags := list
  (list "storage\\.tsdb\\.retention" "set store.retention")
  (list "storage\\.tsdb\\.(wal-compression|no-lockfile|m..-block-duration)(=|$)" "write --tsdb. in place of --storage.tsdb.")
  (list "query\\.(timeout|lookback-delta)" "move it to store.query.extraArgs")
  (list "query\\.max-concurrency" "put --query.max-concurrent into store.query.extraArgs")
  (list "web\\.(external-url|route-prefix)" "put --web.external-prefix into store.query.extraArgs")
  (list "enable-feature.*exemplar-storage" "put --tsdb.max-exemplars=100000 into store.extraArgs")
  (list "enable-feature.*promql-experimental-functions" "move that feature to store.query.extraArgs")
  (list "(storage|query|web|config|rules|alertmanager|scrape|auto-gomem|auto-gomax|enable-feature)" "remove it; Thanos Receive has no such flag")
}}
{{- range $flag := without ($values.extraArgs | default list) "--enable-feature=metric-names-filter" }}
{{- range $prometheusFlags }}
{{- if regexMatch (print "^--(no-)?" (first .)) $flag }}
{{- fail (printf "store.extraArgs: %s is a flag of Prometheus, but the store is Thanos: %s" $flag (last .)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
