{{/* The spool of a collector's pod. */}}

{{- define "promstage.spoolFolder" }}/var/lib/spool{{ end }}

{{/* The folder on the nodes, or nothing. After `helm upgrade --reuse-values` the values may have no `spool`. */}}
{{- define "promstage.spoolHostPath" -}}
{{- $path := dig "hostPath" "auto" (.Values.spool | default dict) -}}
{{- if ne $path "auto" -}}
{{- $path -}}
{{- else if and (include "promstage.allowsHostPaths" .) (.Values.podSecurityContext).runAsUser -}}
/var/lib/promstage
{{- end -}}
{{- end }}

{{/* Takes a list: the root context and the workload's name. */}}
{{- define "promstage.spoolVolume" -}}
{{- $root := first . -}}
- name: spool
  {{- with include "promstage.spoolHostPath" $root }}
  hostPath:
    path: {{ printf "%s/%s/%s" (trimSuffix "/" .) $root.Values.namespaces.operator (last $) | quote }}
    type: DirectoryOrCreate
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}

{{/* The kubelet makes a host path as root, and applies no fsGroup to it. */}}
{{- define "promstage.spoolOwner" -}}
{{- if include "promstage.spoolHostPath" . -}}
{{- $user := (.Values.podSecurityContext).runAsUser | required "spool.hostPath needs podSecurityContext.runAsUser; set that, or set spool.hostPath to an empty text" -}}
- name: spool-owner
  {{- include "promstage.image" . | nindent 2 }}
  command: [python3, -c]
  args: ["import os; path = '{{ include "promstage.spoolFolder" . }}'; os.chown(path, 0, 0); os.chmod(path, 0o700); os.chown(path, {{ int64 $user }}, 0)"]
  resources: {{- toYaml .Values.sidecar.resources | nindent 4 }}
  securityContext:
    runAsNonRoot: false
    runAsUser: 0
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]
      add: [CHOWN]
  volumeMounts:
    - {name: spool, mountPath: {{ include "promstage.spoolFolder" . }}}
{{- end -}}
{{- end }}

{{/* Takes a list: the root context and the collector's resources. These are arguments of the running sidecar. */}}
{{- define "promstage.spoolArgs" -}}
{{- $root := first . -}}
- --spool-size={{ ($root.Values.spool).size | default "1Gi" }}
{{- if include "promstage.spoolHostPath" $root }}
- --spool-is-kept
{{- end }}
- --last-words=/dev/termination-log
{{- with ((last .).limits).memory }}
- --collector-memory={{ . }}
{{- end }}
{{- if eq $root.Values.collector "prometheus" }}
- --wal=/var/lib/collector/wal
{{- end }}
{{- end }}

{{/* Takes a list: the root context and a name. It gives the resources of that workload's collector. */}}
{{- define "promstage.collectorResources" -}}
{{- $values := (first .).Values -}}
{{- $own := (get $values $values.collector | default dict).resources -}}
{{- eq (last .) "collector-cluster" | ternary $values.clusterCollector.resources $own | default $own | default dict | toYaml -}}
{{- end }}
