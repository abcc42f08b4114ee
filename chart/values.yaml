# The `cluster`, `project_id` and `location` labels of every series. `cluster` is required,
# and `projectId` too when the collector is `google`.
cluster: ""
projectId: ""
location: ""

# prometheus, otel or google. With google, the chart installs no DaemonSet, and the operator configures Google's.
collector: prometheus

# The chart creates these namespaces when they are missing, and never deletes them.
namespaces:
  operator: gmp-system
  public: gmp-public

# The image of the operator and of the sidecar.
image:
  repository: docker.io/library/promstage
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The OperatorConfig `config`. Every key but `create` is copied into it.
operatorConfig:
  create: true
  collection: {}
  exports: []
  sources: {}
  features:
    targetStatus: {enabled: true}
  rules: {}
  managedAlertmanager: {}

# Permissive CRDs for ServiceMonitor, PodMonitor, Probe, ScrapeConfig and PrometheusRule.
# The chart does not change a CRD that the cluster already has, and never deletes one.
prometheusOperatorCrds:
  create: false

# The cluster's own metrics, with the labels that kubernetes-mixin's dashboards and rules expect.
clusterMetrics:
  enabled: false
  interval: 30s
  kubelet: true  # with cAdvisor and the probes
  kubeletInsecureSkipVerify: false  # true for self-signed kubelets, as on kind and kubeadm
  apiServer: true  # needs clusterCollector and operatorConfig.sources.prometheusOperator
  coreDns: true
  promstage: true
  # For each of the rest, `auto` asks the cluster whether it has the component, and whether a pod can reach it.
  kubeDns: auto  # it takes the place of CoreDNS
  scheduler: auto  # this and the next three need operatorConfig.sources.prometheusOperator
  controllerManager: auto
  etcd: auto
  kubeProxy: auto

# Prometheus's node exporter on every node. It needs operatorConfig.sources.prometheusOperator.
nodeExporter:
  enabled: false  # `auto` installs it, unless the namespace's Pod Security level or OpenShift forbids host paths
  port: 19100  # of the node itself
  image:
    repository: quay.io/prometheus/node-exporter
    tag: ""  # node-exporter of files/versions.yaml
    pullPolicy: IfNotPresent
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 24Mi}
    limits: {memory: 256Mi}
  # It runs on the nodes that daemonSet's nodeSelector, tolerations and affinity choose.

# kube-state-metrics, for the state of Kubernetes's objects. It needs operatorConfig.sources.prometheusOperator.
kubeStateMetrics:
  enabled: false
  image:
    repository: registry.k8s.io/kube-state-metrics/kube-state-metrics
    tag: ""  # kube-state-metrics of files/versions.yaml
    pullPolicy: IfNotPresent
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 2Gi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# The alerts of files/cluster-alerts.yaml, for nodes, workloads and the control plane, as a ClusterRules object.
clusterAlerts:
  enabled: false

# A data source and a dashboard, labelled for the sidecar of Grafana's chart. The chart does not install Grafana.
grafana:
  enabled: false
  namespace: ""  # Grafana's, by default the operator's. Whoever may read its Secrets may read all metrics.

# The alerts of docs/signals/alerts.yaml as a ClusterRules object, and the scrape of the operator that they need.
ownAlerts:
  enabled: false

# The Secrets that the operator may read, besides its own output.
secretAccess:
  publicNamespace: true
  named: []  # - {namespace: shop, name: metrics-token}

# Lets users with Kubernetes's roles view, edit and admin read or write the monitors and rules of their namespaces.
tenantRoles:
  create: true
  # Also grants ServiceMonitors and prometheus-operator's other kinds, with which a tenant could make a
  # prometheus-operator scrape other namespaces. `auto` grants them with prometheusOperatorCrds.create, unless one runs.
  prometheusOperator: auto

# Limits which pods may connect to promstage's pods. Mutual TLS protects the same ports where no plugin enforces this.
networkPolicy:
  enabled: true

statusReaders: [system:authenticated]  # Groups that may read the Lease, to tell whether an operator runs.

operator:
  replicas: 2
  annotateCollectors: true
  extraArgs: []
  env: []
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 1Gi}
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# The collectors' pods.
daemonSet:
  create: true
  maxUnavailable: 10%
  ownJobsOnly: true  # each node loads only the jobs that may have a target on it
  terminationGracePeriodSeconds: 60  # the time that a stopping collector has to send its last samples
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations:
    - operator: Exists
  # EKS Fargate nodes run no DaemonSet pods, so a collector meant for one would stay Pending.
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}

# One more collector, for the targets that are on no node: the API server, Probes and ScrapeConfigs.
# It has the image, extraArgs and env of the nodes' collectors.
clusterCollector:
  enabled: false
  replicas: 1  # they divide the jobs among them
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 2Gi}
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# Each collector's pod keeps here the samples that a store has yet to take. See docs/exports.md.
spool:
  size: 1Gi  # past this it drops the oldest
  # A folder on the nodes, in which the spool outlives its pod. With "", the spool is an emptyDir, and the pods meet the
  # restricted Pod Security Standard. `auto` is /var/lib/promstage, but "" on OpenShift, and in a namespace whose label
  # enforces the level baseline or restricted.
  hostPath: auto

prometheus:
  # The major version, 2 or 3, which decides the image, the flags and the config. When this is empty, the version is
  # that of image.tag, and 3 if no tag is set. Version 3 writes le="1" as le="1.0", and likewise quantile.
  version: ""
  image:
    repository: docker.io/prom/prometheus
    tag: ""  # prometheus2 or prometheus3 of files/versions.yaml
    pullPolicy: IfNotPresent
  extraArgs: []
  env: []  # the sidecar gets these too, as it sends the samples
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 2Gi}  # the limits for tenants follow from it

otel:
  image:
    repository: docker.io/otel/opentelemetry-collector-contrib
    tag: ""  # otelcol of files/versions.yaml
    pullPolicy: IfNotPresent
  extraArgs: []
  env: []
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 2Gi}  # required: the Collector's memory limiter takes a percentage of it

# Thanos, which receives the collectors' samples and answers queries. See docs/store.md.
store:
  enabled: false
  replicas: 1  # of Thanos Receive: 1, or 3 and more, which keep three copies of each sample
  image:
    repository: quay.io/thanos/thanos
    tag: ""  # thanos of files/versions.yaml
    pullPolicy: IfNotPresent
  retention:
    time: 15d  # on the volumes and in object storage
    size: 16GB  # on each volume; keep it at about 80% of the volume
  persistence:
    enabled: true  # when false, the samples last as long as the pod
    size: 20Gi
    storageClass: ""
  # With a Secret here, Receive uploads its blocks, and the chart adds the store gateway and the compactor.
  objectStorage:
    secret: ""  # a Secret of the operator's namespace with a Thanos bucket config
    key: objstore.yml
  extraArgs: []  # of thanos receive
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 4Gi}
  query:  # a container of the gateway's pods
    extraArgs: []
    resources:
      requests: {cpu: 20m, memory: 128Mi}
      limits: {memory: 4Gi}
  proxy:
    resources:
      requests: {cpu: 20m, memory: 48Mi}
      limits: {memory: 256Mi}
  router:  # only with several replicas
    extraArgs: []
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      limits: {memory: 1Gi}
  gateway:
    extraArgs: []
    resources:
      requests: {cpu: 20m, memory: 256Mi}
      limits: {memory: 2Gi}
  compactor:
    volumeSize: 50Gi  # for the blocks that it merges, which hold up to 14 days, and for the result
    extraArgs: []
    resources:
      requests: {cpu: 20m, memory: 256Mi}
      limits: {memory: 2Gi}
  sidecarResources:  # of the container that serves Thanos's probes and metrics
    requests: {cpu: 5m, memory: 40Mi}
    limits: {memory: 96Mi}
  # The rest applies to all of the store's pods.
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# Thanos Rule, which evaluates the rules. With collector=google, Google's evaluator does that. See docs/rules.md.
evaluator:
  enabled: false
  shards: 1  # they divide the namespaces among them
  replicas: 1  # of each shard; each one evaluates every rule of its shard
  queryOffset: 15s  # rules read the samples of this long ago, which have had time to reach the store
  # For a store of your own. With neither URL, the evaluator uses the built-in store.
  queryUrl: ""  # the URL without /api/v1/query
  writeUrl: ""  # the whole URL for remote write
  tenant: ""  # sent to both as the header X-Scope-OrgID
  credentials: {}  # for both: bearerTokenFile, or username and passwordFile; caFile; certFile and keyFile
  secrets: []  # Secrets of the operator's namespace, mounted in /etc/evaluator/NAME, also for Alertmanager
  resultsLimit: 10000  # a rule with more results fails; 0 means no limit
  limits:
    timeout: 30s  # for one rule's query
    series: 500000  # that one query may select in the built-in store
    samples: 100000000  # that one query may read there
    namespaceShare: 0.5  # seconds of query time for each second, for the rules of one tenant
    namespaceSeries: 50000  # series that the rules of one tenant may make in three hours
  # With the built-in store, each evaluator keeps the recorded series. It has a volume if the store has one.
  persistence:
    size: 10Gi
    storageClass: ""  # the store's
  image:
    repository: quay.io/thanos/thanos
    tag: ""  # thanos of files/versions.yaml
    pullPolicy: IfNotPresent
  extraArgs: []  # of thanos rule
  env: []
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 2Gi}
  queryResources:  # of the evaluator's own Thanos Query
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 2Gi}
  sidecarResources:
    requests: {cpu: 10m, memory: 96Mi}
    limits: {memory: 1Gi}
  serviceAccountAnnotations: {}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# Alertmanager, which gets the alerts of every evaluator. See docs/alertmanager.md.
alertmanager:
  enabled: false
  replicas: 1  # several form a cluster, which shares silences and sends each notification once
  config: {}  # becomes the Secret `alertmanager` in the public namespace; leave it empty to write that yourself
  templates: {}  # notification templates by file name, such as slack.tmpl; they go into the same Secret
  secrets: []  # Secrets of the operator's namespace, mounted in /etc/alertmanager/secrets/NAME
  image:
    repository: quay.io/prometheus/alertmanager
    tag: ""  # alertmanager of files/versions.yaml
    pullPolicy: IfNotPresent
  persistence:
    enabled: true  # when false, silences last as long as the pods
    size: 1Gi
    storageClass: ""
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 2Gi}  # the alerts of one namespace may take a quarter
  sidecarResources:
    requests: {cpu: 5m, memory: 48Mi}
    limits: {memory: 256Mi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

# The gateway, through which people and programs query, and see and silence alerts. It is installed with the store or
# with Alertmanager. See docs/gateway.md.
gateway:
  replicas: 2
  # Where people reach it, which begins the links in alerts. By default https://HOST of the Ingress, and without one
  # http://localhost:9090, for `kubectl port-forward`.
  externalUrl: ""
  ingress:
    host: ""  # with a host, the chart makes an Ingress
    className: ""
    tlsSecret: ""  # a Secret of the operator's namespace with the host's certificate
    annotations: {}
  limits:  # for each namespace, on each replica
    timeout: 1m
    concurrentQueries: 4  # up to 100 more wait their turn
    series: 100000  # that one query may select
    points: 20000000  # that one query may make: its series times its steps
  extraArgs: []
  resources:
    requests: {cpu: 20m, memory: 96Mi}
    limits: {memory: 512Mi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}

sidecar:
  resources:
    requests: {cpu: 10m, memory: 48Mi}
    limits: {memory: 128Mi}

# Every pod gets this. The sidecar signals the collector, so the two must run as one user.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
