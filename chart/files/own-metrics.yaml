# The scrape jobs of the chart's components, by the name of each job. A job keeps only the metrics that it lists, and the
# memory, CPU time and start time of its process. It exists while its `component` is installed.
promstage-collector:
  component: collectors
  pods: {app.kubernetes.io/name: [collector, collector-cluster]}
  port: prom-metrics
  metrics:
    - prometheus_agent_active_series
    - prometheus_config_last_reload_successful
    - prometheus_remote_storage_samples_total
    - prometheus_remote_storage_samples_failed_total
    - prometheus_remote_storage_samples_pending
    - prometheus_target_scrapes_exceeded_sample_limit_total
promstage-store:
  component: store
  pods: {app.kubernetes.io/component: [store]}
  port: (router-)?metrics
  metrics:
    - promstage_store_requests_total
    - prometheus_tsdb_head_series
    - prometheus_tsdb_head_samples_appended_total
    - prometheus_tsdb_storage_blocks_bytes
    - prometheus_tsdb_size_retentions_total
    - prometheus_tsdb_wal_writes_failed_total
    - thanos_receive_write_samples_count
    - thanos_receive_write_samples_sum
    - grpc_client_handled_total
    - thanos_shipper_uploads_total
    - thanos_objstore_bucket_operation_failures_total
    - thanos_compact_halted
    - thanos_compact_iterations_total
    - thanos_bucket_store_blocks_loaded
promstage-gateway:
  component: gateway
  pods: {app.kubernetes.io/name: [promstage-gateway]}
  port: metrics
  metrics:
    - promstage_gateway_requests_total
promstage-gateway-query:
  component: store
  pods: {app.kubernetes.io/name: [promstage-gateway]}
  port: metrics
  path: /metrics/query
  metrics:
    - thanos_query_concurrent_gate_queries_in_flight
promstage-evaluator:
  component: evaluator
  pods: {app.kubernetes.io/name: [rule-evaluator]}
  port: sidecar
  metrics:
    - promstage_evaluator_queries_total
    - promstage_evaluator_alert_sends_total
promstage-evaluator-rule:
  component: evaluator
  pods: {app.kubernetes.io/name: [rule-evaluator]}
  port: sidecar
  path: /metrics/rule
  metrics:
    - prometheus_rule_evaluations_total
    - prometheus_rule_evaluation_failures_total
    - prometheus_rule_group_iterations_missed_total
    - prometheus_rule_group_last_duration_seconds
    - prometheus_tsdb_head_series
    - prometheus_tsdb_size_retentions_total
    - prometheus_tsdb_wal_writes_failed_total
    - thanos_shipper_uploads_total
    - thanos_objstore_bucket_operation_failures_total
promstage-evaluator-query:
  component: evaluator
  pods: {app.kubernetes.io/name: [rule-evaluator]}
  port: sidecar
  path: /metrics/query
  metrics:
    - thanos_query_concurrent_gate_queries_in_flight
promstage-alertmanager:
  component: alertmanager
  pods: {app.kubernetes.io/name: [promstage-alertmanager]}
  port: sidecar
  metrics:
    - alertmanager_alerts
    - alertmanager_silences
    - alertmanager_cluster_members
    - alertmanager_config_last_reload_successful
    - alertmanager_notifications_total
    - alertmanager_notifications_failed_total
