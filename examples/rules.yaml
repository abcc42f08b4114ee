# Alerts when a pod of the PodMonitoring `web` does not answer. These times are short for the demo; 30s and 5m are usual.
apiVersion: monitoring.googleapis.com/v1
kind: Rules
metadata:
  name: web
  namespace: shop
spec:
  groups:
    - name: availability
      interval: 2s
      rules:
        - alert: WebDown
          expr: up{job="web"} == 0
          for: 2s
          annotations:
            summary: "{{ $labels.pod }} does not answer"
