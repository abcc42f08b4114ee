# The cluster's essential alerts. Each keeps or names `namespace`, so a tenant's series raise none for anyone else.
groups:
  - name: nodes
    rules:
      - alert: ClusterNodeNotReady
        expr: |
          max by (namespace, node) (
            kube_node_status_condition{job="kube-state-metrics", condition="Ready", status="true"}
          ) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.node }} is not ready.
          description: "See its conditions: kubectl describe node {{ $labels.node }}"
      - alert: ClusterNodeUnderPressure
        expr: |
          max by (namespace, node, condition) (
            kube_node_status_condition{job="kube-state-metrics", condition=~".+Pressure", status="true"}
          ) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.node }} has {{ $labels.condition }}, and its kubelet may evict pods.
      - alert: ClusterNodeDiskAlmostFull
        expr: |
          min by (namespace, instance, device) (
            node_filesystem_avail_bytes{job="node-exporter"} / node_filesystem_size_bytes{job="node-exporter"} < 0.05
            and node_filesystem_readonly{job="node-exporter"} == 0
          )
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its space left."
      - alert: ClusterNodeMemoryAlmostFull
        expr: |
          min by (namespace, instance) (
            node_memory_MemAvailable_bytes{job="node-exporter"} / node_memory_MemTotal_bytes{job="node-exporter"}
          ) < 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its memory left."
  - name: workloads
    rules:
      - alert: ClusterContainerKeepsCrashing
        expr: |
          max by (namespace, pod, container) (
            max_over_time(kube_pod_container_status_waiting_reason{job="kube-state-metrics", reason="CrashLoopBackOff"}[5m])
          ) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The container {{ $labels.container }} of {{ $labels.namespace }}/{{ $labels.pod }} keeps crashing.
          description: "See why: kubectl -n {{ $labels.namespace }} logs --previous {{ $labels.pod }} -c {{ $labels.container }}"
      - alert: ClusterPodDoesNotStart
        expr: max by (namespace, pod) (kube_pod_status_phase{job="kube-state-metrics", phase="Pending"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The pod {{ $labels.namespace }}/{{ $labels.pod }} has been pending for 15 minutes.
          description: "See its events: kubectl -n {{ $labels.namespace }} describe pod {{ $labels.pod }}"
      - alert: ClusterDeploymentUnavailable
        expr: |
          max by (namespace, deployment) (
            kube_deployment_status_condition{job="kube-state-metrics", condition="Available", status="false"}
          ) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The Deployment {{ $labels.namespace }}/{{ $labels.deployment }} has too few available pods.
      - alert: ClusterStatefulSetUnavailable
        expr: |
          max by (namespace, statefulset) (
            kube_statefulset_status_replicas_ready{job="kube-state-metrics"}
            < kube_statefulset_replicas{job="kube-state-metrics"}
          )
          unless on (namespace, statefulset)
          changes(kube_statefulset_status_replicas_updated{job="kube-state-metrics"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The StatefulSet {{ $labels.namespace }}/{{ $labels.statefulset }} has too few ready pods.
      - alert: ClusterVolumeAlmostFull
        expr: |
          min by (namespace, persistentvolumeclaim) (
            kubelet_volume_stats_available_bytes{job="kubelet"}
            / kubelet_volume_stats_capacity_bytes{job="kubelet"} < 0.05
            and kubelet_volume_stats_used_bytes{job="kubelet"} > 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            The volume of {{ $labels.namespace }}/{{ $labels.persistentvolumeclaim }} has
            {{ $value | humanizePercentage }} of its space left.
  - name: control-plane
    rules:
      - alert: ClusterComponentDown
        expr: |
          max by (job) (
            up{job="apiserver", namespace="default"} or
            up{job=~"kubelet|kube-(scheduler|controller-manager|etcd|proxy|dns|state-metrics)|coredns|node-exporter",
              namespace=~"|kube-system|gmp-system"}
          ) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No instance of {{ $labels.job }} answers its scrapes.
      - alert: ClusterApiServerErrors
        expr: |
          sum(rate(apiserver_request_total{namespace="default", code=~"5.."}[5m]))
          / sum(rate(apiserver_request_total{namespace="default"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The API server fails {{ $value | humanizePercentage }} of its requests.
      - alert: ClusterEtcdHasNoLeader
        expr: max by (instance) (etcd_server_has_leader{namespace="kube-system"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The etcd member {{ $labels.instance }} has no leader, and takes no writes.
