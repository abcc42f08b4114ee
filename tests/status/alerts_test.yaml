rule_files: [../../docs/signals/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'promstage_leader{cluster="well",pod="a"}', values: 1x70}
      - {series: 'promstage_leader{cluster="well",pod="b"}', values: 0x70}
      - {series: 'promstage_stage_failing{cluster="well",stage="apply"}', values: 1x5 0x65}
      - {series: 'promstage_collectors{cluster="well",state="desired"}', values: 3x70}
      - {series: 'promstage_collectors{cluster="well",state="loaded"}', values: 3x70}
      - {series: 'promstage_config_bytes{cluster="well",form="stored"}', values: 70x70}
      - {series: 'promstage_config_limit_bytes{cluster="well",form="stored"}', values: 100x70}
      - {series: 'promstage_monitors{cluster="well",state="rejected"}', values: 0x70}
      - {series: 'promstage_paused{cluster="well"}', values: 0x70}
      - {series: 'promstage_leader{cluster="ill"}', values: 0x70}
      - {series: 'promstage_stage_failing{cluster="ill",stage="apply"}', values: 1x70}
      - {series: 'promstage_collectors{cluster="ill",state="desired"}', values: 3x70}
      - {series: 'promstage_collectors{cluster="ill",state="loaded"}', values: 2x70}
      - {series: 'promstage_config_bytes{cluster="ill",form="stored"}', values: 90x70}
      - {series: 'promstage_config_limit_bytes{cluster="ill",form="stored"}', values: 100x70}
      - {series: 'promstage_monitors{cluster="ill",state="rejected"}', values: 2x70}
      - {series: 'promstage_paused{cluster="ill"}', values: 1x70}
      - {series: 'promstage_export_dropped_samples_total{cluster="well",export="main"}', values: 0 5x69}
      - {series: 'promstage_export_lag_seconds{cluster="well",export="main"}', values: 10x70}
      - {series: 'promstage_export_dropped_samples_total{cluster="ill",export="main"}', values: 0+5x70}
      - {series: 'promstage_export_lag_seconds{cluster="ill",export="main"}', values: 0+60x70}
      - {series: 'promstage_output_objects{cluster="well",output="rules",state="rejected"}', values: 0x70}
      - {series: 'promstage_output_objects{cluster="ill",output="rules",state="rejected"}', values: 1x70}
      # In the well cluster, each fault is brief or is in a tenant's namespace.
      - {series: 'promstage_component_healthy{cluster="well",namespace="gmp-system",condition="StoreReady"}', values: 0x10 1x60}
      - {series: 'promstage_component_healthy{cluster="ill",namespace="gmp-system",condition="StoreReady"}', values: 0x70}
      - {series: 'up{cluster="well",namespace="gmp-system",job="promstage-store",instance="a"}', values: 0x10 1x60}
      - {series: 'up{cluster="ill",namespace="gmp-system",job="promstage-store",instance="a"}', values: 0x70}
      - {series: 'up{cluster="well",namespace="shop",job="promstage-store",instance="a"}', values: 0x70}
      - {series: 'promstage_collectors{cluster="well",namespace="gmp-system",state="ready"}', values: 1x70}
      - {series: 'promstage_collectors{cluster="ill",namespace="gmp-system",state="ready"}', values: 2x70}
      - {series: 'up{cluster="well",namespace="gmp-system",job="promstage-collector",top_level_controller_type="DaemonSet"}', values: 1x70}
      - {series: 'up{cluster="ill",namespace="gmp-system",job="promstage-collector",top_level_controller_type="DaemonSet"}', values: 1x70}
      - {series: 'grpc_client_handled_total{cluster="well",namespace="gmp-system",job="promstage-store",grpc_method="RemoteWrite",grpc_code="Unavailable"}', values: 0x40 1x30}
      - {series: 'grpc_client_handled_total{cluster="ill",namespace="gmp-system",job="promstage-store",grpc_method="RemoteWrite",grpc_code="Unavailable"}', values: 0+1x70}
      - {series: 'grpc_client_handled_total{cluster="well",namespace="shop",job="promstage-store",grpc_method="RemoteWrite",grpc_code="Unavailable"}', values: 0+1x70}
      - {series: 'grpc_client_handled_total{cluster="well",namespace="gmp-system",job="promstage-store",grpc_method="RemoteWrite",grpc_code="AlreadyExists"}', values: 0+1x70}
      - {series: 'thanos_objstore_bucket_operation_failures_total{cluster="well",namespace="gmp-system",pod="a"}', values: 0x40 1x30}
      - {series: 'thanos_objstore_bucket_operation_failures_total{cluster="ill",namespace="gmp-system",pod="a"}', values: 0+1x70}
      - {series: 'thanos_objstore_bucket_operation_failures_total{cluster="well",namespace="shop",pod="a"}', values: 0+1x70}
      - {series: 'thanos_compact_halted{cluster="well",namespace="gmp-system",pod="a"}', values: 0x70}
      - {series: 'thanos_compact_halted{cluster="ill",namespace="gmp-system",pod="a"}', values: 1x70}
      - {series: 'thanos_compact_halted{cluster="well",namespace="shop",pod="a"}', values: 1x70}
      - {series: 'prometheus_tsdb_wal_writes_failed_total{cluster="well",namespace="gmp-system",pod="a"}', values: 0x40 1x30}
      - {series: 'prometheus_tsdb_wal_writes_failed_total{cluster="ill",namespace="gmp-system",pod="a"}', values: 0+1x70}
      - {series: 'prometheus_tsdb_wal_writes_failed_total{cluster="well",namespace="shop",pod="a"}', values: 0+1x70}
      - {series: 'prometheus_tsdb_size_retentions_total{cluster="well",namespace="gmp-system",pod="a"}', values: 0x40 1x30}
      - {series: 'prometheus_tsdb_size_retentions_total{cluster="ill",namespace="gmp-system",pod="a"}', values: 0x40 1x30}
      - {series: 'thanos_shipper_uploads_total{cluster="well",namespace="gmp-system",pod="a"}', values: 1x70}
      - {series: 'prometheus_rule_group_iterations_missed_total{cluster="well",namespace="gmp-system",job="promstage-evaluator-rule",rule_group="/rules/globalrules__a.yaml;slow"}', values: 0x40 1x30}
      - {series: 'prometheus_rule_group_iterations_missed_total{cluster="ill",namespace="gmp-system",job="promstage-evaluator-rule",rule_group="/rules/globalrules__a.yaml;slow"}', values: 0+1x70}
      - {series: 'prometheus_rule_group_iterations_missed_total{cluster="well",namespace="shop",job="promstage-evaluator-rule",rule_group="/rules/globalrules__a.yaml;slow"}', values: 0+1x70}
      - {series: 'promstage_evaluator_alert_sends_total{cluster="well",namespace="gmp-system",result="failed"}', values: 0x40 1x30}
      - {series: 'promstage_evaluator_alert_sends_total{cluster="ill",namespace="gmp-system",result="failed"}', values: 0+1x70}
      - {series: 'promstage_evaluator_alert_sends_total{cluster="well",namespace="shop",result="failed"}', values: 0+1x70}
      - {series: 'alertmanager_notifications_failed_total{cluster="well",namespace="gmp-system",job="promstage-alertmanager",receiver_name="team",integration="webhook"}', values: 0x40 1x30}
      - {series: 'alertmanager_notifications_failed_total{cluster="ill",namespace="gmp-system",job="promstage-alertmanager",receiver_name="team",integration="webhook"}', values: 0+1x70}
      - {series: 'alertmanager_notifications_failed_total{cluster="well",namespace="shop",job="promstage-alertmanager",receiver_name="team",integration="webhook"}', values: 0+1x70}
    promql_expr_test:
      - expr: count by (cluster) (count by (cluster, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 65m
        exp_samples:
          - {labels: '{cluster="ill"}', value: 20}
      - expr: count(last_over_time(ALERTS{cluster="well",alertstate="firing"}[70m]))
        eval_time: 70m
        exp_samples: []
    alert_rule_test:
      - alertname: PromstageEvaluationsMissed
        eval_time: 65m
        exp_alerts:
          - exp_labels: {cluster: ill, severity: warning, rule_group: /rules/globalrules__a.yaml;slow}
            exp_annotations: {summary: The group globalrules__a.yaml;slow takes longer than its interval.}
      - alertname: PromstageNotificationsFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {cluster: ill, severity: critical, receiver_name: team, integration: webhook}
            exp_annotations: {summary: The webhook of the receiver team fails. Run promstage status.}
