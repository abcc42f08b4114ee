# shellcheck shell=bash
# Sourced by ../kind.sh. Builds, from Debian's packages and the programs on PATH, the images that would be pulled.

# The tag of each program's image. The programs that the chart installs have the chart's tags.
declare -A tags=([victoria-metrics]=e2e [blackbox]=e2e)
shipped=()
while IFS=': ' read -r program tag; do
  shipped+=("$program")
  tags[$program]=$tag
done < <(grep -v '^#' "$checkout/chart/files/versions.yaml")

# build_once NAME FUNCTION FILE...: calls FUNCTION to build localhost/NAME:e2e, unless it was built from these files.
build_once() {
  local digest work
  digest=$(cat "${BASH_SOURCE[0]}" "${@:3}" | cksum | tr ' ' -)
  if [ "$(docker image inspect --format '{{.Config.Labels.inputs}}' "localhost/$1:e2e" 2>/dev/null)" != "$digest" ]; then
    echo "Building localhost/$1:e2e"
    work=$(mktemp --directory --tmpdir="$scratch")
    chmod 755 "$work"
    "$2" "$1" "$work" "$digest" "${@:3}"
    rm -rf "$work"
  fi
}

# debian_tree DIR VARIANT PACKAGES: fills the folder with those packages. The archive is kept for later builds.
debian_tree() {
  local archive
  archive=$cache/debian-$(echo "$2 $3" | cksum | tr ' ' -).tar
  if [ ! -e "$archive" ]; then
    unshare --mount mmdebstrap --quiet --mode=root --skip=output/dev --variant="$2" --include="$3" \
      --aptopt='Acquire::Retries "3"' --dpkgopt=force-unsafe-io \
      --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' bookworm "$scratch/debian.tar"
    mv "$scratch/debian.tar" "$archive"
  fi
  tar -C "$1" -xf "$archive"
}

# import_tree DIR IMAGE INSTRUCTION...
import_tree() {
  local instructions=("${@:3}")
  tar -C "$1" -c . | docker import "${instructions[@]/#/--change=}" - "$2" >/dev/null
}

add_programs() { for program in "${@:2}"; do install -D -t "$1/usr/local/bin" "$(command -v "$program")"; done; }

# One image serves all of kube-system, under the names that kubeadm asks for.
save_system_images() {
  local tree=$scratch/system version=$1 name
  local names=(localhost/{kube-{apiserver,controller-manager,scheduler,proxy}:"$version",etcd:3.4.16,coredns:e2e})
  mkdir "$tree" "$scratch/pause"
  debian_tree "$tree" extract iptables,dash
  add_programs "$tree" kube-{apiserver,controller-manager,scheduler,proxy} etcd coredns
  for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "$tree/usr/sbin/$name"; done
  # CoreDNS 1.8 cannot read kubeadm's Corefile. Only its pods use the image's entrypoint, which names this one.
  printf '.:53 {\n errors\n health\n ready\n prometheus :9153\n kubernetes cluster.local in-addr.arpa\n}\n' >"$tree/Corefile"
  import_tree "$tree" localhost/coredns:e2e 'ENTRYPOINT ["sh", "-c", "exec coredns -conf /Corefile"]'
  for name in "${names[@]}"; do docker tag localhost/coredns:e2e "$name"; done
  add_programs "$scratch/pause" catatonit
  import_tree "$scratch/pause" localhost/pause:e2e 'ENTRYPOINT ["/usr/local/bin/catatonit", "-P"]'
  docker save localhost/pause:e2e "${names[@]}"
}

node_image() {
  local tree=$2 files=$here/offline/node version unit
  version=$(kubeadm version --output=short)
  debian_tree "$tree" essential systemd,containerd,runc,containernetworking-plugins,iptables,iproute2,mount
  add_programs "$tree" kube{adm,let,ctl} "$files/boot"
  install -m644 -t "$tree/etc/systemd/system" "$files/kubelet.service"
  install -m644 -D -t "$tree/kind/patches" "$files/etcd.yaml"
  install -m644 "$files/containerd.toml" "$tree/etc/containerd/config.toml"
  echo "$version" >"$tree/kind/version"
  : >"$tree/etc/machine-id"
  # These units would try to change the kernel, which is the host's.
  for unit in systemd-{sysctl,modules-load,binfmt}.service modprobe@.service sys-kernel-{debug,tracing,config}.mount; do
    ln -s /dev/null "$tree/etc/systemd/system/$unit"
  done
  save_system_images "$version" >"$tree/kind/images.tar"
  import_tree "$tree" "localhost/$1:e2e" 'ENTRYPOINT ["/usr/local/bin/boot"]' "LABEL inputs=$3"
}

python_image() {
  debian_tree "$2" extract base-files,dash,libstdc++6,libzstd1,python3,python3-venv
  import_tree "$2" "localhost/$1:e2e" 'ENV PATH=/usr/bin:/bin' "LABEL inputs=$3"
}

# The Dockerfile's base holds the wheels of every version, because `docker build` has no route out.
base_image() {
  local source
  for source in "$checkout" "${releases[@]/#/$scratch/}"; do
    "$checkout/.venv/bin/pip" download --quiet --disable-pip-version-check --dest "$2/wheels" \
      --constraint "$source/constraints.txt" "${source}[tracing]" hatchling
  done
  printf '%s\n' 'FROM localhost/python:e2e' 'COPY wheels /wheels' 'ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels' >"$2/Dockerfile"
  docker build --quiet --label "inputs=$3" --tag "localhost/$1:e2e" "$2" >/dev/null
}

# Debian's programs need a C library, so each program goes on the layer that the nodes hold anyway.
program_image() {
  local name=${4##*/}
  install -t "$2" "$4"
  printf '%s\n' 'FROM localhost/python:e2e' "COPY $name /" 'USER 65534:65534' "ENTRYPOINT [\"/$name\"]" >"$2/Dockerfile"
  docker build --quiet --label "inputs=$3" --tag "localhost/$1:e2e" "$2" >/dev/null
}

build_node_image() { build_once kind-node node_image "$here"/offline/node/* "$tools/installed-by"; }

build_base_image() {
  build_once python python_image
  build_once base base_image "$checkout/constraints.txt" "$here"/commits/*
}

build_program_images() {
  local programs=${PROGRAMS_BIN:-} program
  [ -n "$programs" ] || programs=$("$here/programs/build.sh")
  build_once victoria-metrics program_image "$tools/bin/victoria-metrics"
  build_once blackbox program_image "$tools/bin/prometheus-blackbox-exporter"
  for program in "${shipped[@]}"; do
    build_once "$program" program_image "$programs/$program/${program%[0-9]}"
    docker tag "localhost/$program:"{e2e,"${tags[$program]}"}
  done
}
