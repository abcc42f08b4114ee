{{- if .Values.evaluator.enabled }}
{{- $values := .Values.evaluator }}
{{- $labels := include "promstage.labels" (list . "rule-evaluator") }}
{{- $pods := include "promstage.evaluatorPods" . | int }}
{{- $hasVolume := include "promstage.evaluatorHasVolume" . }}
apiVersion: v1
kind: Service
metadata:
  name: rule-evaluator
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: rule-evaluator
  ports:
    - {name: grpc, port: 10901}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rule-evaluator
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $pods }}
  serviceName: rule-evaluator
  podManagementPolicy: Parallel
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
      serviceAccountName: promstage-evaluator
      automountServiceAccountToken: false
      {{- include "promstage.podSettings" (list . $values) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: rule-evaluator
      initContainers:
        - {{ include "promstage.evaluatorSidecar" . | indent 10 | trim }}
      containers:
        - {{ include "promstage.thanosRule" . | indent 10 | trim }}
        {{- if not $values.queryUrl }}
        - {{ include "promstage.evaluatorQuery" . | indent 10 | trim }}
        {{- end }}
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
        {{- include "promstage.tlsVolume" "evaluator" | nindent 8 }}
        {{- include "promstage.accountVolume" . | nindent 8 }}
        {{- if not $hasVolume }}
        - name: data
          emptyDir: {}
        {{- end }}
        {{- if and (include "promstage.evaluatorKeepsResults" .) .Values.store.objectStorage.secret }}
        {{- include "promstage.bucketVolume" . | nindent 8 }}
        {{- end }}
        {{- range $index, $name := $values.secrets }}
        - name: secret-{{ $index }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
  {{- if $hasVolume }}
  # This template cannot change, so the chart makes the claims itself, with the size and the class of the values.
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
{{- $persistence := dict "size" $values.persistence.size "storageClass" ($values.persistence.storageClass | default .Values.store.persistence.storageClass) }}
{{- range until $pods }}
---
{{ include "promstage.claim" (list $ (printf "data-rule-evaluator-%d" .) $persistence) }}
{{- end }}
  {{- end }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rule-evaluator
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: rule-evaluator
{{- end }}
{{- end }}
