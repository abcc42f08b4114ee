{{- /* The kubelets' jobs are a setting in operatorconfig.yaml. A PodMonitoring's name becomes its `job` label. */}}
{{- $labels := include "promstage.labels" (list . "promstage") }}
{{- $interval := .Values.clusterMetrics.interval }}
{{- if or (and .Values.clusterMetrics.enabled .Values.clusterMetrics.promstage) .Values.ownAlerts.enabled }}
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: promstage
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage
  endpoints:
    - {port: metrics, interval: {{ $interval }}}
{{- end }}
{{- if and .Values.clusterMetrics.enabled .Values.clusterMetrics.coreDns }}
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: coredns
  namespace: kube-system
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      k8s-app: kube-dns
  endpoints:
    - {port: 9153, interval: {{ $interval }}}
{{- end }}
