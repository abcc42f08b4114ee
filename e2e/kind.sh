#!/bin/bash
# The end-to-end tests on kind.
#
#   kind.sh run [PYTEST_ARGS]    up, test, down
#   kind.sh up                   creates the cluster if there is none, then does `load`
#   kind.sh load                 builds the images of this checkout and of the earlier releases, and loads them
#   kind.sh test [PYTEST_ARGS]   runs tests, and leaves what they installed for you to inspect
#   kind.sh exec COMMAND...      runs kubectl, helm or any other command against the cluster
#   kind.sh down                 deletes the cluster
#   kind.sh prepare              builds the images that need neither a cluster nor a Go build
#
# With E2E_OFFLINE=1 it needs no Docker daemon and no registry: see offline/.
set -euo pipefail

kind_version=v0.30.0
name=promstage-e2e
here=$(dirname "$(realpath "$0")")
checkout=$(dirname "$here")
releases=(first-release last-release) # Each has its commit in commits/.
offline=${E2E_OFFLINE:-}
images=(localhost/promstage:e2e "${releases[@]/#/localhost/promstage:}")
pytest_options=(--disposable)

if [ -n "$offline" ]; then
  cache=${E2E_CACHE:-/var/cache/promstage}
  tools=$cache/tools
  config=$here/offline/cluster.yaml
  PATH=$tools/bin:$PATH
  export DOCKER_BUILDKIT=0
  pytest_options+=(--helm=helm --helm=helm3)
  # shellcheck source=offline/images.sh
  source "$here/offline/images.sh"
  images+=(localhost/python:e2e)
  for program in "${!tags[@]}"; do
    images+=("localhost/$program:${tags[$program]}")
    pytest_options+=("--$program-image=${images[-1]}")
  done
  engine() { "$here/offline/engine.sh" "$cache/engine" "$@"; }
  inside() { engine exec "$@"; }
else
  cache=${E2E_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/promstage}
  config=$here/cluster.yaml
  engine() { :; }
  inside() { "$@"; }
fi

PATH=$cache/kind-$kind_version:$PATH
export KUBECONFIG=$cache/kubeconfig
mkdir -p "$cache"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
  echo "$*" >&2
  exit 1
}

docker() { inside docker "$@"; }
kind() { inside kind "$@"; }

install_kind() {
  [[ $(command kind version 2>/dev/null) != "kind $kind_version "* ]] || return 0
  command -v go >/dev/null || die "the tests need kind $kind_version: install it, or install Go, which then builds it"
  # With these flags it uses the standard library that programs/build.sh compiles.
  CGO_ENABLED=0 GOGC=400 GOBIN=$cache/kind-$kind_version \
    go install -trimpath -gcflags all=-dwarf=false -ldflags '-s -w' "sigs.k8s.io/kind@$kind_version"
  hash -r
}

has_cluster() { [ -n "$(docker ps --quiet --filter "label=io.x-k8s.kind.cluster=$name" 2>/dev/null)" ]; }
require_cluster() { has_cluster || die "there is no cluster; run: e2e/kind.sh up"; }

# build_promstage TAG SOURCE
build_promstage() {
  echo "Building localhost/promstage:$1"
  docker build ${offline:+--build-arg=BASE_IMAGE=localhost/base:e2e} --quiet --tag "localhost/promstage:$1" "$2" >/dev/null
}

build_promstage_images() {
  local release commit
  for release in "${releases[@]}"; do
    commit=$(<"$here/commits/$release")
    git -C "$checkout" cat-file -e "$commit" || die "the upgrade tests need the commit $commit; run: git fetch --unshallow"
    mkdir -p "$scratch/$release"
    git -C "$checkout" archive "$commit" | tar -C "$scratch/$release" -x
  done
  [ -z "$offline" ] || build_base_image
  build_promstage e2e "$checkout"
  for release in "${releases[@]}"; do build_promstage "$release" "$scratch/$release"; done
}

prepare() {
  install_kind
  engine start
  [ -z "$offline" ] || build_node_image
  build_promstage_images
}

build_other_images() { [ -z "$offline" ] || build_program_images; }

# kind sends every image that it is given, so this leaves out the images that the nodes already have.
load_images() {
  local image id new=() ids=()
  for image in "${images[@]}"; do
    id=$(docker image inspect --format '{{.Id}}' "$image")
    ids+=("$image $id")
    grep -qsxF "$image $id" "$cache/loaded" || new+=("$image")
  done
  if ((${#new[@]})); then
    echo "Loading ${new[*]}"
    docker save --output "$scratch/images.tar" "${new[@]}"
    kind load image-archive --name "$name" "$scratch/images.tar"
  fi
  printf '%s\n' "${ids[@]}" >"$cache/loaded"
}

load() {
  require_cluster
  build_promstage_images
  build_other_images
  load_images
}

# The offline node image lacks kind's provisioner, so kind creates a default StorageClass that provides no volume.
add_storage_class() {
  inside kubectl delete storageclass standard --ignore-not-found >/dev/null
  inside kubectl create configmap provisioner --namespace=kube-system --from-file="$here/offline/provisioner.py" \
    --dry-run=client --output=yaml | inside kubectl apply --filename=- --filename="$here/offline/volumes.yaml" >/dev/null
}

up() {
  local builder
  prepare
  build_other_images & # Creating the cluster is mostly waiting.
  builder=$!
  if ! inside kubectl get --raw=/readyz --request-timeout=30s &>/dev/null; then
    kind delete cluster --quiet --name "$name"
    rm -f "$cache/loaded"
    kind create cluster --name "$name" --config "$config" --wait 5m
  fi
  wait "$builder"
  load_images
  [ -z "$offline" ] || add_storage_class
}

run_tests() {
  require_cluster
  cd "$checkout"
  inside .venv/bin/pytest -o testpaths=e2e --kubeconfig="$KUBECONFIG" "${pytest_options[@]}" "$@"
}

down() {
  if has_cluster; then kind delete cluster --name "$name" || true; fi
  engine stop
  rm -f "$cache/loaded" "$KUBECONFIG"
}

case ${1:-} in
  run)
    ! has_cluster || die "a cluster is up already; use it with \`e2e/kind.sh test\`, or run: e2e/kind.sh down"
    trap 'down; rm -rf "$scratch"' EXIT
    up
    run_tests "${@:2}"
    ;;
  up | load | down | prepare) "$1" ;;
  test) run_tests "${@:2}" ;;
  exec) PATH=$checkout/.venv/bin:$PATH inside "${@:2}" ;;
  *) die "$(sed -n '2,/^set /s/^# \?//p' "$0")" ;;
esac
