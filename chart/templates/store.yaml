{{- /* The store's one address for writes. With several replicas, these pods also copy each write. */}}
{{- if .Values.store.enabled }}
{{- $values := .Values.store }}
{{- $isReplicated := gt (int $values.replicas) 1 }}
{{- $endpoints := include "promstage.storeEndpoints" . | fromJsonArray }}
{{- $receive := $isReplicated | ternary "http://127.0.0.1:19291" (print "https://" (first $endpoints | replace ":10901" ":19291")) }}
apiVersion: v1
kind: Service
{{ include "promstage.storeMetadata" (list . "promstage-store") }}
spec:
  selector:
    app.kubernetes.io/name: promstage-store
  ports:
    - {name: http, port: 9090, targetPort: http}  # It takes only mutual TLS, but exports know it by this name.
---
apiVersion: apps/v1
kind: Deployment
{{ include "promstage.storeMetadata" (list . "promstage-store") }}
spec:
  replicas: {{ include "promstage.statelessStoreReplicas" . }}
  # Helm removes only the fields that it has set, and a rollback to the strategy Recreate must remove rollingUpdate.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- include "promstage.storePod" (dict "root" . "name" "promstage-store") | nindent 2 }}
      containers:
        - name: proxy
          {{- include "promstage.image" . | nindent 10 }}
          command: [python3, -m, promstage.store.proxy]
          args:
            - --listen=:9090
            - --status-listen=:19091
            - --write-url={{ $receive }}/api/v1/receive
            - --tls=/etc/promstage/tls
            {{- if $isReplicated }}
            - --router-url=http://127.0.0.1:10912
            - --router-listen=:10902
            {{- end }}
          ports:
            - {name: http, containerPort: 9090}
            - {name: metrics, containerPort: 19091}
          {{- include "promstage.healthProbes" (list "/healthz" "metrics") | nindent 10 }}
          {{- include "promstage.storeReadinessProbe" (list "/healthz" "metrics") | nindent 10 }}
          resources: {{- toYaml $values.proxy.resources | nindent 12 }}
          {{- include "promstage.lockedDown" . | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: {{- include "promstage.tlsMount" . | nindent 12 }}
        {{- if $isReplicated }}
        {{- /*
        A replica refuses a whole group of series if one of them conflicts. With hashmod, all three replicas get the
        same groups, so two of them agree on a conflict and the sender gets 409. With ketama, the groups differ: while
        one replica is down, a conflict is answered 503, and the sender retries that request and sends nothing else.
        */}}
        {{- $flags := list
          "--http-address=127.0.0.1:10912"
          "--remote-write.address=127.0.0.1:19291"
          "--grpc-address=127.0.0.1:10901"
          "--receive.capnproto-address=127.0.0.1:19391"
          "--remote-write.client-tls-secure"
          "--remote-write.client-tls-cert=/etc/promstage/tls/tls.crt"
          "--remote-write.client-tls-key=/etc/promstage/tls/tls.key"
          "--remote-write.client-tls-ca=/etc/promstage/tls/ca.crt"
          "--remote-write.client-server-name=promstage-store"
          "--label=promstage_replica=\"$(POD_NAME)\""
          "--receive.default-tenant-id=default"
          (print "--receive.hashrings=" (dict "endpoints" $endpoints | list | toJson))
          "--receive.hashrings-algorithm=hashmod"
          "--receive.replication-factor=3"
          "--receive.forward.async-workers=100"
          "--receive-forward-timeout=20s"
          "--receive-forward-max-backoff=1s"
          (include "promstage.storeRelabelFlag" .)
        }}
        - name: router
          {{- include "promstage.storeThanos" (dict "root" . "command" "receive" "flags" $flags "values" $values.router "port" "router-metrics") | nindent 10 }}
          ports:
            - {name: router-metrics, containerPort: 10902}
          volumeMounts: {{- include "promstage.tlsMount" . | nindent 12 }}
        {{- end }}
      volumes: {{- include "promstage.tlsVolume" "store" | nindent 8 }}
{{- include "promstage.storeDisruptionBudget" (list . "promstage-store") }}
{{- end }}
