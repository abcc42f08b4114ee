# ../cluster.yaml, for the node image that images.sh builds.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - {role: control-plane, image: &image "localhost/kind-node:e2e"}
  - {role: worker, image: *image}
  - {role: worker, image: *image}
networking: {disableDefaultCNI: true}
featureGates: {KubeletInUserNamespace: true}
kubeadmConfigPatches:
  # kubeadm chooses etcd's flags by its tag, which images.sh also names.
  # On a busy machine the controllers would lose their leases and restart, and one replica needs no election.
  - |
    kind: ClusterConfiguration
    imageRepository: localhost
    dns: {imageTag: e2e}
    etcd: {local: {imageTag: 3.4.16, extraArgs: {unsafe-no-fsync: "true", listen-metrics-urls: "http://0.0.0.0:2381"}}}
    controllerManager: {extraArgs: {leader-elect: "false", bind-address: 0.0.0.0}}
    scheduler: {extraArgs: {leader-elect: "false", bind-address: 0.0.0.0}}
  - |
    kind: KubeProxyConfiguration
    metricsBindAddress: 0.0.0.0:10249
  - |
    kind: InitConfiguration
    patches: {directory: /kind/patches}
  - |
    kind: KubeletConfiguration
    cgroupDriver: cgroupfs
    cgroupRoot: /
