{{/* The containers of Alertmanager's pod. */}}

{{/* Takes a list: the root context and a flag's name. Gives the flag's value in alertmanager.extraArgs, if any. */}}
{{- define "promstage.alertmanagerExtraArg" -}}
{{- $flag := printf "--%s[= ]" (last .) -}}
{{- join " " (first .).Values.alertmanager.extraArgs | regexFind (print $flag "\\S*") | trimPrefix (print "--" (last .)) | trimAll "= " }}
{{- end }}

{{/*
The Secrets that a config may name files of. Takes the root context, and gives a JSON object from each mount path to
its Secret.
*/}}
{{- define "promstage.alertmanagerSecrets" -}}
{{- $secrets := dict }}
{{- range .Values.alertmanager.secrets }}{{ $_ := set $secrets (print "/etc/alertmanager/secrets/" .) . }}{{ end }}
{{- range .Values.evaluator.secrets }}{{ $_ := set $secrets (print "/etc/evaluator/" .) . }}{{ end }}
{{- toJson $secrets }}
{{- end }}

{{/* Takes a list: the root context, the volume that is the folder of the config, and whether it only reads. */}}
{{- define "promstage.alertmanagerConfigMounts" -}}
- {name: {{ index . 1 }}, mountPath: /etc/alertmanager/config, readOnly: {{ index . 2 }}}
- {name: tls-config, mountPath: /var/run/tls, readOnly: {{ index . 2 }}}
{{ include "promstage.tlsMount" . }}
{{- $secrets := include "promstage.alertmanagerSecrets" (first .) | fromJson }}
{{- range $index, $path := keys $secrets | sortAlpha }}
- {name: secret-{{ $index }}, mountPath: {{ quote $path }}, readOnly: true}
{{- end }}
{{- end }}

{{/* What Alertmanager and the checker share, so that both judge a config alike. The arguments come last. */}}
{{- define "promstage.alertmanagerProgram" -}}
{{- $features := include "promstage.alertmanagerExtraArg" (list . "enable-feature") | splitList "," -}}
{{ include "promstage.programImage" (list . "alertmanager" .Values.alertmanager.image) }}
{{ include "promstage.lockedDown" . }}
args:
  - --config.file=/etc/alertmanager/config/alertmanager.yaml
  - --storage.path=/var/lib/alertmanager
  - --web.route-prefix=/
  - --web.config.file=/var/run/tls/web.yaml
  - --log.format=json
  - --enable-feature={{ append $features "receiver-name-in-metrics" | compact | uniq | join "," }}
{{- end }}

{{- define "promstage.alertmanagerServer" -}}
{{- $values := .Values.alertmanager -}}
name: alertmanager
{{ include "promstage.alertmanagerProgram" . }}
  - --web.listen-address=127.0.0.1:9093
  {{- /* A single replica gossips too, so that replicas which are added later get its silences. */}}
  - --cluster.listen-address=[$(POD_IP)]:9094
  - --cluster.peer=promstage-alertmanager.{{ .Values.namespaces.operator }}.svc:9094
  - --cluster.tls-config=/var/run/tls/gossip.yaml
  {{- /*
  A crash loses the silences since the last snapshot, which Alertmanager would write only every 15 minutes.
  Gossip over TLS stalls while it dials a dead peer, and the full exchange of state covers for that.
  A dead peer's address may soon belong to another pod, so it is not tried for long.
  */}}
  {{- $defaults := dict "data.maintenance-interval" "10s" "cluster.pushpull-interval" "5s" "cluster.reconnect-timeout" "5m" }}
  {{- $url := print (include "promstage.gatewayExternalUrl" .) "/alertmanager" }}
  {{- $_ := set $defaults "web.external-url" ((.Values.operatorConfig.managedAlertmanager).externalURL | default $url) }}
  {{- range $flag, $value := $defaults }}
  {{- if not (include "promstage.alertmanagerExtraArg" (list $ $flag)) }}
  - {{ printf "--%s=%s" $flag $value | quote }}
  {{- end }}
  {{- end }}
  {{- $previous := "" }}
  {{- range $values.extraArgs }}
  {{- if not (or (hasPrefix "--enable-feature" .) (eq $previous "--enable-feature")) }}
  - {{ quote . }}
  {{- end }}
  {{- $previous = . }}
  {{- end }}
env:
  - name: POD_IP
    valueFrom:
      fieldRef: {fieldPath: status.podIP}
ports:
  - {name: gossip, containerPort: 9094}
{{ include "promstage.healthProbes" (list "/healthz/alertmanager" 19091) }}
resources: {{- toYaml $values.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts: {{- include "promstage.alertmanagerConfigMounts" (list . "config" true) | nindent 2 }}
  - {name: data, mountPath: /var/lib/alertmanager}
{{- end }}

{{/* A second Alertmanager, which gets no alerts. The sidecar has it load each config first. */}}
{{- define "promstage.alertmanagerChecker" -}}
name: checker
{{ include "promstage.alertmanagerProgram" . }}
  - --web.listen-address=127.0.0.1:9096
  - --cluster.listen-address=
  - --log.level=error
resources: {{- toYaml .Values.alertmanager.sidecarResources | nindent 2 }}
volumeMounts: {{- include "promstage.alertmanagerConfigMounts" (list . "checker-config" true) | nindent 2 }}
  - {name: checker-data, mountPath: /var/lib/alertmanager}
{{- end }}

{{/*
Takes a list: the root context, whether it gets the API token, and the number of its StatefulSet's first replica.
The arguments come last, so that the init container can append its own. It sees the checker's files at the checker's
paths.
*/}}
{{- define "promstage.alertmanagerSidecar" -}}
{{- $root := first . -}}
{{ include "promstage.image" $root }}
env:
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
resources: {{- toYaml $root.Values.alertmanager.sidecarResources | nindent 2 }}
{{ include "promstage.lockedDown" $root }}
volumeMounts: {{- include "promstage.alertmanagerConfigMounts" (list $root "checker-config" false) | nindent 2 }}
  - {name: source, mountPath: /etc/promstage/source, readOnly: true}
  - {name: config, mountPath: /var/run/alertmanager}
  - {name: data, mountPath: /var/lib/alertmanager, readOnly: true}
  {{- if index . 1 }}
  - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  {{- end }}
command: [promstage-sidecar]
args:
  - --collector=alertmanager
  - --pod=$(POD_NAME)
  - --first-replica={{ last . }}
  - --peers=promstage-alertmanager.{{ $root.Values.namespaces.operator }}.svc:19091
  - --source=/etc/promstage/source
  - --output=/var/run/alertmanager
  - --checker-output=/etc/alertmanager/config
  - --tls-output=/var/run/tls
  - --data=/var/lib/alertmanager
  - --tls=/etc/promstage/tls
  - --memory={{ dig "limits" "memory" 0 ($root.Values.alertmanager.resources | default dict) }}
{{- end }}
