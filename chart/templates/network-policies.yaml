{{- /*
Which pods may connect to promstage's. Mutual TLS protects the same ports where no plugin enforces these policies.

An `open` port takes any caller, because no selector can name the kubelet, the API server's proxy or a Prometheus of the
user's own. Each other port lists its callers by their label app.kubernetes.io/name, in the operator's namespace.
*/}}
{{- if dig "enabled" true (.Values.networkPolicy | default dict) }}
{{- $hasStore := .Values.store.enabled }}
{{- $hasBucket := and $hasStore .Values.store.objectStorage.secret }}
{{- $queries := list "promstage-gateway" "rule-evaluator" }}
{{- $readers := list "promstage" "promstage-gateway" }}
{{- /* `explain` reaches a collector's reports through the API server's proxy. */}}
{{- $collectorPorts := list 13133 19090 19091 19095 }}
{{- /* An empty list admits every pod of the namespace, such as collectors that the chart has not made. */}}
{{- $pods := dict
  "promstage" (dict "installed" true "open" (list 18080 18081))
  "collector" (dict "installed" (include "promstage.installsCollectors" .) "open" $collectorPorts)
  "collector-cluster" (dict "installed" .Values.clusterCollector.enabled "open" $collectorPorts)
  "promstage-gateway" (dict "installed" (include "promstage.installsGateway" .) "open" (list 9090 9443 19091)
    "callers" (dict "19095" (list "promstage")))
  "promstage-kube-state-metrics" (dict "installed" (.Values.kubeStateMetrics).enabled "open" (list 8080 8081))
  "promstage-store" (dict "installed" $hasStore "open" (list 10902 19091) "callers" (dict "9090" list))
  "promstage-receive" (dict "installed" $hasStore "open" (list 10902)
    "callers" (dict "10901" (append $queries "promstage-store") "19291" (list "promstage-store")))
  "promstage-store-gateway" (dict "installed" $hasBucket "open" (list 10902) "callers" (dict "10901" $queries))
  "promstage-compactor" (dict "installed" $hasBucket "open" (list 10902))
  "rule-evaluator" (dict "installed" .Values.evaluator.enabled "open" (list 19091)
    "callers" (dict "10901" $queries "19095" $readers))
  "promstage-alertmanager" (dict "installed" .Values.alertmanager.enabled "open" (list 19091)
    "callers" (dict "9094" (list "promstage-alertmanager") "9095" $queries "19095" $readers))
}}
{{- range $name, $pod := $pods }}
{{- if $pod.installed }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ $.Values.namespaces.operator | quote }}
  labels: {{- include "promstage.labels" (list $ $name) | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
      app.kubernetes.io/part-of: promstage
  policyTypes: [Ingress]
  ingress:
    - ports:
        {{- range $pod.open }}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
    {{- range $port, $callers := $pod.callers }}
    - ports:
        - {protocol: TCP, port: {{ $port }}}
      from:
        {{- if $callers }}
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: {{ toJson $callers }}}
        {{- else }}
        - podSelector: {}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
