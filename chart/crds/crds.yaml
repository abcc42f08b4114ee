---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podmonitorings.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: PodMonitoring
    listKind: PodMonitoringList
    plural: podmonitorings
    singular: podmonitoring
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Targets
      type: integer
      jsonPath: .status.targets.active
    - name: Unhealthy
      type: integer
      jsonPath: .status.targets.unhealthy
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Scrapes the selected pods of its own namespace.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              limits:
                properties:
                  samples:
                    description: The largest number of samples in one scrape.
                    format: int64
                    type: integer
                  labels:
                    description: The largest number of labels on one sample.
                    format: int64
                    type: integer
                  labelNameLength:
                    description: The greatest length of a label name.
                    format: int64
                    type: integer
                  labelValueLength:
                    description: The greatest length of a label value.
                    format: int64
                    type: integer
                type: object
                description: A scrape that passes one of these fails as a whole. 0 means the cluster's.
              selector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be there, with these values.
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label that this requirement is about.
                          type: string
                        operator:
                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                          type: string
                        values:
                          description: At least one value for `In` and `NotIn`, else none.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: The pods to scrape, by their labels. Empty selects all.
                x-kubernetes-map-type: atomic
              filterRunning:
                description: Leaves out pods that have Failed or Succeeded; true when left out.
                type: boolean
              endpoints:
                description: What to scrape on each pod.
                items:
                  properties:
                    interval:
                      description: Time between scrapes, such as `30s` or `1m30s`.
                      format: duration
                      type: string
                    timeout:
                      description: Time allowed for one scrape; at most the interval, which is the default.
                      format: duration
                      type: string
                    scheme:
                      description: '`http` when left out.'
                      enum:
                      - http
                      - https
                      type: string
                    path:
                      description: The HTTP path; `/metrics` when left out.
                      type: string
                    params:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: Query parameters of the scrape.
                      type: object
                    metricRelabeling:
                      description: Rules applied to each scraped sample, in order. None may change or drop a protected label.
                      items:
                        properties:
                          action:
                            description: What the rule does; `replace` when left out.
                            enum:
                            - replace
                            - lowercase
                            - uppercase
                            - keep
                            - drop
                            - keepequal
                            - dropequal
                            - hashmod
                            - labeldrop
                            - labelkeep
                            type: string
                          sourceLabels:
                            description: Labels whose joined values are tested.
                            items:
                              pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                              type: string
                            maxItems: 100
                            type: array
                          separator:
                            description: What joins the values; `;` when left out.
                            type: string
                          regex:
                            description: An RE2 expression that must match the whole value; `(.*)` when left out.
                            maxLength: 10000
                            type: string
                          targetLabel:
                            description: The label that is written or, for the equal actions, compared.
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                            type: string
                            x-kubernetes-validations:
                            - message: this label is protected; choose another name
                              rule: '!(self in [''project_id'', ''location'', ''cluster'', ''namespace'', ''job'', ''instance'',
                                ''__address__'', ''top_level_controller'', ''top_level_controller_type''])'
                          replacement:
                            description: What `replace` writes, with `$1` for a group; `$1` when left out.
                            type: string
                          modulus:
                            description: The number of buckets for `hashmod`.
                            format: int64
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: labeldrop needs a regex
                          rule: has(self.regex) || !has(self.action) || self.action != 'labeldrop'
                      maxItems: 250
                      type: array
                    authorization:
                      properties:
                        type:
                          description: The scheme that begins the header; `Bearer` when left out.
                          type: string
                          x-kubernetes-validations:
                          - message: use basicAuth for basic authentication
                            rule: self != 'Basic'
                        credentials:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The token.
                      type: object
                      description: Sends a token in the Authorization header.
                    basicAuth:
                      properties:
                        username:
                          description: The user name.
                          type: string
                        password:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The password.
                      type: object
                      description: Sends a user name and password.
                    oauth2:
                      properties:
                        clientID:
                          description: The client's identifier. Needed.
                          type: string
                        clientSecret:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The client's secret.
                        tokenURL:
                          description: Where tokens are fetched. Needed.
                          type: string
                        scopes:
                          description: The scopes to ask for.
                          items:
                            type: string
                          type: array
                        endpointParams:
                          additionalProperties:
                            type: string
                          description: More parameters for the token request.
                          type: object
                        tlsConfig:
                          properties:
                            ca:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      description: Name of the Secret.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    namespace:
                                      description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when
                                        left out. A PodMonitoring or an export reads from its own namespace.
                                      type: string
                                  required:
                                  - name
                                  - key
                                  type: object
                                  description: A key of a Secret.
                              type: object
                              description: PEM certificates of the authorities to trust, in place of the system's.
                            cert:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      description: Name of the Secret.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    namespace:
                                      description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when
                                        left out. A PodMonitoring or an export reads from its own namespace.
                                      type: string
                                  required:
                                  - name
                                  - key
                                  type: object
                                  description: A key of a Secret.
                              type: object
                              description: The PEM client certificate, for mutual TLS.
                            key:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      description: Name of the Secret.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    namespace:
                                      description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when
                                        left out. A PodMonitoring or an export reads from its own namespace.
                                      type: string
                                  required:
                                  - name
                                  - key
                                  type: object
                                  description: A key of a Secret.
                              type: object
                              description: The PEM private key of the client certificate.
                            serverName:
                              description: The name that the server's certificate must have.
                              type: string
                            insecureSkipVerify:
                              description: Accept any server certificate.
                              type: boolean
                            minVersion:
                              description: The oldest TLS version to accept.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                            maxVersion:
                              description: The newest TLS version to accept.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: cert and key go together
                            rule: has(self.key) == has(self.cert)
                          description: TLS settings of the token request.
                        proxyUrl:
                          description: A proxy for the token request.
                          maxLength: 2000
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL with no user or password in it
                            rule: isURL(self) && !self.contains('@')
                      type: object
                      description: Fetches a token with the OAuth 2.0 client credentials grant.
                    tls:
                      properties:
                        ca:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: PEM certificates of the authorities to trust, in place of the system's.
                        cert:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The PEM client certificate, for mutual TLS.
                        key:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The PEM private key of the client certificate.
                        serverName:
                          description: The name that the server's certificate must have.
                          type: string
                        insecureSkipVerify:
                          description: Accept any server certificate.
                          type: boolean
                        minVersion:
                          description: The oldest TLS version to accept.
                          enum:
                          - TLS10
                          - TLS11
                          - TLS12
                          - TLS13
                          type: string
                        maxVersion:
                          description: The newest TLS version to accept.
                          enum:
                          - TLS10
                          - TLS11
                          - TLS12
                          - TLS13
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: cert and key go together
                        rule: has(self.key) == has(self.cert)
                      description: TLS settings, used with https.
                    proxyUrl:
                      description: A proxy to send the requests through, with no user or password in it.
                      maxLength: 2000
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL with no user or password in it
                        rule: isURL(self) && !self.contains('@')
                    port:
                      anyOf:
                      - type: integer
                      - type: string
                      description: A container port's name (a regex will do), or a number, which the pod need not declare.
                        A number gives one target for each pod, with no `container` label.
                      maxLength: 253
                      minLength: 1
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 0 is not a port
                        rule: self != 0
                  required:
                  - interval
                  - port
                  type: object
                  x-kubernetes-validations:
                  - message: timeout may not be longer than interval
                    rule: 'has(self.timeout) ? self.timeout <= self.interval : true'
                  - message: set only one of authorization, basicAuth and oauth2
                    rule: '[has(self.authorization), has(self.basicAuth), has(self.oauth2)].filter(given, given).size() <
                      2'
                maxItems: 10
                minItems: 1
                type: array
              targetLabels:
                properties:
                  metadata:
                    default:
                    - container
                    - pod
                    - top_level_controller_name
                    - top_level_controller_type
                    description: Facts about the pod to add as labels. An empty list adds none.
                    items:
                      enum:
                      - container
                      - node
                      - pod
                      - top_level_controller_name
                      - top_level_controller_type
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  fromPod:
                    description: Pod labels to copy, in order.
                    items:
                      properties:
                        from:
                          description: The pod label to copy.
                          type: string
                        to:
                          description: The target label to write; the same name when left out.
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                          type: string
                          x-kubernetes-validations:
                          - message: this label is protected; choose another name
                            rule: '!(self in [''project_id'', ''location'', ''cluster'', ''namespace'', ''job'', ''instance'',
                              ''__address__'', ''top_level_controller'', ''top_level_controller_type''])'
                      required:
                      - from
                      type: object
                    maxItems: 100
                    type: array
                type: object
                default: {}
                description: Labels to add to every series.
            required:
            - selector
            - endpoints
            type: object
            description: What to scrape, and how.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it in the config? While paused or refused, also `CollectionSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              endpointStatuses:
                description: Target health, with `features.targetStatus.enabled`.
                items:
                  properties:
                    name:
                      description: The endpoint's job.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them are not up.
                      format: int64
                      type: integer
                    collectorsFraction:
                      description: The share of collectors that answered, from 0 to 1.
                      type: string
                    sampleGroups:
                      description: The targets, grouped by error.
                      items:
                        properties:
                          count:
                            description: How many targets are in this state.
                            format: int32
                            type: integer
                          sampleTargets:
                            description: Up to five of them.
                            items:
                              properties:
                                health:
                                  description: '`up`, `down` or `unknown`.'
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: The target's labels.
                                  type: object
                                lastError:
                                  description: Why its last scrape failed.
                                  type: string
                                lastScrapeDurationSeconds:
                                  description: How long a recent scrape took.
                                  type: string
                              type: object
                            type: array
                        type: object
                      type: array
                    message:
                      description: Present when the endpoint has no target, or is past a limit.
                      type: string
                    lastUpdateTime:
                      description: When this last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
              targets:
                properties:
                  active:
                    description: Targets of all endpoints.
                    format: int64
                    type: integer
                  unhealthy:
                    description: How many of them are not up.
                    format: int64
                    type: integer
                type: object
                description: The sums of `endpointStatuses`.
            type: object
            description: What the operator has seen and done.
        x-kubernetes-validations:
        - rule: '!self.spec.endpoints.exists(e, has(e.authorization) && has(e.authorization.credentials) && has(e.authorization.credentials.secret)
            && has(e.authorization.credentials.secret.__namespace__))'
          message: 'authorization.credentials.secret.namespace: leave it out; a PodMonitoring reads its own namespace'
          reason: FieldValueForbidden
        - rule: '!self.spec.endpoints.exists(e, has(e.basicAuth) && has(e.basicAuth.password) && has(e.basicAuth.password.secret)
            && has(e.basicAuth.password.secret.__namespace__))'
          message: 'basicAuth.password.secret.namespace: leave it out; a PodMonitoring reads its own namespace'
          reason: FieldValueForbidden
        - rule: '!self.spec.endpoints.exists(e, has(e.oauth2) && has(e.oauth2.clientSecret) && has(e.oauth2.clientSecret.secret)
            && has(e.oauth2.clientSecret.secret.__namespace__))'
          message: 'oauth2.clientSecret.secret.namespace: leave it out; a PodMonitoring reads its own namespace'
          reason: FieldValueForbidden
        - rule: '!self.spec.endpoints.exists(e, has(e.tls) && has(e.tls.ca) && has(e.tls.ca.secret) && has(e.tls.ca.secret.__namespace__))'
          message: 'tls.ca.secret.namespace: leave it out; a PodMonitoring reads its own namespace'
          reason: FieldValueForbidden
        - rule: '!self.spec.endpoints.exists(e, has(e.tls) && has(e.tls.cert) && has(e.tls.cert.secret) && has(e.tls.cert.secret.__namespace__))'
          message: 'tls.cert.secret.namespace: leave it out; a PodMonitoring reads its own namespace'
          reason: FieldValueForbidden
        - rule: '!self.spec.endpoints.exists(e, has(e.tls) && has(e.tls.key) && has(e.tls.key.secret) && has(e.tls.key.secret.__namespace__))'
          message: 'tls.key.secret.namespace: leave it out; a PodMonitoring reads its own namespace'
          reason: FieldValueForbidden
  - name: v1alpha1
    served: true
    storage: false
    deprecated: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Targets
      type: integer
      jsonPath: .status.targets.active
    - name: Unhealthy
      type: integer
      jsonPath: .status.targets.unhealthy
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Scrapes the selected pods of its own namespace.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              limits:
                properties:
                  samples:
                    description: The largest number of samples in one scrape.
                    format: int64
                    type: integer
                  labels:
                    description: The largest number of labels on one sample.
                    format: int64
                    type: integer
                  labelNameLength:
                    description: The greatest length of a label name.
                    format: int64
                    type: integer
                  labelValueLength:
                    description: The greatest length of a label value.
                    format: int64
                    type: integer
                type: object
                description: A scrape that passes one of these fails as a whole. 0 means the cluster's.
              selector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be there, with these values.
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label that this requirement is about.
                          type: string
                        operator:
                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                          type: string
                        values:
                          description: At least one value for `In` and `NotIn`, else none.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: The pods to scrape, by their labels. Empty selects all.
                x-kubernetes-map-type: atomic
              endpoints:
                description: What to scrape on each pod.
                items:
                  properties:
                    interval:
                      description: Time between scrapes, such as `30s` or `1m30s`.
                      type: string
                    timeout:
                      description: Time allowed for one scrape; at most the interval, which is the default.
                      type: string
                    scheme:
                      description: '`http` when left out.'
                      type: string
                    path:
                      description: The HTTP path; `/metrics` when left out.
                      type: string
                    params:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: Query parameters of the scrape.
                      type: object
                    metricRelabeling:
                      description: Rules applied to each scraped sample, in order. None may change or drop a protected label.
                      items:
                        properties:
                          action:
                            description: What the rule does; `replace` when left out.
                            type: string
                          sourceLabels:
                            description: Labels whose joined values are tested.
                            items:
                              type: string
                            type: array
                          separator:
                            description: What joins the values; `;` when left out.
                            type: string
                          regex:
                            description: An RE2 expression that must match the whole value; `(.*)` when left out.
                            type: string
                          targetLabel:
                            description: The label that is written or, for the equal actions, compared.
                            type: string
                          replacement:
                            description: What `replace` writes, with `$1` for a group; `$1` when left out.
                            type: string
                          modulus:
                            description: The number of buckets for `hashmod`.
                            format: int64
                            type: integer
                        type: object
                      type: array
                    proxyUrl:
                      description: A proxy to send the requests through, with no user or password in it.
                      type: string
                    port:
                      anyOf:
                      - type: integer
                      - type: string
                      description: A container port's name (a regex will do), or a number, which the pod need not declare.
                        A number gives one target for each pod, with no `container` label.
                      x-kubernetes-int-or-string: true
                  required:
                  - port
                  type: object
                type: array
              targetLabels:
                properties:
                  metadata:
                    description: Facts about the pod to add as labels. An empty list adds none.
                    items:
                      type: string
                    type: array
                  fromPod:
                    description: Pod labels to copy, in order.
                    items:
                      properties:
                        from:
                          description: The pod label to copy.
                          type: string
                        to:
                          description: The target label to write; the same name when left out.
                          type: string
                      required:
                      - from
                      type: object
                    type: array
                type: object
                description: Labels to add to every series.
            required:
            - selector
            - endpoints
            type: object
            description: What to scrape, and how.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it in the config? While paused or refused, also `CollectionSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              endpointStatuses:
                description: Target health, with `features.targetStatus.enabled`.
                items:
                  properties:
                    name:
                      description: The endpoint's job.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them are not up.
                      format: int64
                      type: integer
                    collectorsFraction:
                      description: The share of collectors that answered, from 0 to 1.
                      type: string
                    sampleGroups:
                      description: The targets, grouped by error.
                      items:
                        properties:
                          count:
                            description: How many targets are in this state.
                            format: int32
                            type: integer
                          sampleTargets:
                            description: Up to five of them.
                            items:
                              properties:
                                health:
                                  description: '`up`, `down` or `unknown`.'
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: The target's labels.
                                  type: object
                                lastError:
                                  description: Why its last scrape failed.
                                  type: string
                                lastScrapeDurationSeconds:
                                  description: How long a recent scrape took.
                                  type: string
                              type: object
                            type: array
                        type: object
                      type: array
                    message:
                      description: Present when the endpoint has no target, or is past a limit.
                      type: string
                    lastUpdateTime:
                      description: When this last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
              targets:
                properties:
                  active:
                    description: Targets of all endpoints.
                    format: int64
                    type: integer
                  unhealthy:
                    description: How many of them are not up.
                    format: int64
                    type: integer
                type: object
                description: The sums of `endpointStatuses`.
            type: object
            description: What the operator has seen and done.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterpodmonitorings.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: ClusterPodMonitoring
    listKind: ClusterPodMonitoringList
    plural: clusterpodmonitorings
    singular: clusterpodmonitoring
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Targets
      type: integer
      jsonPath: .status.targets.active
    - name: Unhealthy
      type: integer
      jsonPath: .status.targets.unhealthy
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Scrapes the selected pods of every namespace.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              limits:
                properties:
                  samples:
                    description: The largest number of samples in one scrape.
                    format: int64
                    type: integer
                  labels:
                    description: The largest number of labels on one sample.
                    format: int64
                    type: integer
                  labelNameLength:
                    description: The greatest length of a label name.
                    format: int64
                    type: integer
                  labelValueLength:
                    description: The greatest length of a label value.
                    format: int64
                    type: integer
                type: object
                description: A scrape that passes one of these fails as a whole. 0 means the cluster's.
              selector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be there, with these values.
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label that this requirement is about.
                          type: string
                        operator:
                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                          type: string
                        values:
                          description: At least one value for `In` and `NotIn`, else none.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: The pods to scrape, by their labels. Empty selects all.
                x-kubernetes-map-type: atomic
              filterRunning:
                description: Leaves out pods that have Failed or Succeeded; true when left out.
                type: boolean
              endpoints:
                description: What to scrape on each pod.
                items:
                  properties:
                    interval:
                      description: Time between scrapes, such as `30s` or `1m30s`.
                      format: duration
                      type: string
                    timeout:
                      description: Time allowed for one scrape; at most the interval, which is the default.
                      format: duration
                      type: string
                    scheme:
                      description: '`http` when left out.'
                      enum:
                      - http
                      - https
                      type: string
                    path:
                      description: The HTTP path; `/metrics` when left out.
                      type: string
                    params:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: Query parameters of the scrape.
                      type: object
                    metricRelabeling:
                      description: Rules applied to each scraped sample, in order. None may change or drop a protected label.
                      items:
                        properties:
                          action:
                            description: What the rule does; `replace` when left out.
                            enum:
                            - replace
                            - lowercase
                            - uppercase
                            - keep
                            - drop
                            - keepequal
                            - dropequal
                            - hashmod
                            - labeldrop
                            - labelkeep
                            type: string
                          sourceLabels:
                            description: Labels whose joined values are tested.
                            items:
                              pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                              type: string
                            maxItems: 100
                            type: array
                          separator:
                            description: What joins the values; `;` when left out.
                            type: string
                          regex:
                            description: An RE2 expression that must match the whole value; `(.*)` when left out.
                            maxLength: 10000
                            type: string
                          targetLabel:
                            description: The label that is written or, for the equal actions, compared.
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                            type: string
                            x-kubernetes-validations:
                            - message: this label is protected; choose another name
                              rule: '!(self in [''project_id'', ''location'', ''cluster'', ''namespace'', ''job'', ''instance'',
                                ''__address__'', ''top_level_controller'', ''top_level_controller_type''])'
                          replacement:
                            description: What `replace` writes, with `$1` for a group; `$1` when left out.
                            type: string
                          modulus:
                            description: The number of buckets for `hashmod`.
                            format: int64
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: labeldrop needs a regex
                          rule: has(self.regex) || !has(self.action) || self.action != 'labeldrop'
                      maxItems: 250
                      type: array
                    authorization:
                      properties:
                        type:
                          description: The scheme that begins the header; `Bearer` when left out.
                          type: string
                          x-kubernetes-validations:
                          - message: use basicAuth for basic authentication
                            rule: self != 'Basic'
                        credentials:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The token.
                      type: object
                      description: Sends a token in the Authorization header.
                    basicAuth:
                      properties:
                        username:
                          description: The user name.
                          type: string
                        password:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The password.
                      type: object
                      description: Sends a user name and password.
                    oauth2:
                      properties:
                        clientID:
                          description: The client's identifier. Needed.
                          type: string
                        clientSecret:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The client's secret.
                        tokenURL:
                          description: Where tokens are fetched. Needed.
                          type: string
                        scopes:
                          description: The scopes to ask for.
                          items:
                            type: string
                          type: array
                        endpointParams:
                          additionalProperties:
                            type: string
                          description: More parameters for the token request.
                          type: object
                        tlsConfig:
                          properties:
                            ca:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      description: Name of the Secret.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    namespace:
                                      description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when
                                        left out. A PodMonitoring or an export reads from its own namespace.
                                      type: string
                                  required:
                                  - name
                                  - key
                                  type: object
                                  description: A key of a Secret.
                              type: object
                              description: PEM certificates of the authorities to trust, in place of the system's.
                            cert:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      description: Name of the Secret.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    namespace:
                                      description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when
                                        left out. A PodMonitoring or an export reads from its own namespace.
                                      type: string
                                  required:
                                  - name
                                  - key
                                  type: object
                                  description: A key of a Secret.
                              type: object
                              description: The PEM client certificate, for mutual TLS.
                            key:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      description: Name of the Secret.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    namespace:
                                      description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when
                                        left out. A PodMonitoring or an export reads from its own namespace.
                                      type: string
                                  required:
                                  - name
                                  - key
                                  type: object
                                  description: A key of a Secret.
                              type: object
                              description: The PEM private key of the client certificate.
                            serverName:
                              description: The name that the server's certificate must have.
                              type: string
                            insecureSkipVerify:
                              description: Accept any server certificate.
                              type: boolean
                            minVersion:
                              description: The oldest TLS version to accept.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                            maxVersion:
                              description: The newest TLS version to accept.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: cert and key go together
                            rule: has(self.key) == has(self.cert)
                          description: TLS settings of the token request.
                        proxyUrl:
                          description: A proxy for the token request.
                          maxLength: 2000
                          type: string
                          x-kubernetes-validations:
                          - message: must be a URL with no user or password in it
                            rule: isURL(self) && !self.contains('@')
                      type: object
                      description: Fetches a token with the OAuth 2.0 client credentials grant.
                    tls:
                      properties:
                        ca:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: PEM certificates of the authorities to trust, in place of the system's.
                        cert:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The PEM client certificate, for mutual TLS.
                        key:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The PEM private key of the client certificate.
                        serverName:
                          description: The name that the server's certificate must have.
                          type: string
                        insecureSkipVerify:
                          description: Accept any server certificate.
                          type: boolean
                        minVersion:
                          description: The oldest TLS version to accept.
                          enum:
                          - TLS10
                          - TLS11
                          - TLS12
                          - TLS13
                          type: string
                        maxVersion:
                          description: The newest TLS version to accept.
                          enum:
                          - TLS10
                          - TLS11
                          - TLS12
                          - TLS13
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: cert and key go together
                        rule: has(self.key) == has(self.cert)
                      description: TLS settings, used with https.
                    proxyUrl:
                      description: A proxy to send the requests through, with no user or password in it.
                      maxLength: 2000
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL with no user or password in it
                        rule: isURL(self) && !self.contains('@')
                    port:
                      anyOf:
                      - type: integer
                      - type: string
                      description: A container port's name (a regex will do), or a number, which the pod need not declare.
                        A number gives one target for each pod, with no `container` label.
                      maxLength: 253
                      minLength: 1
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: 0 is not a port
                        rule: self != 0
                    honorLabels:
                      description: Lets the target's own labels win over the target labels, `namespace` too.
                      type: boolean
                  required:
                  - interval
                  - port
                  type: object
                  x-kubernetes-validations:
                  - message: timeout may not be longer than interval
                    rule: 'has(self.timeout) ? self.timeout <= self.interval : true'
                  - message: set only one of authorization, basicAuth and oauth2
                    rule: '[has(self.authorization), has(self.basicAuth), has(self.oauth2)].filter(given, given).size() <
                      2'
                maxItems: 10
                minItems: 1
                type: array
              targetLabels:
                properties:
                  metadata:
                    default:
                    - container
                    - namespace
                    - pod
                    - top_level_controller_name
                    - top_level_controller_type
                    description: Facts about the pod to add as labels. An empty list adds none, not even `namespace`.
                    items:
                      enum:
                      - container
                      - namespace
                      - node
                      - pod
                      - top_level_controller_name
                      - top_level_controller_type
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  fromPod:
                    description: Pod labels to copy, in order.
                    items:
                      properties:
                        from:
                          description: The pod label to copy.
                          type: string
                        to:
                          description: The target label to write; the same name when left out.
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                          type: string
                          x-kubernetes-validations:
                          - message: this label is protected; choose another name
                            rule: '!(self in [''project_id'', ''location'', ''cluster'', ''namespace'', ''job'', ''instance'',
                              ''__address__'', ''top_level_controller'', ''top_level_controller_type''])'
                      required:
                      - from
                      type: object
                    maxItems: 100
                    type: array
                type: object
                default: {}
                description: Labels to add to every series.
            required:
            - selector
            - endpoints
            type: object
            description: What to scrape, and how.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it in the config? While paused or refused, also `CollectionSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              endpointStatuses:
                description: Target health, with `features.targetStatus.enabled`.
                items:
                  properties:
                    name:
                      description: The endpoint's job.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them are not up.
                      format: int64
                      type: integer
                    collectorsFraction:
                      description: The share of collectors that answered, from 0 to 1.
                      type: string
                    sampleGroups:
                      description: The targets, grouped by error.
                      items:
                        properties:
                          count:
                            description: How many targets are in this state.
                            format: int32
                            type: integer
                          sampleTargets:
                            description: Up to five of them.
                            items:
                              properties:
                                health:
                                  description: '`up`, `down` or `unknown`.'
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: The target's labels.
                                  type: object
                                lastError:
                                  description: Why its last scrape failed.
                                  type: string
                                lastScrapeDurationSeconds:
                                  description: How long a recent scrape took.
                                  type: string
                              type: object
                            type: array
                        type: object
                      type: array
                    message:
                      description: Present when the endpoint has no target, or is past a limit.
                      type: string
                    lastUpdateTime:
                      description: When this last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
              targets:
                properties:
                  active:
                    description: Targets of all endpoints.
                    format: int64
                    type: integer
                  unhealthy:
                    description: How many of them are not up.
                    format: int64
                    type: integer
                type: object
                description: The sums of `endpointStatuses`.
            type: object
            description: What the operator has seen and done.
  - name: v1alpha1
    served: true
    storage: false
    deprecated: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Targets
      type: integer
      jsonPath: .status.targets.active
    - name: Unhealthy
      type: integer
      jsonPath: .status.targets.unhealthy
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Scrapes the selected pods of every namespace.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              limits:
                properties:
                  samples:
                    description: The largest number of samples in one scrape.
                    format: int64
                    type: integer
                  labels:
                    description: The largest number of labels on one sample.
                    format: int64
                    type: integer
                  labelNameLength:
                    description: The greatest length of a label name.
                    format: int64
                    type: integer
                  labelValueLength:
                    description: The greatest length of a label value.
                    format: int64
                    type: integer
                type: object
                description: A scrape that passes one of these fails as a whole. 0 means the cluster's.
              selector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be there, with these values.
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label that this requirement is about.
                          type: string
                        operator:
                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                          type: string
                        values:
                          description: At least one value for `In` and `NotIn`, else none.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: The pods to scrape, by their labels. Empty selects all.
                x-kubernetes-map-type: atomic
              endpoints:
                description: What to scrape on each pod.
                items:
                  properties:
                    interval:
                      description: Time between scrapes, such as `30s` or `1m30s`.
                      type: string
                    timeout:
                      description: Time allowed for one scrape; at most the interval, which is the default.
                      type: string
                    scheme:
                      description: '`http` when left out.'
                      type: string
                    path:
                      description: The HTTP path; `/metrics` when left out.
                      type: string
                    params:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: Query parameters of the scrape.
                      type: object
                    metricRelabeling:
                      description: Rules applied to each scraped sample, in order. None may change or drop a protected label.
                      items:
                        properties:
                          action:
                            description: What the rule does; `replace` when left out.
                            type: string
                          sourceLabels:
                            description: Labels whose joined values are tested.
                            items:
                              type: string
                            type: array
                          separator:
                            description: What joins the values; `;` when left out.
                            type: string
                          regex:
                            description: An RE2 expression that must match the whole value; `(.*)` when left out.
                            type: string
                          targetLabel:
                            description: The label that is written or, for the equal actions, compared.
                            type: string
                          replacement:
                            description: What `replace` writes, with `$1` for a group; `$1` when left out.
                            type: string
                          modulus:
                            description: The number of buckets for `hashmod`.
                            format: int64
                            type: integer
                        type: object
                      type: array
                    proxyUrl:
                      description: A proxy to send the requests through, with no user or password in it.
                      type: string
                    port:
                      anyOf:
                      - type: integer
                      - type: string
                      description: A container port's name (a regex will do), or a number, which the pod need not declare.
                        A number gives one target for each pod, with no `container` label.
                      x-kubernetes-int-or-string: true
                  required:
                  - port
                  type: object
                type: array
              targetLabels:
                properties:
                  metadata:
                    description: Facts about the pod to add as labels. An empty list adds none, not even `namespace`.
                    items:
                      type: string
                    type: array
                  fromPod:
                    description: Pod labels to copy, in order.
                    items:
                      properties:
                        from:
                          description: The pod label to copy.
                          type: string
                        to:
                          description: The target label to write; the same name when left out.
                          type: string
                      required:
                      - from
                      type: object
                    type: array
                type: object
                description: Labels to add to every series.
            required:
            - selector
            - endpoints
            type: object
            description: What to scrape, and how.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it in the config? While paused or refused, also `CollectionSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              endpointStatuses:
                description: Target health, with `features.targetStatus.enabled`.
                items:
                  properties:
                    name:
                      description: The endpoint's job.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them are not up.
                      format: int64
                      type: integer
                    collectorsFraction:
                      description: The share of collectors that answered, from 0 to 1.
                      type: string
                    sampleGroups:
                      description: The targets, grouped by error.
                      items:
                        properties:
                          count:
                            description: How many targets are in this state.
                            format: int32
                            type: integer
                          sampleTargets:
                            description: Up to five of them.
                            items:
                              properties:
                                health:
                                  description: '`up`, `down` or `unknown`.'
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: The target's labels.
                                  type: object
                                lastError:
                                  description: Why its last scrape failed.
                                  type: string
                                lastScrapeDurationSeconds:
                                  description: How long a recent scrape took.
                                  type: string
                              type: object
                            type: array
                        type: object
                      type: array
                    message:
                      description: Present when the endpoint has no target, or is past a limit.
                      type: string
                    lastUpdateTime:
                      description: When this last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
              targets:
                properties:
                  active:
                    description: Targets of all endpoints.
                    format: int64
                    type: integer
                  unhealthy:
                    description: How many of them are not up.
                    format: int64
                    type: integer
                type: object
                description: The sums of `endpointStatuses`.
            type: object
            description: What the operator has seen and done.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusternodemonitorings.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: ClusterNodeMonitoring
    listKind: ClusterNodeMonitoringList
    plural: clusternodemonitorings
    singular: clusternodemonitoring
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Targets
      type: integer
      jsonPath: .status.targets.active
    - name: Unhealthy
      type: integer
      jsonPath: .status.targets.unhealthy
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Scrapes the kubelets of the selected nodes.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              limits:
                properties:
                  samples:
                    description: The largest number of samples in one scrape.
                    format: int64
                    type: integer
                  labels:
                    description: The largest number of labels on one sample.
                    format: int64
                    type: integer
                  labelNameLength:
                    description: The greatest length of a label name.
                    format: int64
                    type: integer
                  labelValueLength:
                    description: The greatest length of a label value.
                    format: int64
                    type: integer
                type: object
                description: A scrape that passes one of these fails as a whole. 0 means the cluster's.
              selector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be there, with these values.
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label that this requirement is about.
                          type: string
                        operator:
                          description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                          type: string
                        values:
                          description: At least one value for `In` and `NotIn`, else none.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: The nodes to scrape, by their labels; all by default.
                x-kubernetes-map-type: atomic
              endpoints:
                description: What to scrape on each node's kubelet.
                items:
                  properties:
                    interval:
                      default: 1m
                      description: Time between scrapes, such as `30s` or `1m30s`.
                      format: duration
                      type: string
                    timeout:
                      description: Time allowed for one scrape; at most the interval, which is the default.
                      format: duration
                      type: string
                    scheme:
                      description: '`http` when left out.'
                      enum:
                      - http
                      - https
                      type: string
                    path:
                      description: The HTTP path; `/metrics` when left out.
                      type: string
                    params:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: Query parameters of the scrape.
                      type: object
                    metricRelabeling:
                      description: Rules applied to each scraped sample, in order. None may change or drop a protected label.
                      items:
                        properties:
                          action:
                            description: What the rule does; `replace` when left out.
                            enum:
                            - replace
                            - lowercase
                            - uppercase
                            - keep
                            - drop
                            - keepequal
                            - dropequal
                            - hashmod
                            - labeldrop
                            - labelkeep
                            type: string
                          sourceLabels:
                            description: Labels whose joined values are tested.
                            items:
                              pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                              type: string
                            maxItems: 100
                            type: array
                          separator:
                            description: What joins the values; `;` when left out.
                            type: string
                          regex:
                            description: An RE2 expression that must match the whole value; `(.*)` when left out.
                            maxLength: 10000
                            type: string
                          targetLabel:
                            description: The label that is written or, for the equal actions, compared.
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                            type: string
                            x-kubernetes-validations:
                            - message: this label is protected; choose another name
                              rule: '!(self in [''project_id'', ''location'', ''cluster'', ''namespace'', ''job'', ''instance'',
                                ''__address__'', ''top_level_controller'', ''top_level_controller_type''])'
                          replacement:
                            description: What `replace` writes, with `$1` for a group; `$1` when left out.
                            type: string
                          modulus:
                            description: The number of buckets for `hashmod`.
                            format: int64
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: labeldrop needs a regex
                          rule: has(self.regex) || !has(self.action) || self.action != 'labeldrop'
                      maxItems: 250
                      type: array
                    tls:
                      properties:
                        insecureSkipVerify:
                          description: Accept any certificate from the node.
                          type: boolean
                      type: object
                      description: TLS settings. The cluster's own authority is trusted.
                  required:
                  - interval
                  type: object
                  x-kubernetes-validations:
                  - message: timeout may not be longer than interval
                    rule: 'has(self.timeout) ? self.timeout <= self.interval : true'
                maxItems: 10
                minItems: 1
                type: array
            required:
            - endpoints
            type: object
            description: What to scrape, and how.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it in the config? While paused or refused, also `CollectionSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              endpointStatuses:
                description: Target health, with `features.targetStatus.enabled`.
                items:
                  properties:
                    name:
                      description: The endpoint's job.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them are not up.
                      format: int64
                      type: integer
                    collectorsFraction:
                      description: The share of collectors that answered, from 0 to 1.
                      type: string
                    sampleGroups:
                      description: The targets, grouped by error.
                      items:
                        properties:
                          count:
                            description: How many targets are in this state.
                            format: int32
                            type: integer
                          sampleTargets:
                            description: Up to five of them.
                            items:
                              properties:
                                health:
                                  description: '`up`, `down` or `unknown`.'
                                  type: string
                                labels:
                                  additionalProperties:
                                    type: string
                                  description: The target's labels.
                                  type: object
                                lastError:
                                  description: Why its last scrape failed.
                                  type: string
                                lastScrapeDurationSeconds:
                                  description: How long a recent scrape took.
                                  type: string
                              type: object
                            type: array
                        type: object
                      type: array
                    message:
                      description: Present when the endpoint has no target, or is past a limit.
                      type: string
                    lastUpdateTime:
                      description: When this last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                type: array
              targets:
                properties:
                  active:
                    description: Targets of all endpoints.
                    format: int64
                    type: integer
                  unhealthy:
                    description: How many of them are not up.
                    format: int64
                    type: integer
                type: object
                description: The sums of `endpointStatuses`.
            type: object
            description: What the operator has seen and done.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rules.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: Rules
    listKind: RulesList
    plural: rules
    singular: rules
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Evaluates
      type: string
      jsonPath: .status.conditions[?(@.type=="EvaluationSuccess")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Rules over the series of its own namespace.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              groups:
                description: The groups of rules.
                items:
                  properties:
                    name:
                      description: The group's name, unique in this object.
                      type: string
                    interval:
                      default: 1m
                      description: How often its rules are evaluated.
                      format: duration
                      type: string
                    rules:
                      description: Its rules, which are evaluated in order.
                      items:
                        properties:
                          record:
                            description: The name of the series that the results are written to.
                            pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                            type: string
                          alert:
                            description: The name of the alert, which fires for each result.
                            type: string
                          expr:
                            description: The PromQL expression.
                            type: string
                          for:
                            description: How long a result must last before the alert fires.
                            format: duration
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels set on each result. An alert's values are templates.
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            description: Text sent with the alert. The values are templates.
                            type: object
                        required:
                        - expr
                        type: object
                        x-kubernetes-validations:
                        - message: set either record or alert
                          rule: has(self.record) != has(self.alert)
                        - message: 'annotations: only an alert can have this; remove it'
                          rule: '!has(self.annotations) || has(self.alert)'
                      minItems: 1
                      type: array
                  required:
                  - name
                  - rules
                  type: object
                type: array
            required:
            - groups
            type: object
            description: What to record, and when to alert.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it published? With the chart''s evaluator, also `EvaluationSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            description: What the operator has seen and done.
  - name: v1alpha1
    served: true
    storage: false
    deprecated: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Evaluates
      type: string
      jsonPath: .status.conditions[?(@.type=="EvaluationSuccess")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Rules over the series of its own namespace.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              groups:
                description: The groups of rules.
                items:
                  properties:
                    name:
                      description: The group's name, unique in this object.
                      type: string
                    interval:
                      description: How often its rules are evaluated.
                      type: string
                    rules:
                      description: Its rules, which are evaluated in order.
                      items:
                        properties:
                          record:
                            description: The name of the series that the results are written to.
                            type: string
                          alert:
                            description: The name of the alert, which fires for each result.
                            type: string
                          expr:
                            description: The PromQL expression.
                            type: string
                          for:
                            description: How long a result must last before the alert fires.
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels set on each result. An alert's values are templates.
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            description: Text sent with the alert. The values are templates.
                            type: object
                        required:
                        - expr
                        type: object
                      type: array
                  required:
                  - name
                  - rules
                  type: object
                type: array
            required:
            - groups
            type: object
            description: What to record, and when to alert.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it published? With the chart''s evaluator, also `EvaluationSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            description: What the operator has seen and done.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterrules.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: ClusterRules
    listKind: ClusterRulesList
    plural: clusterrules
    singular: clusterrules
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Evaluates
      type: string
      jsonPath: .status.conditions[?(@.type=="EvaluationSuccess")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Rules over the series of this cluster.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              groups:
                description: The groups of rules.
                items:
                  properties:
                    name:
                      description: The group's name, unique in this object.
                      type: string
                    interval:
                      default: 1m
                      description: How often its rules are evaluated.
                      format: duration
                      type: string
                    rules:
                      description: Its rules, which are evaluated in order.
                      items:
                        properties:
                          record:
                            description: The name of the series that the results are written to.
                            pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                            type: string
                          alert:
                            description: The name of the alert, which fires for each result.
                            type: string
                          expr:
                            description: The PromQL expression.
                            type: string
                          for:
                            description: How long a result must last before the alert fires.
                            format: duration
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels set on each result. An alert's values are templates.
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            description: Text sent with the alert. The values are templates.
                            type: object
                        required:
                        - expr
                        type: object
                        x-kubernetes-validations:
                        - message: set either record or alert
                          rule: has(self.record) != has(self.alert)
                        - message: 'annotations: only an alert can have this; remove it'
                          rule: '!has(self.annotations) || has(self.alert)'
                      minItems: 1
                      type: array
                  required:
                  - name
                  - rules
                  type: object
                type: array
            required:
            - groups
            type: object
            description: What to record, and when to alert.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it published? With the chart''s evaluator, also `EvaluationSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            description: What the operator has seen and done.
  - name: v1alpha1
    served: true
    storage: false
    deprecated: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Evaluates
      type: string
      jsonPath: .status.conditions[?(@.type=="EvaluationSuccess")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Rules over the series of this cluster.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              groups:
                description: The groups of rules.
                items:
                  properties:
                    name:
                      description: The group's name, unique in this object.
                      type: string
                    interval:
                      description: How often its rules are evaluated.
                      type: string
                    rules:
                      description: Its rules, which are evaluated in order.
                      items:
                        properties:
                          record:
                            description: The name of the series that the results are written to.
                            type: string
                          alert:
                            description: The name of the alert, which fires for each result.
                            type: string
                          expr:
                            description: The PromQL expression.
                            type: string
                          for:
                            description: How long a result must last before the alert fires.
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels set on each result. An alert's values are templates.
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            description: Text sent with the alert. The values are templates.
                            type: object
                        required:
                        - expr
                        type: object
                      type: array
                  required:
                  - name
                  - rules
                  type: object
                type: array
            required:
            - groups
            type: object
            description: What to record, and when to alert.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it published? With the chart''s evaluator, also `EvaluationSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            description: What the operator has seen and done.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: globalrules.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: GlobalRules
    listKind: GlobalRulesList
    plural: globalrules
    singular: globalrules
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Evaluates
      type: string
      jsonPath: .status.conditions[?(@.type=="EvaluationSuccess")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Rules over every series in the store.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              groups:
                description: The groups of rules.
                items:
                  properties:
                    name:
                      description: The group's name, unique in this object.
                      type: string
                    interval:
                      default: 1m
                      description: How often its rules are evaluated.
                      format: duration
                      type: string
                    rules:
                      description: Its rules, which are evaluated in order.
                      items:
                        properties:
                          record:
                            description: The name of the series that the results are written to.
                            pattern: ^[a-zA-Z_:][a-zA-Z0-9_:]*$
                            type: string
                          alert:
                            description: The name of the alert, which fires for each result.
                            type: string
                          expr:
                            description: The PromQL expression.
                            type: string
                          for:
                            description: How long a result must last before the alert fires.
                            format: duration
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels set on each result. An alert's values are templates.
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            description: Text sent with the alert. The values are templates.
                            type: object
                        required:
                        - expr
                        type: object
                        x-kubernetes-validations:
                        - message: set either record or alert
                          rule: has(self.record) != has(self.alert)
                        - message: 'annotations: only an alert can have this; remove it'
                          rule: '!has(self.annotations) || has(self.alert)'
                      minItems: 1
                      type: array
                  required:
                  - name
                  - rules
                  type: object
                type: array
            required:
            - groups
            type: object
            description: What to record, and when to alert.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it published? With the chart''s evaluator, also `EvaluationSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            description: What the operator has seen and done.
  - name: v1alpha1
    served: true
    storage: false
    deprecated: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Accepted
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].status
    - name: Evaluates
      type: string
      jsonPath: .status.conditions[?(@.type=="EvaluationSuccess")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="ConfigurationCreateSuccess")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Rules over every series in the store.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          spec:
            properties:
              groups:
                description: The groups of rules.
                items:
                  properties:
                    name:
                      description: The group's name, unique in this object.
                      type: string
                    interval:
                      description: How often its rules are evaluated.
                      type: string
                    rules:
                      description: Its rules, which are evaluated in order.
                      items:
                        properties:
                          record:
                            description: The name of the series that the results are written to.
                            type: string
                          alert:
                            description: The name of the alert, which fires for each result.
                            type: string
                          expr:
                            description: The PromQL expression.
                            type: string
                          for:
                            description: How long a result must last before the alert fires.
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels set on each result. An alert's values are templates.
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            description: Text sent with the alert. The values are templates.
                            type: object
                        required:
                        - expr
                        type: object
                      type: array
                  required:
                  - name
                  - rules
                  type: object
                type: array
            required:
            - groups
            type: object
            description: What to record, and when to alert.
          status:
            properties:
              observedGeneration:
                description: The generation that the conditions are about.
                format: int64
                type: integer
              conditions:
                description: 'First `ConfigurationCreateSuccess`: is it published? With the chart''s evaluator, also `EvaluationSuccess`.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            description: What the operator has seen and done.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorconfigs.monitoring.googleapis.com
spec:
  group: monitoring.googleapis.com
  names:
    kind: OperatorConfig
    listKind: OperatorConfigList
    plural: operatorconfigs
    singular: operatorconfig
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Stage
      type: string
      jsonPath: .status.stage
    - name: Stage status
      type: string
      jsonPath: .status.stageStatus
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Monitors
      type: integer
      jsonPath: .status.monitors.accepted
    - name: Rejected
      type: integer
      jsonPath: .status.monitors.rejected
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.lastMessage
      priority: 1
    schema:
      openAPIV3Schema:
        description: Settings for all collectors, and the place where the operator reports.
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          collection:
            properties:
              externalLabels:
                additionalProperties:
                  type: string
                description: Labels added to all that is exported. `project_id`, `location` and `cluster` here win over the
                  flags.
                type: object
              filter:
                properties:
                  matchOneOf:
                    description: Series selectors such as `{job="web"}`. Only what matches one is sent.
                    items:
                      type: string
                    type: array
                  enableMatchOneOf:
                    description: Turns `matchOneOf` on. Without this it filters nothing.
                    type: boolean
                type: object
                description: Which series are exported.
              credentials:
                properties:
                  name:
                    default: ''
                    description: Name of the object, in the OperatorConfig's namespace.
                    type: string
                  key:
                    description: The key in it whose value is used.
                    type: string
                  optional:
                    description: 'Has no effect: the key must exist.'
                    type: boolean
                required:
                - key
                type: object
                description: The Google Cloud key that Google's collector exports with.
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: name the Secret
                  rule: has(self.name) && size(self.name) > 0
              compression:
                description: Compression of the export to Google Cloud.
                enum:
                - none
                - gzip
                type: string
              kubeletScraping:
                properties:
                  interval:
                    description: Time between scrapes.
                    format: duration
                    type: string
                  tlsInsecureSkipVerify:
                    description: Accept any certificate, as self-signed kubelets need.
                    type: boolean
                  probes:
                    description: Also scrapes `/metrics/probes`, the results of the containers' probes.
                    type: boolean
                  metricsPathLabel:
                    description: Adds the label `metrics_path`, on which kubernetes-mixin selects.
                    type: boolean
                  metricRelabeling:
                    description: Rules for the samples of all these jobs, as in a monitor.
                    items:
                      properties:
                        action:
                          description: What the rule does; `replace` when left out.
                          enum:
                          - replace
                          - lowercase
                          - uppercase
                          - keep
                          - drop
                          - keepequal
                          - dropequal
                          - hashmod
                          - labeldrop
                          - labelkeep
                          type: string
                        sourceLabels:
                          description: Labels whose joined values are tested.
                          items:
                            pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                            type: string
                          maxItems: 100
                          type: array
                        separator:
                          description: What joins the values; `;` when left out.
                          type: string
                        regex:
                          description: An RE2 expression that must match the whole value; `(.*)` when left out.
                          maxLength: 10000
                          type: string
                        targetLabel:
                          description: The label that is written or, for the equal actions, compared.
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                          type: string
                          x-kubernetes-validations:
                          - message: this label is protected; choose another name
                            rule: '!(self in [''project_id'', ''location'', ''cluster'', ''namespace'', ''job'', ''instance'',
                              ''__address__'', ''top_level_controller'', ''top_level_controller_type''])'
                        replacement:
                          description: What `replace` writes, with `$1` for a group; `$1` when left out.
                          type: string
                        modulus:
                          description: The number of buckets for `hashmod`.
                          format: int64
                          type: integer
                      type: object
                      x-kubernetes-validations:
                      - message: labeldrop needs a regex
                        rule: has(self.regex) || !has(self.action) || self.action != 'labeldrop'
                    maxItems: 250
                    type: array
                required:
                - interval
                type: object
                description: Scrapes each node's kubelet and cAdvisor.
              limits:
                properties:
                  maxSamples:
                    description: The highest sample limit. A monitor that asks for more, or none, gets this.
                    format: int64
                    type: integer
                  maxBodyBytes:
                    description: The largest size of a target's page, unpacked.
                    format: int64
                    type: integer
                  maxTargets:
                    description: Most targets of one job on one collector, and most static ones in a namespace.
                    format: int64
                    type: integer
                  maxLabels:
                    description: Most labels on one series.
                    format: int64
                    type: integer
                  maxLabelNameLength:
                    description: The greatest length of a label name.
                    format: int64
                    type: integer
                  maxLabelValueLength:
                    description: The greatest length of a label value.
                    format: int64
                    type: integer
                  maxSeries:
                    description: Most series of a tenant on one collector. Past that, its jobs there pause.
                    format: int64
                    type: integer
                  minInterval:
                    description: The shortest interval. A monitor that asks for less gets this.
                    format: duration
                    type: string
                  defaultSamples:
                    description: The sample limit of a monitor that sets none.
                    format: int64
                    type: integer
                  namespaces:
                    additionalProperties:
                      properties:
                        maxSamples:
                          description: The highest sample limit. A monitor that asks for more, or none, gets this.
                          format: int64
                          type: integer
                        maxBodyBytes:
                          description: The largest size of a target's page, unpacked.
                          format: int64
                          type: integer
                        maxTargets:
                          description: Most targets of one job on one collector, and most static ones in a namespace.
                          format: int64
                          type: integer
                        maxLabels:
                          description: Most labels on one series.
                          format: int64
                          type: integer
                        maxLabelNameLength:
                          description: The greatest length of a label name.
                          format: int64
                          type: integer
                        maxLabelValueLength:
                          description: The greatest length of a label value.
                          format: int64
                          type: integer
                        maxSeries:
                          description: Most series of a tenant on one collector. Past that, its jobs there pause.
                          format: int64
                          type: integer
                        minInterval:
                          description: The shortest interval. A monitor that asks for less gets this.
                          format: duration
                          type: string
                      type: object
                    description: Other values for single namespaces, by name.
                    type: object
                type: object
                description: Bounds for all monitors. With a stock collector, those left out follow from its memory.
              utf8Names:
                description: Lets Prometheus 3 take names such as `http.server.active` from targets, in place of `http_server_active`.
                type: boolean
            type: object
            description: What all collectors do.
          exports:
            description: Where the collectors send their samples.
            items:
              properties:
                authorization:
                  properties:
                    type:
                      description: The scheme that begins the header; `Bearer` when left out.
                      type: string
                      x-kubernetes-validations:
                      - message: use basicAuth for basic authentication
                        rule: self != 'Basic'
                    credentials:
                      properties:
                        secret:
                          properties:
                            name:
                              description: Name of the Secret.
                              type: string
                            key:
                              description: The key in it whose value is used.
                              type: string
                            namespace:
                              description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                out. A PodMonitoring or an export reads from its own namespace.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret.
                      type: object
                      description: The token.
                  type: object
                  description: Sends a token in the Authorization header.
                basicAuth:
                  properties:
                    username:
                      description: The user name.
                      type: string
                    password:
                      properties:
                        secret:
                          properties:
                            name:
                              description: Name of the Secret.
                              type: string
                            key:
                              description: The key in it whose value is used.
                              type: string
                            namespace:
                              description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                out. A PodMonitoring or an export reads from its own namespace.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret.
                      type: object
                      description: The password.
                  type: object
                  description: Sends a user name and password.
                oauth2:
                  properties:
                    clientID:
                      description: The client's identifier. Needed.
                      type: string
                    clientSecret:
                      properties:
                        secret:
                          properties:
                            name:
                              description: Name of the Secret.
                              type: string
                            key:
                              description: The key in it whose value is used.
                              type: string
                            namespace:
                              description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                out. A PodMonitoring or an export reads from its own namespace.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret.
                      type: object
                      description: The client's secret.
                    tokenURL:
                      description: Where tokens are fetched. Needed.
                      type: string
                    scopes:
                      description: The scopes to ask for.
                      items:
                        type: string
                      type: array
                    endpointParams:
                      additionalProperties:
                        type: string
                      description: More parameters for the token request.
                      type: object
                    tlsConfig:
                      properties:
                        ca:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: PEM certificates of the authorities to trust, in place of the system's.
                        cert:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The PEM client certificate, for mutual TLS.
                        key:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The PEM private key of the client certificate.
                        serverName:
                          description: The name that the server's certificate must have.
                          type: string
                        insecureSkipVerify:
                          description: Accept any server certificate.
                          type: boolean
                        minVersion:
                          description: The oldest TLS version to accept.
                          enum:
                          - TLS10
                          - TLS11
                          - TLS12
                          - TLS13
                          type: string
                        maxVersion:
                          description: The newest TLS version to accept.
                          enum:
                          - TLS10
                          - TLS11
                          - TLS12
                          - TLS13
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: cert and key go together
                        rule: has(self.key) == has(self.cert)
                      description: TLS settings of the token request.
                    proxyUrl:
                      description: A proxy for the token request.
                      maxLength: 2000
                      type: string
                      x-kubernetes-validations:
                      - message: must be a URL with no user or password in it
                        rule: isURL(self) && !self.contains('@')
                  type: object
                  description: Fetches a token with the OAuth 2.0 client credentials grant.
                tls:
                  properties:
                    ca:
                      properties:
                        secret:
                          properties:
                            name:
                              description: Name of the Secret.
                              type: string
                            key:
                              description: The key in it whose value is used.
                              type: string
                            namespace:
                              description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                out. A PodMonitoring or an export reads from its own namespace.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret.
                      type: object
                      description: PEM certificates of the authorities to trust, in place of the system's.
                    cert:
                      properties:
                        secret:
                          properties:
                            name:
                              description: Name of the Secret.
                              type: string
                            key:
                              description: The key in it whose value is used.
                              type: string
                            namespace:
                              description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                out. A PodMonitoring or an export reads from its own namespace.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret.
                      type: object
                      description: The PEM client certificate, for mutual TLS.
                    key:
                      properties:
                        secret:
                          properties:
                            name:
                              description: Name of the Secret.
                              type: string
                            key:
                              description: The key in it whose value is used.
                              type: string
                            namespace:
                              description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                out. A PodMonitoring or an export reads from its own namespace.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret.
                      type: object
                      description: The PEM private key of the client certificate.
                    serverName:
                      description: The name that the server's certificate must have.
                      type: string
                    insecureSkipVerify:
                      description: Accept any server certificate.
                      type: boolean
                    minVersion:
                      description: The oldest TLS version to accept.
                      enum:
                      - TLS10
                      - TLS11
                      - TLS12
                      - TLS13
                      type: string
                    maxVersion:
                      description: The newest TLS version to accept.
                      enum:
                      - TLS10
                      - TLS11
                      - TLS12
                      - TLS13
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: cert and key go together
                    rule: has(self.key) == has(self.cert)
                  description: TLS settings, used with https.
                proxyUrl:
                  description: A proxy to send the requests through, with no user or password in it.
                  maxLength: 2000
                  type: string
                  x-kubernetes-validations:
                  - message: must be a URL with no user or password in it
                    rule: isURL(self) && !self.contains('@')
                name:
                  description: A name for the export, in status and in the collector's own metrics.
                  type: string
                url:
                  description: The address to send to.
                  format: uri
                  type: string
                  x-kubernetes-validations:
                  - message: must be a URL
                    rule: isURL(self) || size(self) == 0
                serviceRef:
                  properties:
                    name:
                      description: Name of the Service.
                      type: string
                    namespace:
                      description: Its namespace; the OperatorConfig's when left out.
                      type: string
                    port:
                      anyOf:
                      - type: integer
                      - type: string
                      description: One of its ports, by name or number.
                      x-kubernetes-int-or-string: true
                    scheme:
                      description: '`http` when left out.'
                      enum:
                      - http
                      - https
                      type: string
                    path:
                      description: The HTTP path, such as `/api/v1/push`.
                      type: string
                  required:
                  - name
                  - port
                  type: object
                  description: A Service to send to, in place of `url`.
                protocol:
                  description: '`remote-write` when left out. `otlp` is OTLP over HTTP, for the OpenTelemetry Collector alone.'
                  enum:
                  - remote-write
                  - otlp
                  type: string
                headers:
                  additionalProperties:
                    type: string
                  description: Headers to send, such as `X-Scope-OrgID`. Not for secrets.
                  type: object
                sigv4:
                  properties:
                    region:
                      description: The store's AWS region.
                      type: string
                    roleArn:
                      description: A role to assume with the collector's own AWS credentials.
                      type: string
                  required:
                  - region
                  type: object
                  description: Signs each request for Amazon's managed Prometheus.
                azureAd:
                  properties:
                    cloud:
                      description: '`AzurePublic` when left out.'
                      enum:
                      - AzurePublic
                      - AzureChina
                      - AzureGovernment
                      type: string
                    managedIdentity:
                      properties:
                        clientID:
                          description: The client ID of a managed identity of the nodes.
                          type: string
                      required:
                      - clientID
                      type: object
                      description: Signs in as a managed identity.
                    sdk:
                      properties:
                        tenantID:
                          description: The tenant; the environment's when left out.
                          type: string
                      type: object
                      description: Signs in with what the collector's environment has, such as a workload identity.
                    oauth2:
                      properties:
                        tenantID:
                          description: The application's tenant.
                          type: string
                        clientID:
                          description: The application's client ID.
                          type: string
                        clientSecret:
                          properties:
                            secret:
                              properties:
                                name:
                                  description: Name of the Secret.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                namespace:
                                  description: Namespace of the Secret, for a ClusterPodMonitoring alone; `default` when left
                                    out. A PodMonitoring or an export reads from its own namespace.
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                              description: A key of a Secret.
                          type: object
                          description: The application's secret.
                      required:
                      - tenantID
                      - clientID
                      - clientSecret
                      type: object
                      description: Signs in as an application, with its client secret.
                  type: object
                  description: Sends a token of Microsoft Entra ID (Azure AD), for Azure Monitor.
                queueConfig:
                  properties:
                    capacity:
                      description: 'For Google''s collector: samples that each shard holds; 10000 when left out.'
                      format: int64
                      type: integer
                    minShards:
                      description: 'For Google''s collector: fewest requests at a time; 1 when left out.'
                      format: int64
                      type: integer
                    maxShards:
                      description: Most requests at a time. A spool uses at most 8, and Google's collector 50.
                      format: int64
                      type: integer
                    maxSamplesPerSend:
                      description: 'Most samples in one request: by default 10000, but 2000 for a cloud''s store, OTLP and
                        Google''s collector.'
                      format: int64
                      type: integer
                    batchSendDeadline:
                      description: 'Longest wait for a request to fill: by default `3s` with stock Prometheus.'
                      format: duration
                      type: string
                    minBackoff:
                      description: Wait before the first retry; `30ms` when left out.
                      format: duration
                      type: string
                    maxBackoff:
                      description: Longest wait between retries; `5s` when left out.
                      format: duration
                      type: string
                    sampleAgeLimit:
                      description: Drops the samples that are older than this; none when left out.
                      format: duration
                      type: string
                    retryOnRateLimit:
                      description: Retries a request that gets 429. On when left out, except with Google's collector.
                      type: boolean
                  type: object
                  description: How samples are batched and retried.
              type: object
              x-kubernetes-validations:
              - message: set either url or serviceRef
                rule: has(self.url) != has(self.serviceRef)
              - message: set only one of authorization, basicAuth and oauth2
                rule: '[has(self.authorization), has(self.basicAuth), has(self.oauth2)].filter(given, given).size() < 2'
              - message: set only one of authorization, basicAuth, oauth2, sigv4 and azureAd
                rule: 'has(self.sigv4) || has(self.azureAd) ? !(has(self.sigv4) && has(self.azureAd) || has(self.authorization)
                  || has(self.basicAuth) || has(self.oauth2)) : true'
            maxItems: 2000
            type: array
          sources:
            properties:
              prometheusOperator:
                properties:
                  enabled:
                    description: Reads ServiceMonitors, PodMonitors, Probes, ScrapeConfigs, PrometheusRules and AlertmanagerConfigs.
                    type: boolean
                  selector:
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that must all be there, with these values.
                        type: object
                      matchExpressions:
                        description: Requirements that must all hold.
                        items:
                          properties:
                            key:
                              description: The label that this requirement is about.
                              type: string
                            operator:
                              description: '`In`, `NotIn`, `Exists` or `DoesNotExist`.'
                              type: string
                            values:
                              description: At least one value for `In` and `NotIn`, else none.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    description: Reads only the objects with these labels. When empty, it reads all.
                  scrapeClasses:
                    description: Settings that monitors share.
                    items:
                      properties:
                        name:
                          description: What a monitor's `scrapeClass` names.
                          type: string
                        default:
                          type: boolean
                          description: Applies it to the monitors that name no class.
                        tlsConfig:
                          properties:
                            ca:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a Secret.
                                  x-kubernetes-map-type: atomic
                                  x-kubernetes-validations:
                                  - message: name the Secret
                                    rule: has(self.name) && size(self.name) > 0
                                configMap:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a ConfigMap.
                                  x-kubernetes-map-type: atomic
                              type: object
                              x-kubernetes-validations:
                              - message: set secret or configMap, not both
                                rule: '!has(self.secret) || !has(self.configMap)'
                              description: The authorities to trust.
                            cert:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a Secret.
                                  x-kubernetes-map-type: atomic
                                  x-kubernetes-validations:
                                  - message: name the Secret
                                    rule: has(self.name) && size(self.name) > 0
                                configMap:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a ConfigMap.
                                  x-kubernetes-map-type: atomic
                              type: object
                              x-kubernetes-validations:
                              - message: set secret or configMap, not both
                                rule: '!has(self.secret) || !has(self.configMap)'
                              description: The client certificate.
                            keySecret:
                              properties:
                                name:
                                  default: ''
                                  description: Name of the object, in the OperatorConfig's namespace.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                optional:
                                  description: 'Has no effect: the key must exist.'
                                  type: boolean
                              required:
                              - key
                              type: object
                              description: The client's private key.
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: name the Secret
                                rule: has(self.name) && size(self.name) > 0
                            serverName:
                              description: The name that the server's certificate must have.
                              type: string
                            insecureSkipVerify:
                              description: Accept any server certificate.
                              type: boolean
                            minVersion:
                              description: The oldest TLS version to accept.
                              type: string
                            maxVersion:
                              description: The newest TLS version to accept.
                              type: string
                            caFile:
                              description: 'In place of `ca`: the path of the service account''s `ca.crt`.'
                              type: string
                          type: object
                          description: TLS settings. A monitor with its own gets only the keys that it lacks.
                        authorization:
                          properties:
                            type:
                              description: The scheme that begins the header.
                              type: string
                            credentials:
                              properties:
                                name:
                                  default: ''
                                  description: Name of the object, in the OperatorConfig's namespace.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                optional:
                                  description: 'Has no effect: the key must exist.'
                                  type: boolean
                              required:
                              - key
                              type: object
                              description: The token.
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: name the Secret
                                rule: has(self.name) && size(self.name) > 0
                            credentialsFile:
                              description: 'In place of `credentials`: the path of the service account''s `token`.'
                              type: string
                          type: object
                          description: A token, for a monitor that sends no credentials of its own.
                        allowTenants:
                          description: Gives the token and the client certificate to monitors outside the trusted namespaces
                            too. Their authors can then read the token.
                          type: boolean
                        relabelings:
                          description: Rules for targets, which run before the monitor's.
                          items:
                            properties:
                              action:
                                description: What the rule does; `replace` when left out.
                                type: string
                              sourceLabels:
                                description: Labels whose joined values are tested.
                                items:
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                                  type: string
                                maxItems: 100
                                type: array
                              separator:
                                description: What joins the values; `;` when left out.
                                type: string
                              regex:
                                description: An RE2 expression that must match the whole value; `(.*)` when left out.
                                maxLength: 10000
                                type: string
                              targetLabel:
                                description: The label that is written or, for the equal actions, compared.
                                type: string
                              replacement:
                                description: What `replace` writes, with `$1` for a group; `$1` when left out.
                                type: string
                              modulus:
                                description: The number of buckets for `hashmod`.
                                format: int64
                                type: integer
                            type: object
                            x-kubernetes-validations:
                            - message: labeldrop needs a regex
                              rule: has(self.regex) || !has(self.action) || self.action != 'labeldrop'
                          maxItems: 100
                          type: array
                        metricRelabelings:
                          description: Rules for samples, which run before the monitor's.
                          items:
                            properties:
                              action:
                                description: What the rule does; `replace` when left out.
                                type: string
                              sourceLabels:
                                description: Labels whose joined values are tested.
                                items:
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                                  type: string
                                maxItems: 100
                                type: array
                              separator:
                                description: What joins the values; `;` when left out.
                                type: string
                              regex:
                                description: An RE2 expression that must match the whole value; `(.*)` when left out.
                                maxLength: 10000
                                type: string
                              targetLabel:
                                description: The label that is written or, for the equal actions, compared.
                                type: string
                              replacement:
                                description: What `replace` writes, with `$1` for a group; `$1` when left out.
                                type: string
                              modulus:
                                description: The number of buckets for `hashmod`.
                                format: int64
                                type: integer
                            type: object
                            x-kubernetes-validations:
                            - message: labeldrop needs a regex
                              rule: has(self.regex) || !has(self.action) || self.action != 'labeldrop'
                          maxItems: 100
                          type: array
                        fallbackScrapeProtocol:
                          description: For a monitor that sets none.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                type: object
                description: The kinds of prometheus-operator.
              annotations:
                properties:
                  enabled:
                    description: 'Scrapes the pods and Services that have `prometheus.io/scrape: "true"`.'
                    type: boolean
                type: object
                description: The `prometheus.io` annotations.
              trustedNamespaces:
                description: Namespaces whose objects from these sources may reach beyond their own namespace. `*` trusts
                  all.
                items:
                  type: string
                type: array
            type: object
            description: Where jobs and rules come from, besides Google's kinds.
          features:
            properties:
              config:
                properties:
                  compression:
                    description: How the config is stored. When left out, gzip above 256 KiB.
                    enum:
                    - none
                    - gzip
                    type: string
                type: object
                description: The collectors' ConfigMap.
              targetStatus:
                properties:
                  enabled:
                    description: Polls the collectors, and writes target health to each monitor's status.
                    type: boolean
                type: object
                description: Target health in the status of monitors.
              targetAllocator:
                properties:
                  enabled:
                    description: Puts the jobs in the ConfigMap `targetallocator`, for an allocator that you run.
                    type: boolean
                  endpoint:
                    description: The allocator's URL, where the collectors ask for their targets.
                    type: string
                  collectorSelector:
                    additionalProperties:
                      type: string
                    description: 'Labels by which the allocator finds the collector pods; `app.kubernetes.io/name: collector`
                      by default.'
                    type: object
                type: object
                description: The OpenTelemetry target allocator.
            type: object
            description: Optional behaviour.
          rules:
            properties:
              alerting:
                properties:
                  alertmanagers:
                    description: The Alertmanagers that receive alerts.
                    items:
                      properties:
                        name:
                          description: Name of its Service.
                          type: string
                        namespace:
                          description: Namespace of its Service.
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'The port of its API: its name in the Service, or the number that its pods listen on.'
                          x-kubernetes-int-or-string: true
                        scheme:
                          description: '`http` or `https`.'
                          type: string
                        pathPrefix:
                          description: What goes before the API's path.
                          type: string
                        apiVersion:
                          description: The version of its API.
                          type: string
                        timeout:
                          description: Time allowed for sending alerts.
                          format: duration
                          type: string
                        authorization:
                          properties:
                            type:
                              description: The scheme that begins the header.
                              type: string
                            credentials:
                              properties:
                                name:
                                  default: ''
                                  description: Name of the object, in the OperatorConfig's namespace.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                optional:
                                  description: 'Has no effect: the key must exist.'
                                  type: boolean
                              required:
                              - key
                              type: object
                              description: The token.
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: name the Secret
                                rule: has(self.name) && size(self.name) > 0
                          type: object
                          description: Sends a token in the Authorization header.
                        tls:
                          properties:
                            ca:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a Secret.
                                  x-kubernetes-map-type: atomic
                                  x-kubernetes-validations:
                                  - message: name the Secret
                                    rule: has(self.name) && size(self.name) > 0
                                configMap:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a ConfigMap.
                                  x-kubernetes-map-type: atomic
                              type: object
                              x-kubernetes-validations:
                              - message: set secret or configMap, not both
                                rule: '!has(self.secret) || !has(self.configMap)'
                              description: The authorities to trust.
                            cert:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a Secret.
                                  x-kubernetes-map-type: atomic
                                  x-kubernetes-validations:
                                  - message: name the Secret
                                    rule: has(self.name) && size(self.name) > 0
                                configMap:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a ConfigMap.
                                  x-kubernetes-map-type: atomic
                              type: object
                              x-kubernetes-validations:
                              - message: set secret or configMap, not both
                                rule: '!has(self.secret) || !has(self.configMap)'
                              description: The client certificate.
                            keySecret:
                              properties:
                                name:
                                  default: ''
                                  description: Name of the object, in the OperatorConfig's namespace.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                optional:
                                  description: 'Has no effect: the key must exist.'
                                  type: boolean
                              required:
                              - key
                              type: object
                              description: The client's private key.
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: name the Secret
                                rule: has(self.name) && size(self.name) > 0
                            serverName:
                              description: The name that the server's certificate must have.
                              type: string
                            insecureSkipVerify:
                              description: Accept any server certificate.
                              type: boolean
                            minVersion:
                              description: The oldest TLS version to accept.
                              type: string
                            maxVersion:
                              description: The newest TLS version to accept.
                              type: string
                          type: object
                          description: TLS settings.
                      required:
                      - name
                      - namespace
                      - port
                      type: object
                    type: array
                type: object
                description: Where alerts go.
              credentials:
                properties:
                  name:
                    default: ''
                    description: Name of the object, in the OperatorConfig's namespace.
                    type: string
                  key:
                    description: The key in it whose value is used.
                    type: string
                  optional:
                    description: 'Has no effect: the key must exist.'
                    type: boolean
                required:
                - key
                type: object
                description: The rule evaluator's Google Cloud key.
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: name the Secret
                  rule: has(self.name) && size(self.name) > 0
              externalLabels:
                additionalProperties:
                  type: string
                description: Labels added to the results of rules. `project_id`, `location` and `cluster` here set their scope.
                type: object
              generatorUrl:
                description: The base of the link in each alert.
                format: uri
                type: string
                x-kubernetes-validations:
                - message: must be a URL
                  rule: isURL(self) || size(self) == 0
              queryProjectID:
                description: The project that Google's evaluator queries.
                type: string
            type: object
            description: The rule evaluator, and where its alerts go.
          managedAlertmanager:
            properties:
              configSecret:
                properties:
                  name:
                    default: ''
                    description: Name of the object, in the OperatorConfig's namespace.
                    type: string
                  key:
                    description: The key in it whose value is used.
                    type: string
                  optional:
                    description: 'Has no effect: the key must exist.'
                    type: boolean
                required:
                - key
                type: object
                description: The Secret that holds its config.
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: name the Secret
                  rule: has(self.name) && size(self.name) > 0
              externalURL:
                description: The address at which people reach it.
                format: uri
                type: string
                x-kubernetes-validations:
                - message: must be a URL
                  rule: isURL(self) || size(self) == 0
            type: object
            default:
              configSecret:
                key: alertmanager.yaml
                name: alertmanager
            description: The Alertmanager that runs beside the rule evaluator.
          scaling:
            properties:
              vpa:
                properties:
                  enabled:
                    description: Turns vertical pod autoscaling on.
                    type: boolean
                type: object
                description: Vertical pod autoscaling.
            type: object
            description: For autoscaling. promstage does not act on it.
          status:
            properties:
              observedGeneration:
                default: -1
                description: The generation that this status is about.
                format: int64
                type: integer
              stage:
                description: The stage that the last pass is in or ended at, or `complete` or `paused`.
                type: string
              stageStatus:
                description: '`success`, `failed` or `in progress`.'
                type: string
              lastMessage:
                description: The outcome of the last pass.
                type: string
              attempts:
                description: Failures in a row of the failed stage, while retrying.
                format: int64
                type: integer
              nextRetryTime:
                description: When the next pass is due, while retrying.
                format: date-time
                type: string
              stages:
                description: Every stage, in order.
                items:
                  properties:
                    name:
                      description: The stage.
                      type: string
                    result:
                      description: '`success`, `warning`, `failed`, `in progress` or `pending`.'
                      type: string
                    message:
                      description: What it did, or why it could not.
                      type: string
                    lastTransitionTime:
                      description: When `result` last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  - result
                  type: object
                type: array
              monitors:
                properties:
                  accepted:
                    description: Monitors that are in the config.
                    format: int64
                    type: integer
                  rejected:
                    description: Monitors that are not. Each has the cause in its own status.
                    format: int64
                    type: integer
                  jobs:
                    description: Scrape jobs in the config.
                    format: int64
                    type: integer
                type: object
                description: Counts of the monitors in the published config.
              config:
                properties:
                  hash:
                    description: The hash of its text.
                    type: string
                  bytes:
                    description: Its size unpacked.
                    format: int64
                    type: integer
                  storedBytes:
                    description: Its size in its parts, or else in the ConfigMap, which holds 1 MiB.
                    format: int64
                    type: integer
                  parts:
                    description: If it is spread over parts, the number of namespaces that have one.
                    format: int64
                    type: integer
                  limitBytes:
                    description: If it is spread over parts, the limit of `storedBytes`.
                    format: int64
                    type: integer
                  compression:
                    description: '`gzip` or `none`.'
                    type: string
                type: object
                description: The published config.
              outputs:
                description: The further outputs that are in use. Each also has a condition.
                items:
                  properties:
                    name:
                      description: The output, as `promstage render --for` names it.
                      type: string
                    monitors:
                      properties:
                        accepted:
                          description: Monitors that are in the config.
                          format: int64
                          type: integer
                        rejected:
                          description: Monitors that are not. Each has the cause in its own status.
                          format: int64
                          type: integer
                        jobs:
                          description: Scrape jobs in the config.
                          format: int64
                          type: integer
                      type: object
                      description: Counts of the objects in what is published.
                    config:
                      properties:
                        hash:
                          description: The hash of its text.
                          type: string
                        bytes:
                          description: Its size unpacked.
                          format: int64
                          type: integer
                        storedBytes:
                          description: Its size in its parts, or else in the ConfigMap, which holds 1 MiB.
                          format: int64
                          type: integer
                        parts:
                          description: If it is spread over parts, the number of namespaces that have one.
                          format: int64
                          type: integer
                        limitBytes:
                          description: If it is spread over parts, the limit of `storedBytes`.
                          format: int64
                          type: integer
                        compression:
                          description: '`gzip` or `none`.'
                          type: string
                      type: object
                      description: What is published.
                  required:
                  - name
                  type: object
                type: array
              rejectedObjects:
                description: Up to 50 rejected objects that have no status of their own, and Services that a monitor leaves
                  out.
                items:
                  properties:
                    object:
                      description: Its kind, namespace and name.
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The field, the cause and the fix.
                      type: string
                  required:
                  - object
                  type: object
                type: array
              narrowedNamespaces:
                description: Up to 50 namespaces that are not trusted, and whose rules need the cluster's own series.
                items:
                  properties:
                    namespace:
                      description: The namespace.
                      type: string
                    message:
                      description: How many of its rules this concerns, and the value to set.
                      type: string
                  required:
                  - namespace
                  type: object
                type: array
              failingObjects:
                description: With target status, up to 50 such objects whose scrapes fail.
                items:
                  properties:
                    object:
                      description: Its kind, namespace and name.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    failedTargets:
                      description: How many of them failed their last scrape.
                      format: int64
                      type: integer
                    lastError:
                      description: Why one of them failed.
                      type: string
                  required:
                  - object
                  type: object
                type: array
              exports:
                description: The exports of the published config.
                items:
                  properties:
                    name:
                      description: The export's name.
                      type: string
                    url:
                      description: Where it sends, without password and query.
                      type: string
                  type: object
                type: array
              exportHealth:
                description: Whether the samples of each export arrive.
                items:
                  properties:
                    name:
                      description: The export's name, or its place in `exports`.
                      type: string
                    state:
                      description: 'The worst of any collector: `dropping`, `delayed`, `sending` or `idle`; else `unknown`.'
                      type: string
                    collectors:
                      description: Collectors that report on it.
                      format: int64
                      type: integer
                    affected:
                      description: How many of them drop or delay its samples.
                      format: int64
                      type: integer
                    answer:
                      description: The store's answer while it fails, or while it refuses the samples of single monitors.
                      type: string
                    lost:
                      description: The samples that were lost in the present fault.
                      format: int64
                      type: integer
                    cause:
                      description: Why most of them were lost.
                      type: string
                    refused:
                      description: The samples of single monitors in the requests that the store has lately refused.
                      format: int64
                      type: integer
                  type: object
                type: array
              collectors:
                properties:
                  desired:
                    description: Collectors that should run.
                    format: int64
                    type: integer
                  ready:
                    description: Collectors that are ready.
                    format: int64
                    type: integer
                  loaded:
                    description: Collectors that have loaded this config. Absent where that cannot be known.
                    format: int64
                    type: integer
                  version:
                    description: The versions that they run, where known.
                    type: string
                  mostJobs:
                    description: The most jobs that one of them has. Each sidecar's `/status` has its own number.
                    format: int64
                    type: integer
                  unfiltered:
                    description: Collectors that fell back to loading every job. `CollectorsReady` says why.
                    format: int64
                    type: integer
                  deployments:
                    description: The collectors for targets that are on no node, if in use.
                    items:
                      properties:
                        name:
                          description: The Deployment.
                          type: string
                        desired:
                          description: Collectors that should run.
                          format: int64
                          type: integer
                        ready:
                          description: Collectors that are ready.
                          format: int64
                          type: integer
                        loaded:
                          description: Collectors that have loaded their config. Absent where that cannot be known.
                          format: int64
                          type: integer
                      required:
                      - name
                      type: object
                    type: array
                type: object
                description: The collectors.
              kubeletTargets:
                description: With `kubeletScraping`; see the condition `KubeletsScraped`.
                items:
                  properties:
                    name:
                      description: 'The job: `kubelet/metrics` or `kubelet/cadvisor`.'
                      type: string
                    activeTargets:
                      description: The kubelets that the collectors have found.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them failed their last scrape.
                      format: int64
                      type: integer
                    node:
                      description: The node of one that failed.
                      type: string
                    lastError:
                      description: Why that one failed.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              conditions:
                description: '`Ready`, `Healthy`, one for each component, and more.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation that this condition is about.
                      format: int64
                      type: integer
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            default:
              observedGeneration: -1
            description: What the operator has seen and done.
        type: object
  - name: v1alpha1
    served: true
    storage: false
    deprecated: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Stage
      type: string
      jsonPath: .status.stage
    - name: Stage status
      type: string
      jsonPath: .status.stageStatus
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Monitors
      type: integer
      jsonPath: .status.monitors.accepted
    - name: Rejected
      type: integer
      jsonPath: .status.monitors.rejected
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.lastMessage
      priority: 1
    schema:
      openAPIV3Schema:
        description: Settings for all collectors, and the place where the operator reports.
        properties:
          apiVersion:
            type: string
            description: The group and version of this object's schema.
          kind:
            type: string
            description: The kind of this object.
          metadata:
            type: object
          collection:
            properties:
              externalLabels:
                additionalProperties:
                  type: string
                description: Labels added to all that is exported. `project_id`, `location` and `cluster` here win over the
                  flags.
                type: object
              filter:
                properties:
                  matchOneOf:
                    description: Series selectors such as `{job="web"}`. Only what matches one is sent.
                    items:
                      type: string
                    type: array
                type: object
                description: Which series are exported.
              credentials:
                properties:
                  name:
                    default: ''
                    description: Name of the object, in the OperatorConfig's namespace.
                    type: string
                  key:
                    description: The key in it whose value is used.
                    type: string
                  optional:
                    description: 'Has no effect: the key must exist.'
                    type: boolean
                required:
                - key
                type: object
                description: The Google Cloud key that Google's collector exports with.
                x-kubernetes-map-type: atomic
              utf8Names:
                description: Lets Prometheus 3 take names such as `http.server.active` from targets, in place of `http_server_active`.
                type: boolean
            type: object
            description: What all collectors do.
          rules:
            properties:
              alerting:
                properties:
                  alertmanagers:
                    description: The Alertmanagers that receive alerts.
                    items:
                      properties:
                        name:
                          description: Name of its Service.
                          type: string
                        namespace:
                          description: Namespace of its Service.
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'The port of its API: its name in the Service, or the number that its pods listen on.'
                          x-kubernetes-int-or-string: true
                        scheme:
                          description: '`http` or `https`.'
                          type: string
                        pathPrefix:
                          description: What goes before the API's path.
                          type: string
                        apiVersion:
                          description: The version of its API.
                          type: string
                        timeout:
                          description: Time allowed for sending alerts.
                          type: string
                        authorization:
                          properties:
                            type:
                              description: The scheme that begins the header.
                              type: string
                            credentials:
                              properties:
                                name:
                                  default: ''
                                  description: Name of the object, in the OperatorConfig's namespace.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                optional:
                                  description: 'Has no effect: the key must exist.'
                                  type: boolean
                              required:
                              - key
                              type: object
                              description: The token.
                              x-kubernetes-map-type: atomic
                          type: object
                          description: Sends a token in the Authorization header.
                        tls:
                          properties:
                            ca:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a Secret.
                                  x-kubernetes-map-type: atomic
                                configMap:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a ConfigMap.
                                  x-kubernetes-map-type: atomic
                              type: object
                              description: The authorities to trust.
                            cert:
                              properties:
                                secret:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a Secret.
                                  x-kubernetes-map-type: atomic
                                configMap:
                                  properties:
                                    name:
                                      default: ''
                                      description: Name of the object, in the OperatorConfig's namespace.
                                      type: string
                                    key:
                                      description: The key in it whose value is used.
                                      type: string
                                    optional:
                                      description: 'Has no effect: the key must exist.'
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  description: A key of a ConfigMap.
                                  x-kubernetes-map-type: atomic
                              type: object
                              description: The client certificate.
                            keySecret:
                              properties:
                                name:
                                  default: ''
                                  description: Name of the object, in the OperatorConfig's namespace.
                                  type: string
                                key:
                                  description: The key in it whose value is used.
                                  type: string
                                optional:
                                  description: 'Has no effect: the key must exist.'
                                  type: boolean
                              required:
                              - key
                              type: object
                              description: The client's private key.
                              x-kubernetes-map-type: atomic
                            serverName:
                              description: The name that the server's certificate must have.
                              type: string
                            insecureSkipVerify:
                              description: Accept any server certificate.
                              type: boolean
                          type: object
                          description: TLS settings.
                      required:
                      - name
                      - namespace
                      - port
                      type: object
                    type: array
                type: object
                description: Where alerts go.
              credentials:
                properties:
                  name:
                    default: ''
                    description: Name of the object, in the OperatorConfig's namespace.
                    type: string
                  key:
                    description: The key in it whose value is used.
                    type: string
                  optional:
                    description: 'Has no effect: the key must exist.'
                    type: boolean
                required:
                - key
                type: object
                description: The rule evaluator's Google Cloud key.
                x-kubernetes-map-type: atomic
              externalLabels:
                additionalProperties:
                  type: string
                description: Labels added to the results of rules. `project_id`, `location` and `cluster` here set their scope.
                type: object
              queryProjectID:
                description: The project that Google's evaluator queries.
                type: string
            type: object
            description: The rule evaluator, and where its alerts go.
          status:
            properties:
              observedGeneration:
                default: -1
                description: The generation that this status is about.
                format: int64
                type: integer
              stage:
                description: The stage that the last pass is in or ended at, or `complete` or `paused`.
                type: string
              stageStatus:
                description: '`success`, `failed` or `in progress`.'
                type: string
              lastMessage:
                description: The outcome of the last pass.
                type: string
              attempts:
                description: Failures in a row of the failed stage, while retrying.
                format: int64
                type: integer
              nextRetryTime:
                description: When the next pass is due, while retrying.
                format: date-time
                type: string
              stages:
                description: Every stage, in order.
                items:
                  properties:
                    name:
                      description: The stage.
                      type: string
                    result:
                      description: '`success`, `warning`, `failed`, `in progress` or `pending`.'
                      type: string
                    message:
                      description: What it did, or why it could not.
                      type: string
                    lastTransitionTime:
                      description: When `result` last changed.
                      format: date-time
                      type: string
                  required:
                  - name
                  - result
                  type: object
                type: array
              monitors:
                properties:
                  accepted:
                    description: Monitors that are in the config.
                    format: int64
                    type: integer
                  rejected:
                    description: Monitors that are not. Each has the cause in its own status.
                    format: int64
                    type: integer
                  jobs:
                    description: Scrape jobs in the config.
                    format: int64
                    type: integer
                type: object
                description: Counts of the monitors in the published config.
              config:
                properties:
                  hash:
                    description: The hash of its text.
                    type: string
                  bytes:
                    description: Its size unpacked.
                    format: int64
                    type: integer
                  storedBytes:
                    description: Its size in its parts, or else in the ConfigMap, which holds 1 MiB.
                    format: int64
                    type: integer
                  parts:
                    description: If it is spread over parts, the number of namespaces that have one.
                    format: int64
                    type: integer
                  limitBytes:
                    description: If it is spread over parts, the limit of `storedBytes`.
                    format: int64
                    type: integer
                  compression:
                    description: '`gzip` or `none`.'
                    type: string
                type: object
                description: The published config.
              outputs:
                description: The further outputs that are in use. Each also has a condition.
                items:
                  properties:
                    name:
                      description: The output, as `promstage render --for` names it.
                      type: string
                    monitors:
                      properties:
                        accepted:
                          description: Monitors that are in the config.
                          format: int64
                          type: integer
                        rejected:
                          description: Monitors that are not. Each has the cause in its own status.
                          format: int64
                          type: integer
                        jobs:
                          description: Scrape jobs in the config.
                          format: int64
                          type: integer
                      type: object
                      description: Counts of the objects in what is published.
                    config:
                      properties:
                        hash:
                          description: The hash of its text.
                          type: string
                        bytes:
                          description: Its size unpacked.
                          format: int64
                          type: integer
                        storedBytes:
                          description: Its size in its parts, or else in the ConfigMap, which holds 1 MiB.
                          format: int64
                          type: integer
                        parts:
                          description: If it is spread over parts, the number of namespaces that have one.
                          format: int64
                          type: integer
                        limitBytes:
                          description: If it is spread over parts, the limit of `storedBytes`.
                          format: int64
                          type: integer
                        compression:
                          description: '`gzip` or `none`.'
                          type: string
                      type: object
                      description: What is published.
                  required:
                  - name
                  type: object
                type: array
              rejectedObjects:
                description: Up to 50 rejected objects that have no status of their own, and Services that a monitor leaves
                  out.
                items:
                  properties:
                    object:
                      description: Its kind, namespace and name.
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The field, the cause and the fix.
                      type: string
                  required:
                  - object
                  type: object
                type: array
              narrowedNamespaces:
                description: Up to 50 namespaces that are not trusted, and whose rules need the cluster's own series.
                items:
                  properties:
                    namespace:
                      description: The namespace.
                      type: string
                    message:
                      description: How many of its rules this concerns, and the value to set.
                      type: string
                  required:
                  - namespace
                  type: object
                type: array
              failingObjects:
                description: With target status, up to 50 such objects whose scrapes fail.
                items:
                  properties:
                    object:
                      description: Its kind, namespace and name.
                      type: string
                    activeTargets:
                      description: How many targets the collectors have for it.
                      format: int64
                      type: integer
                    failedTargets:
                      description: How many of them failed their last scrape.
                      format: int64
                      type: integer
                    lastError:
                      description: Why one of them failed.
                      type: string
                  required:
                  - object
                  type: object
                type: array
              exports:
                description: The exports of the published config.
                items:
                  properties:
                    name:
                      description: The export's name.
                      type: string
                    url:
                      description: Where it sends, without password and query.
                      type: string
                  type: object
                type: array
              exportHealth:
                description: Whether the samples of each export arrive.
                items:
                  properties:
                    name:
                      description: The export's name, or its place in `exports`.
                      type: string
                    state:
                      description: 'The worst of any collector: `dropping`, `delayed`, `sending` or `idle`; else `unknown`.'
                      type: string
                    collectors:
                      description: Collectors that report on it.
                      format: int64
                      type: integer
                    affected:
                      description: How many of them drop or delay its samples.
                      format: int64
                      type: integer
                    answer:
                      description: The store's answer while it fails, or while it refuses the samples of single monitors.
                      type: string
                    lost:
                      description: The samples that were lost in the present fault.
                      format: int64
                      type: integer
                    cause:
                      description: Why most of them were lost.
                      type: string
                    refused:
                      description: The samples of single monitors in the requests that the store has lately refused.
                      format: int64
                      type: integer
                  type: object
                type: array
              collectors:
                properties:
                  desired:
                    description: Collectors that should run.
                    format: int64
                    type: integer
                  ready:
                    description: Collectors that are ready.
                    format: int64
                    type: integer
                  loaded:
                    description: Collectors that have loaded this config. Absent where that cannot be known.
                    format: int64
                    type: integer
                  version:
                    description: The versions that they run, where known.
                    type: string
                  mostJobs:
                    description: The most jobs that one of them has. Each sidecar's `/status` has its own number.
                    format: int64
                    type: integer
                  unfiltered:
                    description: Collectors that fell back to loading every job. `CollectorsReady` says why.
                    format: int64
                    type: integer
                  deployments:
                    description: The collectors for targets that are on no node, if in use.
                    items:
                      properties:
                        name:
                          description: The Deployment.
                          type: string
                        desired:
                          description: Collectors that should run.
                          format: int64
                          type: integer
                        ready:
                          description: Collectors that are ready.
                          format: int64
                          type: integer
                        loaded:
                          description: Collectors that have loaded their config. Absent where that cannot be known.
                          format: int64
                          type: integer
                      required:
                      - name
                      type: object
                    type: array
                type: object
                description: The collectors.
              kubeletTargets:
                description: With `kubeletScraping`; see the condition `KubeletsScraped`.
                items:
                  properties:
                    name:
                      description: 'The job: `kubelet/metrics` or `kubelet/cadvisor`.'
                      type: string
                    activeTargets:
                      description: The kubelets that the collectors have found.
                      format: int64
                      type: integer
                    unhealthyTargets:
                      description: How many of them failed their last scrape.
                      format: int64
                      type: integer
                    node:
                      description: The node of one that failed.
                      type: string
                    lastError:
                      description: Why that one failed.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              conditions:
                description: '`Ready`, `Healthy`, one for each component, and more.'
                items:
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: '`True`, `False` or `Unknown`.'
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      type: string
                    message:
                      description: The cause and the fix, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation that this condition is about.
                      format: int64
                      type: integer
                  required:
                  - type
                  - status
                  type: object
                type: array
            type: object
            default:
              observedGeneration: -1
            description: What the operator has seen and done.
        type: object
