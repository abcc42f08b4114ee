{{- $values := .Values.operator }}
{{- $labels := include "promstage.labels" (list . "promstage") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: promstage
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) ($values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: promstage
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: promstage
      containers:
        - name: operator
          {{- include "promstage.image" . | nindent 10 }}
          args:
            - run
            - --collector={{ .Values.collector }}
            - --prometheus-version={{ include "promstage.prometheusVersion" . }}
            - {{ print "--cluster=" .Values.cluster | quote }}
            {{- with .Values.projectId }}
            - {{ print "--project-id=" . | quote }}
            {{- end }}
            {{- with .Values.location }}
            - {{ print "--location=" . | quote }}
            {{- end }}
            - --operator-namespace={{ .Values.namespaces.operator }}
            - --public-namespace={{ .Values.namespaces.public }}
            {{- range $workload, $flag := dict "collector" "collector-memory" "collector-cluster" "cluster-collector-memory" }}
            {{- with (include "promstage.collectorResources" (list $ $workload) | fromYaml | dig "limits" "memory" "") }}
            - --{{ $flag }}={{ . }}
            {{- end }}
            {{- end }}
            - --metrics-addr=:18080
            - --probe-addr=:18081
            {{- if not $values.annotateCollectors }}
            - --no-annotate-collectors
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 18080}
            - {name: probes, containerPort: 18081}
          {{- include "promstage.healthProbes" (list "/healthz" "probes") | nindent 10 }}
          {{- include "promstage.readinessProbe" (list "/readyz" "probes") | nindent 10 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          {{- include "promstage.lockedDown" . | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: promstage
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage
{{- end }}
