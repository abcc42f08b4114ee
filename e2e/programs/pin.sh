#!/bin/bash
# Usage: pin.sh
# Updates both go.mod files after a change to otelcol/builder.yaml, or to the version of Prometheus. To change that
# version, run this in prometheus3/ first (Prometheus 3.13.5 is the module version v0.313.5):
#   go get -tool github.com/prometheus/prometheus/cmd/{prometheus,promtool}@VERSION
#
# There are two modules because the Collector embeds a newer Prometheus than the LTS release.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
trap 'rm -rf "$here/otelcol/generated"' EXIT

modules_of() {
  go list -tags remove_all_sd,enable_kubernetes_sd -deps -f '{{with .Module}}{{.Path}} {{.Version}}{{end}}' "$1" |
    sort -u
}

cd "$here/otelcol"
go get -tool "go.opentelemetry.io/collector/cmd/builder@v$(awk '$1 == "version:" {print $2}' builder.yaml)"
awk '$2 == "gomod:" {print $3 "@" $4}' builder.yaml | xargs go get
go tool builder --config builder.yaml --skip-get-modules --skip-compilation
go get ./generated
collector_modules=$(modules_of ./generated)

# Prometheus takes the Collector's versions of general libraries, such as the Kubernetes client, so that these are
# compiled only once. It keeps its own versions of the libraries that decide how it scrapes, and of unstable ones.
cd "$here/prometheus3"
own='^github.com/prometheus/|open-telemetry|opentelemetry.io/collector|pb33f|yaml/v4'
join <(modules_of tool) <(echo "$collector_modules") | awk -v own="$own" '$1 !~ own {print $1 "@" $3}' | xargs go get
