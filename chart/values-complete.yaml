# Everything from scraping to alerts, in one install:
#
#   helm install promstage ./chart --wait -f chart/values-complete.yaml --set cluster=NAME

prometheus:
  version: 3

store:
  enabled: true

clusterCollector:
  enabled: true

clusterMetrics:
  enabled: true
  # The kubelets of kind and kubeadm are self-signed. Set this to false if the cluster's CA signs yours.
  kubeletInsecureSkipVerify: true

# Switch these two off if the cluster has its own.
nodeExporter:
  enabled: auto
kubeStateMetrics:
  enabled: true

prometheusOperatorCrds:
  create: true

operatorConfig:
  sources:
    prometheusOperator:
      enabled: true

evaluator:
  enabled: true

# It discards alerts until you give it a receiver: see docs/alertmanager.md.
alertmanager:
  enabled: true

ownAlerts:
  enabled: true

clusterAlerts:
  enabled: true

# Set grafana.namespace to Grafana's.
grafana:
  enabled: true
