# A tenant whose counter is scraped and whose alert waits, and a neighbour whose labeldrop makes its series collide.
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata: {name: counted, namespace: e2e-app}
spec:
  selector:
    matchLabels: {app: hooks}
  endpoints: [{port: 8080, path: /counted, interval: 2s}]
---
apiVersion: monitoring.googleapis.com/v1
kind: Rules
metadata: {name: counted, namespace: e2e-app}
spec:
  groups:
    - name: counted
      interval: 2s
      rules:
        - {alert: Counting, expr: 'changes(app_scrapes_total{job="counted"}[1m]) > 0', for: $hold}
---
apiVersion: v1
kind: Pod
metadata:
  name: parts
  namespace: e2e-neighbour
  labels: {app: parts}
spec:
  terminationGracePeriodSeconds: 1
  # It shares a collector with the tenant.
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, namespaces: [e2e-app], labelSelector: {matchLabels: {app: hooks}}}
  containers:
    - name: server
      image: $image
      imagePullPolicy: IfNotPresent
      command: [python3, /code/app_server.py]
      volumeMounts: [{name: code, mountPath: /code}]
  volumes: [{name: code, configMap: {name: code}}]
---
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata: {name: parts, namespace: e2e-neighbour}
spec:
  selector:
    matchLabels: {app: parts}
  endpoints:
    - port: 8080
      path: /parts
      interval: 2s
      metricRelabeling: [{action: labeldrop, regex: part}]
