# What a platform team brings from prometheus-operator: monitors for Kubernetes's components, and rules over them.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: api, namespace: e2e-platform}
spec:
  namespaceSelector: {matchNames: [default]}
  selector: {matchLabels: {component: apiserver}}
  jobLabel: component
  endpoints:
    - &secured
      port: https
      scheme: https
      interval: 10s
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {insecureSkipVerify: true}
      metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: .+_bucket}]
    - {<<: *secured, path: /metrics/slis}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: nodes, namespace: e2e-platform}
spec:
  namespaceSelector: {matchNames: [kube-system]}
  selector: {matchLabels: {k8s-app: kubelet}}
  scrapeClass: own-token
  endpoints:
    - &kubelet
      port: https-metrics
      scheme: https
      interval: 10s
      honorLabels: true
      relabelings: [{sourceLabels: [__metrics_path__], targetLabel: metrics_path}]
    - {<<: *kubelet, path: /metrics/cadvisor}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: dns, namespace: e2e-platform}
spec:
  namespaceSelector: {matchNames: [kube-system]}
  selector: {matchLabels: {k8s-app: kube-dns}}
  endpoints: [{port: metrics, interval: 10s}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: platform, namespace: e2e-platform}
spec:
  groups:
    - name: platform
      interval: 5s
      rules:
        - record: platform:memory_of_namespace:bytes
          expr: |
            sum by (namespace, node) (
              max by (namespace, pod) (container_memory_working_set_bytes{service="kubelet", pod!=""})
              * on (namespace, pod) group_left (node) kube_pod_info{job="kube-state-metrics"}
            )
        - record: platform:cpus_of_node:count
          expr: |
            count by (node) (
              node_cpu_seconds_total{job="node-exporter", mode="idle"} * on (namespace, pod) group_left (node) kube_pod_info
            )
        - alert: PlatformComponentMissing
          expr: |
            absent(up{job="apiserver"} == 1) or absent(up{job="kubelet"} == 1) or absent(up{job="kube-scheduler"} == 1)
            or absent(up{job="kube-controller-manager"} == 1) or absent(up{job="kube-proxy"} == 1)
