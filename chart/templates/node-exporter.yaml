{{- if include "promstage.installsNodeExporter" . }}
{{- if not (include "promstage.allowsHostPaths" .) }}
{{- $allow := printf "label the namespace %s with pod-security.kubernetes.io/enforce=privileged" .Values.namespaces.operator }}
{{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- fail (printf "the node exporter needs host paths: %s, or set nodeExporter.enabled=false" $allow) }}
{{- end }}
{{- end }}
{{- $values := .Values.nodeExporter }}
{{- $labels := include "promstage.labels" (list . "promstage-node-exporter") }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: promstage-node-exporter
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage-node-exporter
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      hostNetwork: true
      {{- include "promstage.podSettings" (list . .Values.daemonSet) | nindent 6 }}
      containers:
        - name: node-exporter
          {{- include "promstage.programImage" (list . "node-exporter" $values.image) | nindent 10 }}
          args:
            - --web.listen-address=[$(POD_IP)]:{{ int $values.port }}
            - --path.rootfs=/host
            - --path.procfs=/host/proc
            - --path.sysfs=/host/sys
            - --path.udev.data=/host/run/udev/data
            {{- /* What belongs to pods is left out. It changes often, and would tell one tenant of another's pods. */}}
            {{- $ofPods := "^(veth|cali|lxc|azv|eni|gke).*" }}
            {{- $defaults := dict
              "filesystem.mount-points-exclude" "^/(dev|proc|sys|run/(containerd|k3s|credentials)|var/lib/(docker|containerd|containers|kubelet))/.+|^/(dev|proc|sys)$"
              "netdev.device-exclude" $ofPods
              "netclass.ignored-devices" $ofPods
              "arp.device-exclude" $ofPods
            }}
            {{- range $flag, $value := $defaults }}
            {{- if not (contains (print "--collector." (trimSuffix "-exclude" $flag)) (join " " $values.extraArgs)) }}
            - {{ printf "--collector.%s=%s" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          ports:
            - {name: metrics, containerPort: {{ int $values.port }}}
          {{- include "promstage.readinessProbe" (list "/" "metrics") | nindent 10 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          {{- include "promstage.lockedDown" . | nindent 10 }}
            # The collectors' user owns the spool on the node, which this one must not read.
            runAsUser: 65534
            runAsGroup: 65534
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - {name: host, hostPath: {path: /}}
---
{{ include "promstage.monitorHead" (list . "PodMonitor" "node-exporter" "the node exporter" "nodeExporter.enabled") }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: promstage-node-exporter
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.clusterMetrics.interval }}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {targetLabel: job, replacement: node-exporter}
{{- end }}
