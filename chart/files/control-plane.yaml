# The components of Kubernetes that run as pods of kube-system, by their key in the values' clusterMetrics.
# `flag` is the setting that decides where a component serves its metrics, and `open` is its value for all addresses.
scheduler:
  noun: The scheduler
  job: kube-scheduler
  label: [component, kube-scheduler]
  port: 10259
  needsToken: true
  flag: --bind-address
  open: 0.0.0.0
  isOpenByDefault: true
controllerManager:
  noun: The controller manager
  job: kube-controller-manager
  label: [component, kube-controller-manager]
  port: 10257
  needsToken: true
  flag: --bind-address
  open: 0.0.0.0
  isOpenByDefault: true
etcd:
  noun: etcd
  job: kube-etcd
  label: [component, etcd]
  port: 2381
  flag: --listen-metrics-urls
  open: http://0.0.0.0:2381
kubeProxy:
  noun: kube-proxy
  job: kube-proxy
  label: [k8s-app, kube-proxy]
  port: 10249
  flag: metricsBindAddress
  open: 0.0.0.0:10249
