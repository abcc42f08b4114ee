"""The images that the tests run hold the versions of chart/files/versions.yaml."""

import re

from e2e.cluster import Cluster
from e2e.images import Images
from e2e.shop import NAMESPACE, Shop
from e2e.waiting import eventually
from tests.support.programs import VERSIONS


def test_each_image_reports_the_charts_version(cluster: Cluster, shop: Shop, images: Images) -> None:
    asks = {"kube-state-metrics": "version"}
    containers = [
        {"name": name, "image": getattr(images, name.replace("-", "_")), "args": [asks.get(name, "--version")]}
        for name in VERSIONS
    ]
    metadata = {"namespace": NAMESPACE, "name": "versions"}
    spec = {"restartPolicy": "Never", "containers": containers}
    cluster.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def reported(name: str) -> str:
        log = cluster.kubectl("logs", "--namespace", NAMESPACE, "versions", f"--container={name}")
        return re.findall(r"\d+\.\d+\.\d+", log)[0]

    found = eventually(lambda: {name: reported(name) for name in VERSIONS})
    cluster.kubectl("delete", "pod/versions", "--namespace", NAMESPACE, "--wait=false")
    assert found == {name: tag.removeprefix("v") for name, tag in VERSIONS.items()}
