{{- /* The one way to the store, the rules and Alertmanager for anyone but promstage's own pods. */}}
{{- if include "promstage.installsGateway" . }}
{{- $values := .Values.gateway | required "the value gateway is missing; do not set it to null, and upgrade with --reset-then-reuse-values" }}
{{- $labels := include "promstage.labels" (list . "promstage-gateway") }}
apiVersion: v1
kind: Service
metadata:
  name: promstage-gateway
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    app.kubernetes.io/name: promstage-gateway
  ports:
    - {name: http, port: 9090, targetPort: http}
    - {name: https, port: 9443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: promstage-gateway
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage-gateway
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: promstage-gateway
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: promstage-gateway
      containers:
        - name: gateway
          {{- include "promstage.image" . | nindent 10 }}
          command: [python3, -m, promstage.gateway]
          args:
            - --listen-http=:9090
            - --listen-https=:9443
            - --listen=:19091
            - --listen-reports=:19095
            - --tls=/etc/promstage/tls
            - --namespace={{ .Values.namespaces.operator }}
            {{- if .Values.tenantRoles.create }}
            - --editor-tokens
            {{- end }}
            {{- if .Values.alertmanager.enabled }}
            - --alertmanager
            {{- end }}
            {{- if .Values.evaluator.enabled }}
            - --evaluator
            {{- end }}
            {{- if .Values.store.enabled }}
            - --query-url=http://127.0.0.1:10902
            - --query-memory={{ dig "limits" "memory" 0 (.Values.store.query.resources | default dict) }}
            - --write-url={{ include "promstage.storeWriteUrl" . }}
            {{- range include "promstage.storeEndpoints" . | fromJsonArray }}
            - --receive={{ . }}
            {{- end }}
            {{- end }}
            - --timeout={{ $values.limits.timeout }}
            - --concurrent-queries={{ int $values.limits.concurrentQueries }}
            - --max-series={{ int $values.limits.series }}
            - --max-points={{ int $values.limits.points }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 9090}
            - {name: https, containerPort: 9443}
            - {name: metrics, containerPort: 19091}
            - {name: reports, containerPort: 19095}
          {{- include "promstage.healthProbes" (list "/healthz" "metrics") | nindent 10 }}
          {{- include "promstage.storeReadinessProbe" (list "/readyz" "metrics") | nindent 10 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          {{- include "promstage.lockedDown" . | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: {{- include "promstage.tlsMount" . | nindent 12 }}
        {{- if .Values.store.enabled }}
        - {{ include "promstage.gatewayQuery" . | indent 10 | trim }}
        {{- end }}
      volumes: {{- include "promstage.tlsVolume" "gateway" | nindent 8 }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: promstage-gateway
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage-gateway
{{- end }}
{{- end }}
