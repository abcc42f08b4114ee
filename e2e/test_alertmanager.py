"""Three replicas of Alertmanager, with no evaluator and no collector."""

import json
import ssl
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest
import yaml

from e2e.cluster import Cluster, Object, condition, restarts, secret
from e2e.images import Images, image_value
from e2e.release import PUBLIC, SYSTEM, Release
from e2e.waiting import eventually

NAME = "promstage-alertmanager"
TEMPLATES = {"own.tmpl": '{{ define "own" }}from a file{{ end }}'}
SILENCE = {
    "matchers": [{"name": "alertname", "value": "Noisy", "isRegex": False}],
    "startsAt": "2020-01-01T00:00:00Z",
    "endsAt": "2099-01-01T00:00:00Z",
    "createdBy": "test",
    "comment": "kept",
}


def config(receiver: str, defined: str = "") -> Object:
    return {
        "route": {"receiver": receiver, "group_wait": "0s", "labels": {"text": '{{ template "own" . }}'}},
        "receivers": [
            {"name": defined or receiver, "webhook_configs": [{"url_file": "/etc/alertmanager/secrets/hook/url"}]},
            {"name": "unused", "webhook_configs": [{"url_file": "/etc/evaluator/hook/url"}]},
        ],
        "templates": ["/etc/alertmanager/config/*.tmpl"],
    }


@pytest.fixture
def alone(empty_cluster: Cluster, images: Images) -> Release:
    own = {"enabled": True, "replicas": 3, "image": image_value(images.alertmanager), "secrets": ["hook"]}
    values = {
        "cluster": "e2e",
        "image": image_value(images.promstage),
        "operator": {"replicas": 1},
        "daemonSet": {"create": False},
        "prometheus": {"version": 3},
        "evaluator": {"secrets": ["hook"]},
        "alertmanager": own | {"config": config("first"), "templates": TEMPLATES},
    }
    empty_cluster.kubectl("create", "namespace", SYSTEM)
    # Nothing listens on this port of the pod.
    empty_cluster.apply(secret(SYSTEM, "hook", {"url": "http://127.0.0.1:9099/"}))
    release = Release(empty_cluster, values)
    release.install()
    return release


class Api:
    def __init__(self, port: int, tls: ssl.SSLContext) -> None:
        self._url, self._tls = f"https://127.0.0.1:{port}/api/v2", tls

    def call(self, path: str, body: object = None) -> Object:
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self._url}/{path}", data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({}), HTTPSHandler(context=self._tls)).open(request, timeout=30) as reply:
            return json.loads(reply.read() or "{}")

    def root_receiver(self) -> str:
        return yaml.safe_load(self.call("status")["config"]["original"])["route"]["receiver"]


@contextmanager
def replicas(release: Release, folder: Path) -> Iterator[list[Api]]:
    """The gateway would choose the replica, so each is called with the gateway's certificate."""
    for name, value in release.cluster.get(SYSTEM, "secret/promstage-tls-gateway")["data"].items():
        (folder / name).write_bytes(b64decode(value))
    tls = ssl.create_default_context(cafile=folder / "ca.crt")
    tls.check_hostname = False
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    with ExitStack() as stack:
        names = [f"pod/{pod['metadata']['name']}" for pod in release.pods(NAME)]
        ports = [stack.enter_context(release.cluster.forwarded(SYSTEM, name, 9095)) for name in names]
        assert len(ports) == 3
        yield [Api(port(), tls) for port in ports]


def await_reason(release: Release, reason: str) -> str:
    def message() -> str:
        found = condition(release.config(), "AlertsDelivered")
        assert found["reason"] == reason, found
        return found["message"]

    return eventually(message)


def edit(release: Release, content: Object) -> None:
    patch = json.dumps({"stringData": {"alertmanager.yaml": yaml.dump(content)}})
    release.cluster.kubectl("patch", "secret", "alertmanager", "-n", PUBLIC, "--patch", patch)


def test_edits_arrive_faults_show_and_new_pods_need_no_operator(alone: Release, tmp_path: Path) -> None:
    cluster = alone.cluster
    await_reason(alone, "NoReceiverFails")
    assert set(restarts(alone.pods(NAME)).values()) == {0}

    with replicas(alone, tmp_path) as apis:
        for receiver in ("second", "third", "last"):

            def is_loaded(receiver: str = receiver) -> None:
                assert [api.root_receiver() for api in apis] == [receiver] * 3

            started = time.monotonic()
            edit(alone, config(receiver))
            eventually(is_loaded, pause=0.2)
            print(f"an edit reached every replica in {time.monotonic() - started:.1f} s")
            await_reason(alone, "NoReceiverFails")

        apis[0].call("silences", SILENCE)
        started = time.monotonic()
        apis[0].call("alerts", [{"labels": {"alertname": "Down"}}])
        assert '"last" (webhook)' in await_reason(alone, "ReceiverFailing")
        print(f"a dead receiver showed after {time.monotonic() - started:.0f} s")
        assert apis[0].call("alerts/groups")[0]["routeLabels"] == {"text": "from a file"}

    edit(alone, config("typo", defined="last"))
    assert 'route.receiver: undefined receiver "typo"' in await_reason(alone, "ConfigRefused")

    cluster.kubectl("scale", "deployment/promstage", "-n", SYSTEM, "--replicas=0")
    cluster.kubectl("delete", "pods", "-n", SYSTEM, "--selector=app.kubernetes.io/part-of=promstage")

    def are_ready() -> None:
        conditions = (each for pod in alone.pods(NAME) for each in pod["status"]["conditions"])
        assert [each["status"] for each in conditions if each["type"] == "Ready"] == ["True"] * 3

    eventually(are_ready)
    with replicas(alone, tmp_path) as apis:

        def are_one_cluster() -> None:
            assert [len(api.call("status")["cluster"]["peers"]) for api in apis] == [3] * 3

        assert [api.root_receiver() for api in apis] == ["last"] * 3
        assert [[each["comment"] for each in api.call("silences")] for api in apis] == [["kept"]] * 3
        eventually(are_one_cluster)
