# The node image is the one published with the version of kind that kind.sh pins.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    image: &image kindest/node:v1.34.0@sha256:7416a61b42b1662ca6ca89f02028ac133a309a2a30ba309614e8ec94d976dc5a
  - {role: worker, image: *image}
  - {role: worker, image: *image}
# By default, these components serve their metrics on loopback, where no collector reaches them.
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    etcd: {local: {extraArgs: {listen-metrics-urls: "http://0.0.0.0:2381"}}}
    controllerManager: {extraArgs: {bind-address: 0.0.0.0}}
    scheduler: {extraArgs: {bind-address: 0.0.0.0}}
  - |
    kind: KubeProxyConfiguration
    metricsBindAddress: 0.0.0.0:10249
