# The default StorageClass. ../kind.sh puts provisioner.py into the ConfigMap.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: e2e/local
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: provisioner, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: provisioner}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:persistent-volume-provisioner"}
subjects: [{kind: ServiceAccount, name: provisioner, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: provisioner, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: provisioner}
  template:
    metadata:
      labels: {app: provisioner}
    spec:
      serviceAccountName: provisioner
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      containers:
        - name: provisioner
          image: localhost/python:e2e
          command: [python3, /source/provisioner.py]
          env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          volumeMounts:
            - {name: source, mountPath: /source}
            - {name: volumes, mountPath: /var/volumes}
      volumes:
        - {name: source, configMap: {name: provisioner}}
        - {name: volumes, hostPath: {path: /var/volumes, type: DirectoryOrCreate}}
