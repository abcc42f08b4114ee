"""A collector has a Service's pod as a target once, and only while Kubernetes would send it requests."""

from collections.abc import Iterator

import pytest

from e2e.gateway import Gateway
from e2e.images import Images
from e2e.release import Release
from e2e.waiting import eventually

NAMESPACE = "e2e-twins"


@pytest.fixture(autouse=True)
def twins(complete: Release, images: Images) -> Iterator[None]:
    cluster = complete.cluster
    cluster.kubectl("create", "namespace", NAMESPACE)
    try:
        cluster.kubectl("wait", "--for=create", "-n", NAMESPACE, "serviceaccount/default")
        cluster.apply_manifest("twin-services.yaml", image=images.promstage)
        yield
    finally:
        cluster.kubectl("delete", "namespace", "--wait=false", NAMESPACE)


def test_a_pod_behind_two_services_is_one_target_until_it_terminates(complete: Release, gateway: Gateway) -> None:
    def targets_are(*expected: tuple[str, str]) -> None:
        found = gateway.call(f"/namespaces/{NAMESPACE}/api/v1/targets")["data"]["activeTargets"]
        assert tuple((each["labels"]["container"], each["labels"]["instance"][-4:]) for each in found) == expected

    eventually(lambda: targets_are(("first", "8080")), pause=3)

    complete.cluster.kubectl("delete", "pod/web", "--wait=false", "-n", NAMESPACE)

    eventually(targets_are, pause=3)
    assert complete.cluster.get(NAMESPACE, "pod/web")["status"]["phase"] == "Running"
