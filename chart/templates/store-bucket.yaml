{{- /* The store gateway, which reads the blocks in object storage, and the compactor, which merges and deletes them. */}}
{{- if and .Values.store.enabled .Values.store.objectStorage.secret }}
{{- $values := .Values.store }}
{{- /* Their web pages are off, because those can mark blocks for deletion. */}}
{{- $common := list "--http-address=127.0.0.1:10912" "--web.disable" "--data-dir=/var/lib/thanos" (include "promstage.bucketFlag" .) }}
{{- $gatewayFlags := concat $common (list "--grpc-address=:10901" "--sync-block-duration=3m") }}
{{- $gatewayFlags = concat $gatewayFlags (include "promstage.thanosServerTlsFlags" "grpc-server" | fromJsonArray) }}
{{- /* The replica label turns on vertical compaction, which merges the replicas' copies and the blocks of late samples. */}}
{{- $compactorFlags := concat $common (list
  "--wait"
  "--deduplication.replica-label=promstage_replica"
  "--downsampling.disable"
  (print "--retention.resolution-raw=" $values.retention.time)
) }}
apiVersion: v1
kind: Service
{{ include "promstage.storeMetadata" (list . "promstage-store-gateway") }}
spec:
  selector:
    app.kubernetes.io/name: promstage-store-gateway
  ports:
    - {name: grpc, port: 10901, targetPort: grpc}
---
apiVersion: apps/v1
kind: Deployment
{{ include "promstage.storeMetadata" (list . "promstage-store-gateway") }}
spec:
  replicas: {{ include "promstage.statelessStoreReplicas" . }}
  {{- include "promstage.storePod" (dict "root" . "name" "promstage-store-gateway") | nindent 2 }}
      containers:
        - name: gateway
          {{- include "promstage.storeThanos" (dict "root" . "command" "store" "flags" $gatewayFlags "values" $values.gateway "port" "metrics") | nindent 10 }}
          ports:
            - {name: grpc, containerPort: 10901}
            - {name: metrics, containerPort: 10902}
          volumeMounts:
            - {name: scratch, mountPath: /var/lib/thanos}
            - {name: bucket, mountPath: /etc/bucket, readOnly: true}
            {{- include "promstage.tlsMount" . | nindent 12 }}
        - {{ include "promstage.storeSidecar" (dict "root" . "flags" (list "--tls=/etc/promstage/tls")) | indent 10 | trim }}
      volumes:
        - {name: scratch, emptyDir: {}}
        {{- include "promstage.tlsVolume" "store" | nindent 8 }}
        {{- include "promstage.bucketVolume" . | nindent 8 }}
{{- include "promstage.storeDisruptionBudget" (list . "promstage-store-gateway") }}
---
# Two compactors would damage the bucket, and a StatefulSet never runs a pod beside its replacement.
apiVersion: apps/v1
kind: StatefulSet
{{ include "promstage.storeMetadata" (list . "promstage-compactor") }}
spec:
  replicas: 1
  serviceName: promstage-compactor
  podManagementPolicy: Parallel
  {{- include "promstage.storePod" (dict "root" . "name" "promstage-compactor") | nindent 2 }}
      containers:
        - name: compactor
          {{- include "promstage.storeThanos" (dict "root" . "command" "compact" "flags" $compactorFlags "values" $values.compactor "port" "metrics") | nindent 10 }}
          ports:
            - {name: metrics, containerPort: 10902}
          volumeMounts:
            - {name: scratch, mountPath: /var/lib/thanos}
            - {name: bucket, mountPath: /etc/bucket, readOnly: true}
        - {{ include "promstage.storeSidecar" (dict "root" .) | indent 10 | trim }}
      volumes:
        - name: scratch
          {{- if $values.persistence.enabled }}
          ephemeral:
            volumeClaimTemplate:
              spec: {{- include "promstage.claimSpec" (set (deepCopy $values.persistence) "size" $values.compactor.volumeSize) | nindent 16 }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- include "promstage.bucketVolume" . | nindent 8 }}
{{- end }}
