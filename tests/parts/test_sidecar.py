"""The real sidecar reads the parts that the real operator writes."""

import json
from base64 import b64decode, b64encode
from urllib.parse import parse_qs, urlsplit

import pytest

from monitoring.common.parts import files_of
from promstage.sandbox.mirror import project
from promstage.sandbox.processes import end
from tests.parts.objects import STOCK, ballast, names
from tests.sidecar.conftest import pod  # noqa: F401
from tests.sidecar.jobs import app_pod, apps_in, jobs_in
from tests.sidecar.test_reloading import start_prometheus
from tests.support.objects import COLLECTION, CONFIG_MAP, bearer, operator_config, pod_monitoring, secret
from tests.support.programs import PROMETHEUS_3
from tests.support.proxy import FaultProxy
from tests.support.waiting import until


class Node:
    def __init__(self, world, sidecars_pod, proxy, account):
        self.world, self.pod, self.proxy, self._mounted = world, sidecars_pod, proxy, None
        self.keys = sidecars_pod.processes.directory / "keys"
        self.all_jobs = ["--parts=gmp-system/collector", f"--keys={self.keys}", f"--service-account={account}"]
        self.own_jobs = [*self.all_jobs, "--watch=gmp-system/collector", "--keep-jobs=0"]

    def mount(self):
        """Does the kubelet's work."""
        keys = {key: b64decode(value) for key, value in self.world.get(COLLECTION).get("data", {}).items()}
        if (files := files_of(self.world.get(CONFIG_MAP)) | keys) != self._mounted:
            project(self.pod.source, files)
            self._mounted = files

    def await_published(self, jobs, field="written"):
        def has_it():
            self.mount()
            status = self.world.status()
            return status["monitors"]["jobs"] == jobs and self.pod.status()[field] == status["config"]["hash"]

        until(has_it)

    def apps(self):
        return apps_in(self.pod.output.read_bytes())

    def selector(self):
        return parse_qs(urlsplit(self.proxy.seen(path="labelSelector")[-1].path).query)["labelSelector"][0]


@pytest.fixture
def node(world, pod, service_account, monkeypatch):  # noqa: F811
    world.create(operator_config(), pod_monitoring(), pod_monitoring("cash", "bank"), *ballast())
    world.create(app_pod("web"))
    world.start(*STOCK)
    world.await_status()
    with FaultProxy(world.plane) as proxy:
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", proxy.url.rpartition(":")[2])
        node = Node(world, pod, proxy, service_account)
        node.mount()
        yield node


def test_a_node_follows_the_parts_of_its_pods_and_a_foreign_edit_sends_it_under_2_kib(world, node):
    node.pod.start_sidecar(*node.own_jobs)
    node.await_published(5)
    assert (node.apps(), node.pod.status()["allJobs"]) == (["web"], 5)

    watch = until(lambda: node.proxy.seen(path="labelSelector.*watch=true"))[-1].path.partition("&timeoutSeconds")[0]
    before = world.status()["config"]["hash"]
    world.replace_spec(pod_monitoring("cash", "bank", path="/edited"))
    world.await_status(lambda status: status["config"]["hash"] != before)
    events = world.kubectl("get", "--raw", f"{watch}&timeoutSeconds=2").splitlines()
    assert 0 < sum(len(each) for each in events if json.loads(each)["type"] != "BOOKMARK") < 2048
    node.await_published(5)
    assert node.pod.log().count("wrote the config") == 1

    world.create(app_pod("cash", "bank"), pod_monitoring("cash", ""))
    until(lambda: node.apps() == ["cash", "cash", "web"])
    world.kubectl("-n", "shop", "delete", "pod", "web", "--force")
    until(lambda: node.selector().endswith("in (ALL,bank)"))
    assert "cannot" not in node.pod.log()


@pytest.mark.programs
def test_a_job_and_its_key_stay_while_the_config_is_joined_and_spread_again(world, node):
    token = node.keys / "secret_shop_login_token"
    world.create(secret("login", token="first"), secret("login", "bank", token="foreign"))
    for each in (pod_monitoring(), pod_monitoring("cash", "bank")):
        each["spec"]["endpoints"][0]["authorization"] = bearer("login")
        world.replace_spec(each)
    until(lambda: world.config_text().count("credentials_file") == 2)
    node.pod.start_sidecar(*node.own_jobs)
    node.pod.await_error("sealed with a sealing-key which the volume does not have yet")
    node.await_published(5)
    assert ([each.name for each in node.keys.iterdir()], token.read_text()) == ([token.name], "first")
    world.patch(secret("login"), data={"token": b64encode(b"second").decode()})
    until(lambda: token.read_text() == "second")

    start_prometheus(node.pod, binary=PROMETHEUS_3.server)
    for each in ballast():
        world.delete(each)
    node.await_published(2, "loaded")
    assert (names(world), token.read_text()) == ([], "second")
    world.create(*ballast())
    node.await_published(5, "loaded")
    assert token.read_text() == "second"
    writes = [line for line in map(json.loads, node.pod.log().splitlines()) if line["message"] == "wrote the config"]
    assert {line["jobs"] for line in writes} == {1}

    world.replace_spec(pod_monitoring())
    world.fast_forward(lambda: node.mount() or not list(node.keys.iterdir()), step=60)


def test_a_sidecar_that_restarts_during_an_outage_has_its_parts_and_catches_up_afterwards(world, node):
    sidecar = node.pod.start_sidecar(*node.all_jobs)
    node.await_published(5)
    end(sidecar)
    node.pod.output.unlink()
    with node.proxy.refuse():
        node.pod.start_sidecar(*node.all_jobs)
        node.await_published(5)
        assert len(node.apps()) == 5
        world.delete(pod_monitoring())
    node.await_published(4)


def test_a_node_that_may_not_read_the_parts_for_a_new_pod_keeps_its_jobs_and_says_so(world, node):
    node.pod.start_sidecar(*node.own_jobs)
    node.await_published(5)
    with node.proxy.answer("GET", "labelSelector", 403):
        world.create(app_pod("cash", "bank"))
        until(lambda: "cannot watch the parts of ConfigMap" in (node.pod.status()["podsError"] or ""))
        assert node.apps() == ["web"]
    node.pod.await_status(podsError=None, jobs=2)


def test_a_sidecar_that_cannot_read_parts_says_so_and_loads_no_config_without_jobs(node):
    node.pod.start_sidecar()
    node.pod.await_error("config.yaml is in parts, which the sidecar reads only with --parts")
    assert node.pod.status()["written"] is None


def test_each_job_is_on_exactly_one_shard(world, node):
    world.create(*(pod_monitoring(f"app-{number}") for number in range(25)))
    world.await_status(lambda status: status["monitors"]["jobs"] == 30)
    shards = []
    for number in range(3):
        assert node.pod.once(*node.all_jobs, "--shards=3", f"--shard={number}") == 0
        shards.append(jobs_in(node.pod.output.read_bytes()))
    assert (sum(map(len, shards)), all(shards)) == (30, True)
    assert shards[0] | shards[1] | shards[2] == jobs_in(world.config_text().replace("$(NODE_NAME)", "node-a").encode())
