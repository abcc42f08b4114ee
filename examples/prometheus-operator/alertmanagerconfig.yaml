# Sends the alerts of the namespace shop to a Service of its own. It needs the chart's Alertmanager.
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  name: team
  namespace: shop
spec:
  route:
    receiver: chat
    groupBy: [alertname]
  receivers:
    - name: chat
      webhookConfigs:
        - url: http://chat-bridge.shop.svc:8080/alerts
