# No single pod to lose. It needs three nodes with volumes:
#
#   helm install promstage ./chart --wait -f chart/values-complete.yaml -f chart/values-ha.yaml --set cluster=NAME

store:
  replicas: 3

evaluator:
  replicas: 2

alertmanager:
  replicas: 3
