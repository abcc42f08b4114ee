{{- if .Values.evaluator.enabled }}
{{- $values := .Values.evaluator }}
{{- if eq .Values.collector "google" }}
{{- fail "evaluator.enabled: collector=google uses Google's own rule evaluator; set evaluator.enabled=false" }}
{{- end }}
{{- if not (or .Values.store.enabled (and $values.queryUrl $values.writeUrl)) }}
{{- fail "the evaluator needs a store: set evaluator.queryUrl and evaluator.writeUrl, or store.enabled=true" }}
{{- end }}
{{- if semverCompare "<1.29-0" .Capabilities.KubeVersion.Version }}
{{- fail "evaluator.enabled needs Kubernetes 1.29 or later, which starts a pod's sidecar before its other containers" }}
{{- end }}
{{- range $name, $url := pick $values "queryUrl" "writeUrl" }}
{{- if regexMatch (printf "^https?://promstage-store(\\.%s[^:/]*)?:9090" $.Values.namespaces.operator) ($url | default "") | and $.Values.store.enabled }}
{{- fail (printf "evaluator.%s names the built-in store, which needs a certificate; remove the value, and the evaluator uses that store" $name) }}
{{- end }}
{{- end }}

{{- $given := $values.credentials | default dict }}
{{- if and $given.bearerTokenFile $given.username }}
{{- fail "evaluator.credentials: set bearerTokenFile or username, not both" }}
{{- end }}
{{- range $name, $path := omit $given "username" }}
{{- if and $path (not (has (dir $path | trimPrefix "/etc/evaluator/") ($values.secrets | default list))) }}
{{- fail (printf "evaluator.credentials.%s: %s is not /etc/evaluator/NAME/KEY for a NAME in evaluator.secrets" $name $path) }}
{{- end }}
{{- end }}

{{- if or (contains "vmalert" $values.image.repository) (hasPrefix "v1." ($values.image.tag | default "")) }}
{{- fail "evaluator.image names vmalert, but the evaluator is Thanos Rule; remove the value, or name an image of Thanos" }}
{{- end }}

{{- /* Each pair is a pattern for vmalert's flags, and what takes their place. */}}
{{- $replacements := list
  (list "^datasource.url" "set evaluator.queryUrl")
  (list "^remoteWrite.url" "set evaluator.writeUrl")
  (list "^(datasource|remoteWrite).headers" "set evaluator.tenant for the header X-Scope-OrgID")
  (list "^(datasource|remoteWrite).(bearerToken|basicAuth|tls|oauth2)" "set evaluator.credentials")
  (list "^remoteRead." "`for` is restored without it")
  (list "^(rule.evalDelay|datasource.lookback)" "set evaluator.queryOffset")
  (list "^rule.resultsLimit" "set evaluator.resultsLimit")
  (list "^rule.resendDelay" "use --resend-delay")
  (list "^evaluationInterval" "set `interval` on the groups")
  (list "^external.url" "set operatorConfig.rules.generatorUrl")
  (list "^external.label" "set operatorConfig.rules.externalLabels")
  (list "^notifier." "set operatorConfig.rules.alerting")
  (list "^loggerLevel" "use --log.level")
  (list "^(datasource|remoteWrite|external|rule)[._]|^[a-z.]+[A-Z]" "see `thanos rule --help` for what it has")
}}
{{- range $values.extraArgs }}
{{- $flag := splitList "=" . | first }}
{{- range $replacements }}
{{- if and (hasPrefix "-" $flag) (regexMatch (first .) (trimAll "-" $flag)) }}
{{- fail (printf "evaluator.extraArgs: remove %s, a flag of vmalert. The evaluator is Thanos Rule; %s" $flag (last .)) }}
{{- end }}
{{- end }}
{{- if regexMatch "^-[^-]" $flag }}
{{- fail (printf "evaluator.extraArgs: remove %s. The evaluator is Thanos Rule, whose flags start with two dashes" $flag) }}
{{- end }}
{{- if eq $flag "--eval-interval" }}
{{- fail "evaluator.extraArgs: remove --eval-interval, and set `interval` on the groups; the limits on rules count on that" }}
{{- end }}
{{- if regexMatch "^--(http-address|grpc-address|grpc-server-tls-(cert|key|client-ca)|grpc-query|query$|query\\.(config|sd)|alertmanagers\\.|remote-write\\.|rule-query-offset)" $flag }}
{{- fail (printf "evaluator.extraArgs: remove %s; the chart sets it from the evaluator's other values and operatorConfig.rules" $flag) }}
{{- end }}
{{- end }}
{{- range $variable := $values.env }}
{{- range $replacements }}
{{- if regexMatch (first .) $variable.name | and (regexMatch "^[a-z]+[A-Z]|^(datasource|notifier|external|rule)_" $variable.name) }}
{{- fail (printf "evaluator.env: remove %s, a flag of vmalert. The evaluator is Thanos Rule; %s" $variable.name (last .)) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Kubernetes does not let a StatefulSet gain or lose its claims. */}}
{{- with lookup "apps/v1" "StatefulSet" .Values.namespaces.operator "rule-evaluator" }}
{{- if ne (empty .spec.volumeClaimTemplates) (empty (include "promstage.evaluatorHasVolume" $)) }}
{{- fail (printf "these values add or remove the evaluators' volumes; first run: kubectl -n %s delete statefulset rule-evaluator" $.Values.namespaces.operator) }}
{{- end }}
{{- end }}
{{- end }}
