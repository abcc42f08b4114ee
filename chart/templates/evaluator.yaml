{{- /*
A tenant can make a collector call any URL, and neither vmalert nor Alertmanager can switch its reload API off.
So both run in this one pod and listen on loopback, and only the sidecar's read-only port can be reached.
*/}}
{{- if .Values.evaluator.enabled }}
{{- $values := .Values.evaluator }}
{{- $alertmanager := .Values.alertmanager.enabled }}
{{- $labels := include "promstage.labels" (list . "rule-evaluator") }}
{{- if eq .Values.collector "google" }}
{{- fail "evaluator.enabled: collector=google uses Google's own rule evaluator; set evaluator.enabled=false" }}
{{- end }}
{{- if not (or .Values.store.enabled (and $values.queryUrl $values.writeUrl)) }}
{{- fail "the evaluator needs a store: set evaluator.queryUrl and evaluator.writeUrl, or store.enabled=true" }}
{{- end }}
{{- range $values.extraArgs }}
{{- if regexMatch "^--?(httpListenAddr|notifier\\.(url|config))" . }}
{{- fail (printf "evaluator.extraArgs: remove %s; vmalert stays on loopback, and sends to operatorConfig.rules.alerting" .) }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rule-evaluator
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  # Two evaluators would write every result twice.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: rule-evaluator
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      initContainers:
        - name: first-config
          {{- include "promstage.evaluatorSidecar" . | nindent 10 }}
            - --once
      containers:
        - {{ include "promstage.vmalert" . | indent 10 | trim }}
        {{- if $alertmanager }}
        - {{ include "promstage.alertmanager" . | indent 10 | trim }}
        {{- end }}
        - name: sidecar
          {{- include "promstage.evaluatorSidecar" . | nindent 10 }}
          ports:
            - {name: sidecar, containerPort: 19091}
          {{- include "promstage.healthProbes" (list "/healthz" "sidecar") | nindent 10 }}
          {{- include "promstage.readinessProbe" (list "/readyz" "sidecar") | nindent 10 }}
      volumes:
        # The operator creates these objects only once there is a rule.
        - name: outputs
          projected:
            sources:
              - configMap: {name: rules-generated, optional: true}
              - configMap: {name: rule-evaluator, optional: true}
              - secret: {name: rules, optional: true}
        - name: config
          emptyDir: {}
        {{- if $alertmanager }}
        - name: alertmanager-source
          secret: {secretName: alertmanager, optional: true}
        - name: alertmanager-config
          emptyDir: {medium: Memory}
        {{- include "promstage.dataVolume" (list "promstage-alertmanager" .Values.alertmanager.persistence) | nindent 8 }}
        {{- end }}
        {{- range $index, $name := $values.secrets }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
{{- end }}
