{{- /*
The first replica uses the claim promstage-alertmanager, whatever the number of replicas. A StatefulSet cannot give that
name to one of several claims, so the other replicas have a second one.
*/}}
{{- if .Values.alertmanager.enabled }}
{{- $values := .Values.alertmanager }}
{{- $name := "promstage-alertmanager" }}
{{- $namespace := .Values.namespaces.operator }}
{{- $labels := include "promstage.labels" (list . $name) }}

{{- if eq .Values.collector "google" }}
{{- fail "alertmanager.enabled: collector=google uses Google's own Alertmanager; set alertmanager.enabled=false" }}
{{- end }}
{{- if and $values.templates (not $values.config) }}
{{- fail "alertmanager.templates needs alertmanager.config; in a Secret that you write, add each file of templates as a key" }}
{{- end }}
{{- range $file, $_ := $values.templates }}
{{- if or (eq $file "alertmanager.yaml") (not (regexMatch "^[-_a-zA-Z0-9][-._a-zA-Z0-9]*$" $file)) }}
{{- fail (printf "alertmanager.templates: rename %q to a file name such as slack.tmpl" $file) }}
{{- end }}
{{- end }}
{{- range $values.extraArgs }}
{{- if regexMatch "^--web\\.(listen-address|config\\.file)" . }}
{{- fail (printf "alertmanager.extraArgs: remove %s; Alertmanager's API has no authentication of its own, so only the gateway serves it" .) }}
{{- end }}
{{- if regexMatch "^--cluster\\.(listen-address|advertise-address|tls-config|peer)(=|$)" . }}
{{- fail (printf "alertmanager.extraArgs: remove %s; for a cluster, set alertmanager.replicas" .) }}
{{- end }}
{{- end }}
{{- if contains "auto-gomaxprocs" (join " " $values.extraArgs) }}
{{- fail "alertmanager.extraArgs: remove the feature auto-gomaxprocs; Alertmanager now follows the CPU limit without it" }}
{{- end }}
{{- with regexFind "(alert-names|group-key)-in-metrics" (join " " $values.extraArgs) }}
{{- fail (printf "alertmanager.extraArgs: remove the feature %s; it puts tenants' names into metrics that any pod can read" .) }}
{{- end }}

{{- with $values.config }}
{{- $config := . }}
{{- if and $values.templates (not .templates) }}
{{- $config = set (deepCopy .) "templates" (keys $values.templates | sortAlpha) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: alertmanager
  namespace: {{ $.Values.namespaces.public | quote }}
  labels: {{- include "promstage.labels" (list $ "alertmanager") | nindent 4 }}
data:
  alertmanager.yaml: {{ toYaml $config | b64enc }}
  {{- range $file, $text := $values.templates }}
  {{ quote $file }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
---
# The operator writes Alertmanager's config while this exists. Data or labels here would conflict with the operator's.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
---
# The operator copies the keys that AlertmanagerConfigs name into this.
apiVersion: v1
kind: Secret
metadata:
  name: alertmanager-receivers
  namespace: {{ quote $namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # A replica is ready only after it has found its peers by this name.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: {{ $name }}
  ports:
    - {name: alerts, port: 9095}
    - {name: gossip, port: 9094}

{{- if $values.persistence.enabled }}
---
# With this, the first replica waits for any other pod that still has its claim.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: promstage:alertmanager
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: promstage:alertmanager
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "promstage:alertmanager"}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $namespace }}}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}

{{- range $first, $replicas := list 1 (sub (int $values.replicas) 1) }}
{{- if $replicas }}
{{- $set := eq $first 0 | ternary $name (print $name "-extra") }}
{{- $hasFirstClaim := and (not $first) $values.persistence.enabled }}
{{- $hasOwnClaims := and $first $values.persistence.enabled }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $set }}
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
      promstage/statefulset: {{ $set }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) (dict "promstage/statefulset" $set) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: false
      {{- include "promstage.podSettings" (list $ $values) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: {{ $name }}
      initContainers:
        - name: prepare
          {{- include "promstage.alertmanagerSidecar" (list $ $hasFirstClaim $first) | nindent 10 }}
            {{- if $hasFirstClaim }}
            - --claim={{ $namespace }}/{{ $name }}
            {{- end }}
            - --once
      containers:
        - {{ include "promstage.alertmanagerServer" $ | indent 10 | trim }}
        - {{ include "promstage.alertmanagerChecker" $ | indent 10 | trim }}
        - name: sidecar
          {{- include "promstage.alertmanagerSidecar" (list $ false $first) | nindent 10 }}
          ports:
            - {name: alerts, containerPort: 9095}
            - {name: sidecar, containerPort: 19091}
            - {name: reports, containerPort: 19095}
          {{- include "promstage.healthProbes" (list "/healthz" "sidecar") | nindent 10 }}
          {{- include "promstage.readinessProbe" (list "/readyz" "sidecar") | nindent 10 }}
      volumes:
        - name: source
          projected:
            sources:
              - secret: {name: alertmanager, optional: true}
              - configMap: {name: {{ $name }}, optional: true}
              - secret: {name: alertmanager-receivers, optional: true}
        - name: tls
          secret: {secretName: promstage-tls-alertmanager}
        {{- range list "config" "checker-config" "checker-data" "tls-config" }}
        - name: {{ . }}
          emptyDir: {medium: Memory}
        {{- end }}
        {{- $secrets := include "promstage.alertmanagerSecrets" $ | fromJson }}
        {{- range $index, $path := keys $secrets | sortAlpha }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ get $secrets $path | quote }}, optional: true}
        {{- end }}
        {{- if $hasFirstClaim }}
        {{- include "promstage.accountVolume" $ | nindent 8 }}
        {{- end }}
        {{- if not $hasOwnClaims }}
        {{- include "promstage.dataVolume" (list $name $values.persistence) | nindent 8 }}
        {{- end }}
  {{- if $hasOwnClaims }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "promstage.claimSpec" $values.persistence | nindent 8 }}
  {{- end }}
{{- end }}
{{- end }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
{{- end }}
{{- if $values.persistence.enabled }}
---
{{ include "promstage.claim" (list . $name $values.persistence) }}
{{- end }}
{{- end }}
