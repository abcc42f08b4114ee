# A pod whose two containers name a port alike, behind two Services that its monitor does not tell apart.
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: e2e-twins
  labels: {app: web}
spec:
  terminationGracePeriodSeconds: 120
  containers:
    - &first
      name: first
      image: $image
      imagePullPolicy: IfNotPresent
      command: [python3, -c, "import time; time.sleep(600)"]  # As process 1 it ignores SIGTERM.
      ports: [{name: http, containerPort: 8080}]
    - {<<: *first, name: second, ports: [{name: http, containerPort: 8081}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: e2e-twins, labels: {app: web}}
spec:
  selector: {app: web}
  ports: [{name: web, port: 80, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata: {name: web-headless, namespace: e2e-twins, labels: {app: web}}
spec:
  clusterIP: None
  selector: {app: web}
  ports: [{name: web, port: 80, targetPort: http}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web, namespace: e2e-twins}
spec:
  selector: {matchLabels: {app: web}}
  jobLabel: app
  endpoints:
    - port: web
      relabelings: [{action: labeldrop, regex: service}]
