{{- if and (include "promstage.installsGateway" .) ((.Values.gateway).ingress).host }}
{{- $values := .Values.gateway.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: promstage-gateway
  namespace: {{ .Values.namespaces.operator | quote }}
  labels: {{- include "promstage.labels" (list . "promstage-gateway") | nindent 4 }}
  {{- with $values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $values.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $values.host }}]
      {{- with $values.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $values.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: promstage-gateway, port: {name: http}}
{{- end }}
