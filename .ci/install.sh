#!/bin/bash
# Usage: install.sh DIR
# Installs the programs that the checks need on Debian 12, as root: a few apt packages, and the rest in DIR/bin.
# The programs that the chart installs are not among them: e2e/programs/build.sh builds those.
# Nothing here starts a service. A second run does nothing until this file changes.
set -euo pipefail

tools=$(realpath -m "${1:?usage: install.sh DIR}")
installed=(catatonit iproute2 iptables libdevmapper1.02.1 libseccomp2 mmdebstrap openssl procps wget)
unpacked=(containerd docker.io prometheus-blackbox-exporter runc)
# Debian 12's VictoriaMetrics takes no OTLP.
unpacked_from_debian_13=(victoria-metrics)
conda_forge=(actionlint coredns etcd kubernetes-client=1.34 kubernetes-helm=4 kubernetes-server=1.34 seaweedfs)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

is_installed() { [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
is_complete() {
  for package in "${installed[@]}"; do is_installed "$package" || return 1; done
  cmp --quiet "$0" "$tools/installed-by"
}

# This apt has its own sources and lists, so that the machine stays on Debian 12.
apt_13() {
  apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=- -o Acquire::Retries=3 \
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root "$@"
}

install_from_debian() {
  local mirror
  apt-get -qq -o Acquire::Retries=3 update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 install --yes --no-install-recommends \
    "${installed[@]}" >/dev/null
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p)
  mkdir -p "$work/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
  apt_13 update
  cd "$work"
  apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User=root download "${unpacked[@]}"
  apt_13 download "${unpacked_from_debian_13[@]/%//trixie}"
  for package in *.deb; do dpkg-deb --extract "$package" root; done
  install -D -t "$tools/bin" root/usr/bin/{containerd,containerd-shim-runc-v2,docker} root/usr/sbin/{docker-proxy,dockerd,runc} \
    root/usr/bin/{prometheus-blackbox-exporter,victoria-metrics}
}

# conda_create NAME PACKAGE...
conda_create() {
  rm -rf "${tools:?}/$1"
  micromamba create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}"
}

install_from_conda_forge() {
  conda_create conda "${conda_forge[@]}"
  conda_create helm3 kubernetes-helm=3.19
  ln -sf "$tools"/conda/bin/{actionlint,coredns,etcd,helm,kube*,weed} "$tools/bin/"
  ln -sf "$tools/helm3/bin/helm" "$tools/bin/helm3"
}

is_complete && exit
mkdir -p "$tools/bin"
install_from_debian &
debian=$!
install_from_conda_forge
wait "$debian"
cp "$0" "$tools/installed-by"
