name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: make lint test
      - run: go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

  test-prometheus:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # A test of the store starts from the last release's chart.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: actions/cache@v4
        with:
          path: ~/.cache/promstage/programs
          key: programs-${{ hashFiles('e2e/programs/**', 'chart/files/versions.yaml') }}
      - run: e2e/programs/build.sh
      # The store's tests use SeaweedFS as their S3 server.
      - run: |
          "$CONDA/bin/conda" create --yes --prefix ~/seaweedfs --override-channels --channel conda-forge seaweedfs
          sudo ln -s ~/seaweedfs/bin/weed /usr/local/bin/
      # The SigV4 test runs its collector in a network namespace, which Ubuntu denies to ordinary users.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-prometheus PYTEST_ARGS='-n 4'

  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests build earlier releases from their commits.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # e2e/kind.sh builds its pinned kind with Go.
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: azure/setup-helm@v4
        id: helm3
        with:
          version: v3.19.0
      - run: sudo ln -s "$HELM3" /usr/local/bin/helm3
        env:
          HELM3: ${{ steps.helm3.outputs.helm-path }}
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - run: make e2e PYTEST_ARGS='--helm=helm --helm=helm3'
