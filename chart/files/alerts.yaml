groups:
  - name: promstage
    rules:
      - alert: PromstageHasNoLeader
        expr: max by (cluster) (promstage_leader) == 0 or absent(promstage_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica leads, so changes to monitors do not reach the collectors.
      - alert: PromstageStageFailing
        expr: max by (cluster, stage) (promstage_stage_failing) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The stage {{ $labels.stage }} keeps failing. Run promstage status.
      - alert: PromstageCollectorsBehind
        expr: >-
          max by (cluster) (promstage_collectors{state="loaded"})
          < max by (cluster) (promstage_collectors{state="desired"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some collectors have not loaded the published config. Run promstage status.
      - alert: PromstageExportDropsSamples
        expr: sum by (cluster, export) (increase(promstage_export_dropped_samples_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The export {{ $labels.export }} loses samples. promstage status has the store's answer.
      - alert: PromstageExportDelayed
        expr: max by (cluster, export) (promstage_export_lag_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Samples for {{ $labels.export }} have waited {{ $value | humanizeDuration }}. Run promstage status.
      - alert: PromstageConfigNearlyFull
        expr: max by (cluster, form) (promstage_config_bytes / promstage_config_limit_bytes) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.form }} config is at {{ $value | humanizePercentage }} of its limit.
      - alert: PromstageMonitorsRejected
        expr: max by (cluster) (promstage_monitors{state="rejected"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} monitors are rejected. promstage status lists the causes."
      - alert: PromstageObjectsRejected
        expr: max by (cluster, output) (promstage_output_objects{state="rejected", output!="nodes"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects of the output {{ $labels.output }} are rejected. promstage status has the causes."
      - alert: PromstageLeftPaused
        expr: max by (cluster) (promstage_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The OperatorConfig has had the annotation promstage/paused for an hour.
      - alert: PromstageComponentUnhealthy
        expr: max by (cluster, condition) (promstage_component_healthy) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The condition {{ $labels.condition }} is not True. promstage status has the cause.
  # These name the operator's namespace, since a tenant may run the same programs or give a job the same name.
  - name: promstage-components
    rules:
      - alert: PromstagePodDown
        expr: max by (cluster, job, instance) (up{namespace="gmp-system", job=~"promstage(-.+)?"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} of the job {{ $labels.job }} does not answer. Look at its pod."
      - alert: PromstageCollectorSamplesMissing
        expr: >-
          max by (cluster) (promstage_collectors{namespace="gmp-system", state="ready"})
          > count by (cluster) (up{namespace="gmp-system", job="promstage-collector", top_level_controller_type="DaemonSet"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The store has no recent samples from some ready collectors. Check their logs and their nodes' clocks.
      # Any tenant can send colliding samples. Two replicas then answer AlreadyExists, and the third write is canceled.
      - alert: PromstageStoreReplicationFailing
        expr: >-
          sum by (cluster) (rate(grpc_client_handled_total{namespace="gmp-system", job="promstage-store",
          grpc_method="RemoteWrite", grpc_code!~"OK|AlreadyExists|Canceled"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A replica of the store misses writes, so new samples have fewer copies. Run promstage status.
      - alert: PromstageObjectStorageFailing
        expr: sum by (cluster, pod) (rate(thanos_objstore_bucket_operation_failures_total{namespace="gmp-system"}[10m])) > 0
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} cannot upload blocks to object storage, or cannot read them. Its log has the cause."
      - alert: PromstageCompactorHalted
        expr: max by (cluster) (thanos_compact_halted{namespace="gmp-system"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The compactor has halted, so the bucket grows without limit. Its log has the cause.
      - alert: PromstageVolumeWritesFailing
        expr: sum by (cluster, pod) (rate(prometheus_tsdb_wal_writes_failed_total{namespace="gmp-system"}[10m])) > 0
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} cannot write samples to its volume. Check that the volume has room."
      # A pod that uploads its blocks loses nothing when it deletes its own copy.
      - alert: PromstageSizeRetentionDeletesSamples
        expr: >-
          sum by (cluster, pod) (increase(prometheus_tsdb_size_retentions_total{namespace="gmp-system"}[3h])) > 0
          unless on (cluster, pod) thanos_shipper_uploads_total{namespace="gmp-system"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} deletes samples before their retention time. Raise its volume's size and its size limit."
      - alert: PromstageEvaluationsMissed
        expr: >-
          sum by (cluster, rule_group) (rate(prometheus_rule_group_iterations_missed_total{namespace="gmp-system",
          job="promstage-evaluator-rule"}[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: The group {{ $labels.rule_group | reReplaceAll ".*/" "" }} takes longer than its interval.
      - alert: PromstageAlertsNotSent
        expr: >-
          sum by (cluster, pod, alertmanager)
          (rate(promstage_evaluator_alert_sends_total{namespace="gmp-system", result="failed"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} cannot send to a replica of {{ $labels.alertmanager }}. Run promstage status."
      - alert: PromstageNotificationsFailing
        expr: >-
          sum by (cluster, receiver_name, integration)
          (rate(alertmanager_notifications_failed_total{namespace="gmp-system", job="promstage-alertmanager"}[10m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.integration }} of the receiver {{ $labels.receiver_name }} fails. Run promstage status.
