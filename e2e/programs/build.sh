#!/bin/bash
# Usage: build.sh [PROGRAM...]
# Builds these programs, or all those of chart/files/versions.yaml, unless they are cached. It prints a directory
# that has a folder for each, such as prometheus3/. The binaries are static, so they also run in an empty image.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
versions=$here/../../chart/files/versions.yaml
other_versions='target-allocator: 0.165.0' # The tests run this program, and the chart does not install it.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/promstage/programs

export CGO_ENABLED=0 GOWORK=off
export GOGC=400 # The compiler spends less time collecting its own garbage.

# Each build_PROGRAM starts in an empty folder, has the program's tag in $tag, and writes its binaries to $out.
# The version that a binary reports comes from its source and not from $tag, so that a test can compare the two.

build_prometheus3() {
  cp "$here"/prometheus3/go.* .
  go mod download github.com/prometheus/prometheus
  source=$(go list -m -f '{{.Dir}}' github.com/prometheus/prometheus)
  build_prometheus_style "$source/VERSION" tool
  cat "$source"/promql/promqltest/testdata/*.test >"$out/promql.test" # The tests compare the parser on these.
}

build_otelcol() {
  cp "$here"/otelcol/{go.*,builder.yaml} .
  go_build -ldflags '-s -w' -o builder go.opentelemetry.io/collector/cmd/builder
  ./builder --config builder.yaml --skip-get-modules --skip-compilation
  go_build -ldflags '-s -w' -o "$out/otelcol" ./generated
}

build_prometheus2() {
  copy_module "github.com/prometheus/prometheus@v0.${tag#v2.}"
  # Version 2 has no build tag that leaves out the clouds' discovery.
  sed -i.all -E -e '/discovery.(dns|kubernetes)"/b' -e '/_ "/d' plugins/plugins.go
  build_prometheus_style VERSION ./cmd/prometheus ./cmd/promtool
}

build_alertmanager() {
  copy_module "github.com/prometheus/alertmanager@$tag"
  # The module embeds its web UI, which npm builds. The tests use only the API.
  mkdir -p ui/app/dist/{elm,mantine}
  touch ui/app/dist/{elm,mantine}/index.html
  build_prometheus_style VERSION ./cmd/alertmanager
}

build_thanos() {
  export GOTOOLCHAIN=go1.27.3
  copy_module "github.com/thanos-io/thanos@$tag"
  build_prometheus_style VERSION -tags netgo,slicelabels -gcflags 'github.com/thanos-io/...=-dwarf=false' ./cmd/thanos
}

build_kube-state-metrics() {
  export GOTOOLCHAIN=go1.27.3
  copy_module "k8s.io/kube-state-metrics/v2@$tag"
  build_prometheus_style <(awk -F'"' '/^version:/ {print $2}' data.yaml) .
}

build_node-exporter() {
  copy_module "github.com/prometheus/node_exporter@$tag"
  build_prometheus_style VERSION .
  mv "$out/node_exporter" "$out/node-exporter"
}

build_target-allocator() {
  export GOTOOLCHAIN=go1.27.3
  copy_module "github.com/open-telemetry/opentelemetry-operator@v$tag"
  go_build -ldflags '-s -w' -o "$out/target-allocator" ./cmd/otel-allocator
}

# copy_module MODULE@VERSION: as the main module, it is built with its own go.sum and its own replace directives.
copy_module() {
  go mod download "$1"
  cp -R "$(go list -m -f '{{.Dir}}' "$1")/." .
  chmod -R u+w .
}

# build_prometheus_style VERSION_FILE PACKAGE...
build_prometheus_style() {
  go_build -ldflags "-s -w -X github.com/prometheus/common/version.Version=$(<"$1")" -o "$out/" "${@:2}"
}

# All programs get the same flags, so that Go compiles the libraries that they share only once.
# The code that parses and stores samples is optimized. The rest, mostly API clients, compiles faster without that.
go_build() {
  go build -trimpath -buildvcs=false -tags remove_all_sd,enable_kubernetes_sd,enable_dns_sd \
    -gcflags 'all=-N -l -dwarf=false' -gcflags 'std=-dwarf=false' -gcflags 'github.com/prometheus/...=-dwarf=false' "$@"
}

die() {
  echo "build.sh: $*" >&2
  exit 1
}

# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(awk -F': ' '!/^#/ {print $1}' "$versions")
inputs=$(cd "$here" && cat build.sh "$versions" ./*/go.mod otelcol/builder.yaml | git hash-object --stdin)
target=$cache/${inputs:0:12}
mkdir -p "$target"

work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT

for program in "$@"; do
  tag=$(awk -F': ' -v program="$program" '$1 == program {print $2}' "$versions" - <<<"$other_versions")
  [ -n "$tag" ] || die "chart/files/versions.yaml has no program '$program'"
  exec 9>"$target/$program.lock"
  if command -v flock >/dev/null; then flock 9; fi # macOS has no flock.
  [ ! -d "$target/$program" ] || continue
  command -v go >/dev/null || die "building $program needs Go 1.26.7 or later on PATH"
  echo "Building $program $tag, which takes minutes the first time" >&2
  out=$work/$program/bin
  mkdir -p "$out" "$work/$program/source"
  (
    cd "$work/$program/source"
    "build_$program"
  ) >&2
  mv "$out" "$target/$program"
done
echo "$target"
