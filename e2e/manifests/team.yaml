# All that a user with the role `edit` applies: an application, its monitor, two alerts, and a webhook for them.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: e2e-team}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: server
          image: $image
          imagePullPolicy: IfNotPresent
          command: [python3, /code/app_server.py]
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {tcpSocket: {port: http}, periodSeconds: 1}
          volumeMounts: [{name: code, mountPath: /code}, {name: tmp, mountPath: /tmp}]
      volumes: [{name: code, configMap: {name: code}}, {name: tmp, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: e2e-team
  labels: {app: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web, namespace: e2e-team}
spec:
  selector:
    matchLabels: {app: web}
  endpoints: [{port: http, path: /counted, interval: 5s}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: web, namespace: e2e-team}
spec:
  groups:
    - name: web
      interval: 5s
      rules:
        - {alert: Noisy, expr: app_scrapes_total}
        - {alert: Wanted, expr: app_scrapes_total}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata: {name: web, namespace: e2e-team}
spec:
  route: {receiver: hook, groupBy: [job], groupWait: 1s, groupInterval: 5s, repeatInterval: 30s}
  receivers:
    - name: hook
      webhookConfigs: [{url: "http://web.e2e-team.svc/alerts"}]
