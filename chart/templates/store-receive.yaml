{{- /*
Thanos Receive, which holds the samples. The first replica uses the claim promstage-store, whatever the number of
replicas. A StatefulSet cannot give that name to one of several claims, so the other replicas have a second one.
*/}}
{{- if .Values.store.enabled }}
{{- $values := .Values.store }}
{{- $hasBucket := $values.objectStorage.secret }}
{{- $flags := list
  "--http-address=127.0.0.1:10912"
  "--remote-write.address=:19291"
  "--grpc-address=:10901"
  "--receive.capnproto-address=127.0.0.1:19391"
  "--label=promstage_replica=\"$(POD_NAME)\""
  "--receive.tenant-label-name=promstage_tenant"
  "--receive.default-tenant-id=default"
  (include "promstage.storeRelabelFlag" .)
  "--receive-forward-timeout=20s"
  "--tsdb.path=/var/lib/store"
  (print "--tsdb.retention=" $values.retention.time)
  (print "--tsdb.max-retention-bytes=" $values.retention.size)
  "--tsdb.out-of-order.time-window=2h"
  "--tsdb.too-far-in-future.time-window=10m"
}}
{{- range list "grpc-server" "remote-write.server" }}
{{- $flags = concat $flags (include "promstage.thanosServerTlsFlags" . | fromJsonArray) }}
{{- end }}
{{- if $hasBucket }}
{{- $flags = append $flags (include "promstage.bucketFlag" .) }}
{{- end }}

{{- range $name, $replicas := dict "promstage-receive" 1 "promstage-receive-extra" (sub (int $values.replicas) 1) }}
{{- if $replicas }}
{{- $isExtra := ne $name "promstage-receive" }}
{{- $hasOwnClaims := and $isExtra $values.persistence.enabled }}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "promstage.storeMetadata" (list $ $name) }}
spec:
  replicas: {{ $replicas }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  {{- if $isExtra }}
  # The routers and Query need some seconds to connect to a replaced pod, before the next one may stop.
  minReadySeconds: 20
  {{- end }}
  {{- include "promstage.storePod" (dict "root" $ "name" "promstage-receive" "selector" (dict "promstage/statefulset" $name)) | nindent 2 }}
      terminationGracePeriodSeconds: 600
      # This waits for the volume's lock, since two pods on one node can mount the same claim.
      initContainers:
        - name: prepare-volume
          {{- include "promstage.image" $ | nindent 10 }}
          command: [python3, -m, promstage.store.volume]
          args:
            - --path=/var/lib/store/default
            {{- if $hasBucket }}
            - --upload
            {{- end }}
          resources: {{- toYaml $values.proxy.resources | nindent 12 }}
          {{- include "promstage.lockedDown" $ | nindent 10 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: data, mountPath: /var/lib/store/default}
      containers:
        - name: receive
          {{- include "promstage.storeThanos" (dict "root" $ "command" "receive" "flags" $flags "values" $values "port" "metrics") | nindent 10 }}
          ports:
            - {name: grpc, containerPort: 10901}
            - {name: metrics, containerPort: 10902}
            - {name: write, containerPort: 19291}
          {{- if $isExtra }}
          # An upgrade stops a pod of both StatefulSets at once. This one goes on working until the first replica is back
          # and connected, for a few minutes at most. After an uninstall, the first replica's name is a bad address.
          lifecycle:
            preStop:
              exec:
                command:
                  - sh
                  - -c
                  - |
                    sleep 2
                    waits=0
                    until answer=$(wget -q -T 1 -O /dev/null http://promstage-receive-0.{{ $.Values.namespaces.operator }}.svc:10902/-/ready 2>&1); do
                      [ $? -lt 126 ] || exit 0  # The image has no working wget.
                      case $answer in *"bad address"*) exit 0 ;; esac
                      waits=$((waits + 1))
                      [ $waits -lt 150 ] || exit 0
                      sleep 1
                    done
                    sleep $((waits > 20 ? 20 : waits))
          {{- end }}
          volumeMounts:
            # The volume is the folder of Thanos's one tenant, so it has Prometheus's layout.
            # The folder above it is read-only, so no request can create another tenant.
            - {name: data, mountPath: /var/lib/store/default}
            {{- include "promstage.tlsMount" $ | nindent 12 }}
            {{- if $hasBucket }}
            - {name: bucket, mountPath: /etc/bucket, readOnly: true}
            {{- end }}
        {{- $restart := list "--tls=/etc/promstage/tls" "--pod=$(POD_NAME)" (print "--first-replica=" (ternary 1 0 $isExtra)) }}
        - {{ include "promstage.storeSidecar" (dict "root" $ "flags" $restart) | indent 10 | trim }}
      volumes:
        {{- include "promstage.tlsVolume" "store" | nindent 8 }}
        {{- if not $hasOwnClaims }}
        {{- include "promstage.dataVolume" (list "promstage-store" $values.persistence) | nindent 8 }}
        {{- end }}
        {{- if $hasBucket }}
        {{- include "promstage.bucketVolume" $ | nindent 8 }}
        {{- end }}
  {{- if $hasOwnClaims }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "promstage.claimSpec" $values.persistence | nindent 8 }}
  {{- end }}
{{- end }}
{{- end }}

{{- /* Thanos is slow to look a name up again, so each pod has a cluster IP, which outlives the pod. */}}
{{- range include "promstage.receivePods" . | fromJsonArray }}
---
apiVersion: v1
kind: Service
{{ include "promstage.storeMetadata" (list $ .) }}
spec:
  selector:
    statefulset.kubernetes.io/pod-name: {{ . }}
  ports:
    - {name: grpc, port: 10901, targetPort: grpc}
    - {name: metrics, port: 10902, targetPort: metrics}
    - {name: write, port: 19291, targetPort: write}
{{- end }}
{{- include "promstage.storeDisruptionBudget" (list . "promstage-receive") }}
{{- if $values.persistence.enabled }}
---
{{ include "promstage.claim" (list . "promstage-store" $values.persistence) }}
{{- end }}
{{- end }}
