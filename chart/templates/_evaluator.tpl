{{/* Takes the evaluator's values. */}}
{{- define "promstage.extraSecretMounts" -}}
{{- range $index, $name := .secrets }}
- {name: secret-{{ $index }}, mountPath: /etc/evaluator/{{ $name }}, readOnly: true}
{{- end }}
{{- end }}

{{/* The arguments come last, so that the init container can append its own. */}}
{{- define "promstage.evaluatorSidecar" -}}
{{ include "promstage.image" . }}
resources: {{- toYaml .Values.sidecar.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
volumeMounts:
  - {name: outputs, mountPath: /etc/secrets, readOnly: true}
  - {name: config, mountPath: /var/run/promstage}
  {{- if .Values.alertmanager.enabled }}
  - {name: alertmanager-source, mountPath: /etc/alertmanager, readOnly: true}
  - {name: alertmanager-config, mountPath: /var/run/alertmanager}
  {{- end }}
command: [promstage-sidecar]
args:
  - --collector=vmalert
  {{- if .Values.alertmanager.enabled }}
  - --alertmanager-url=http://127.0.0.1:9093
  {{- end }}
{{- end }}

{{- define "promstage.vmalert" -}}
{{- $values := .Values.evaluator -}}
{{- $store := include "promstage.storeUrl" . -}}
name: vmalert
{{ include "promstage.programImage" (list . "vmalert" $values.image) }}
args:
  - -httpListenAddr=127.0.0.1:8880
  - -rule=/var/run/promstage/rules/*.yaml
  - -notifier.config=/var/run/promstage/notifiers.yaml
  {{- /* The operator has checked expressions and templates. A failed check here would refuse every tenant's file. */}}
  - -rule.validateExpressions=false
  - -rule.validateTemplates=false
  - -envflag.enable
  - {{ print "-datasource.url=" ($values.queryUrl | default $store) | quote }}
  - {{ print "-remoteWrite.url=" ($values.writeUrl | default (print $store "/api/v1/write")) | quote }}
  - -remoteWrite.disablePathAppend
  - -loggerFormat=json
  {{- with (.Values.operatorConfig.rules).generatorUrl }}
  - {{ print "-external.url=" . | quote }}
  {{- end }}
  {{- range $values.extraArgs }}
  - {{ quote . }}
  {{- end }}
env:
  {{- /* This is a variable because evaluator.image.tag may name a vmalert that lacks the flag, and would not start. */}}
  - {name: rule_resultsLimit, value: {{ int $values.resultsLimit | quote }}}
  {{- with $values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
resources: {{- toYaml $values.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: outputs, mountPath: /etc/secrets, readOnly: true}
  - {name: config, mountPath: /var/run/promstage, readOnly: true}
  {{- include "promstage.extraSecretMounts" $values | indent 2 }}
{{- end }}

{{- define "promstage.alertmanager" -}}
{{- $values := .Values.alertmanager -}}
name: alertmanager
{{ include "promstage.programImage" (list . "alertmanager" $values.image) }}
args:
  - --web.listen-address=127.0.0.1:9093
  - --web.route-prefix=/
  - --cluster.listen-address=
  - --config.file=/var/run/alertmanager/config.yaml
  - --storage.path=/var/lib/alertmanager
  - --log.format=json
  {{- with (.Values.operatorConfig.managedAlertmanager).externalURL }}
  - {{ print "--web.external-url=" . | quote }}
  {{- end }}
  {{- range $values.extraArgs }}
  - {{ quote . }}
  {{- end }}
resources: {{- toYaml $values.resources | nindent 2 }}
{{ include "promstage.lockedDown" . }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: alertmanager-config, mountPath: /var/run/alertmanager, readOnly: true}
  - {name: data, mountPath: /var/lib/alertmanager}
  {{- include "promstage.extraSecretMounts" .Values.evaluator | indent 2 }}
{{- end }}

{{/* With the built-in store, each evaluator keeps its results itself. With another store, it writes them there. */}}
{{- define "promstage.evaluatorKeepsResults" -}}
{{- with .Values.evaluator }}{{ if and .enabled (not .queryUrl) (not .writeUrl) }}true{{ end }}{{ end }}
{{- end }}

{{/* A JSON list of the gRPC addresses at which the evaluators serve the results that they keep. */}}
{{- define "promstage.evaluatorEndpoints" -}}
{{- $addresses := list }}
{{- if include "promstage.evaluatorKeepsResults" . }}
{{- range until (int .Values.evaluator.replicas) }}
{{- $addresses = append $addresses (printf "rule-evaluator-%d.rule-evaluator.%s.svc:10901" . $.Values.namespaces.operator) }}
{{- end }}
{{- end }}
{{- toJson $addresses }}
{{- end }}
