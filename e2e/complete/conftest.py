from collections.abc import Iterator

import pytest

from e2e.cluster import Cluster
from e2e.gateway import Gateway, forwarded_gateway
from e2e.images import Images
from e2e.release import CHART, QUICK_POLLS, Release, remove_install
from e2e.store import Store
from e2e.tenants import APP, PLATFORM, TENANTS, complete_values, start_tenants

OWN_TOKEN = {
    "name": "own-token",
    "authorization": {"credentialsFile": "/var/run/secrets/kubernetes.io/serviceaccount/token"},
    "tlsConfig": {"insecureSkipVerify": True},
}
SOURCES = {
    "annotations": {"enabled": True},
    "prometheusOperator": {"scrapeClasses": [OWN_TOKEN]},
    "trustedNamespaces": [PLATFORM],
}


@pytest.fixture(scope="package")
def complete(cluster: Cluster, images: Images) -> Iterator[Release]:
    values = complete_values(images) | {"operatorConfig": {"sources": SOURCES}}
    values["evaluator"]["shards"] = 2
    release = Release(cluster, values | QUICK_POLLS | {"clusterCollector": {"replicas": 2}})
    start_tenants(cluster, images)
    try:
        release.install(f"--values={CHART / 'values-complete.yaml'}")
        cluster.await_rollout(APP, "daemonset/app")
        cluster.apply_manifest("tenant-monitors.yaml")
        yield release
    finally:
        cluster.kubectl("delete", "namespaces", "--wait=false", *TENANTS)
        remove_install(cluster)


@pytest.fixture(scope="module")
def gateway(complete: Release) -> Iterator[Gateway]:
    with forwarded_gateway(complete.cluster) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def built_in(gateway: Gateway) -> Store:
    return gateway.store
