# The version of each program that the chart installs, as the tag of its image. The tests build and run the same
# versions: see e2e/programs/README.md. Shell scripts read this file too, so keep to one `name: tag` on each line.
prometheus2: v2.53.4
prometheus3: v3.13.5
otelcol: 0.166.0
thanos: v0.42.5
alertmanager: v0.35.0
node-exporter: v1.13.1
kube-state-metrics: v2.21.0
