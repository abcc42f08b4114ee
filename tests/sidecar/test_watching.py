"""The sidecar with --watch, against a real API server, with the permissions that the chart gives it."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from monitoring.common.text import item
from monitoring.outputs.job_index import ClientIdFile, comments_for_sidecar
from promstage.sandbox.processes import end
from promstage.sidecar.pods import NodePods
from promstage.sidecar.watch import Watch
from tests.monitoring.build import STOCK, nodes, secret
from tests.sandbox.waiting import until
from tests.sidecar.jobs import GZIP, OTEL, app_monitor, app_pod, apps_in, jobs_in, stored
from tests.sidecar.pod import peak_memory
from tests.sidecar.test_reloading import start_prometheus
from tests.support.objects import resource
from tests.support.proxy import FaultProxy

MONITORS = [app_monitor("web"), app_monitor("cart"), app_monitor("search")]
EVERY_APP = ["cart", "search", "web"]


class Node:
    def __init__(self, world, pod, proxy):
        self.world, self.pod, self.proxy = world, pod, proxy
        self.account = pod.processes.directory / "account"
        self.account.mkdir()
        (self.account / "token").write_text(world.plane.token("restricted"))
        (self.account / "ca.crt").write_bytes(world.plane.ca_file.read_bytes())
        self.flags = ["--watch=gmp-system/collector", f"--service-account={self.account}"]
        self.config_map = resource("v1", "ConfigMap", "gmp-system", "collector")
        world.create(self.config_map)

    def allow(self):
        for kind, rule in (("pods", []), ("configmaps", ["--resource-name=collector"])):
            self.world.kubectl(
                "create", "clusterrole", f"node-{kind}", "--verb=list,watch", f"--resource={kind}", *rule
            )
            binding = (f"node-{kind}", f"--clusterrole=node-{kind}", "--user=restricted")
            self.world.kubectl("create", "clusterrolebinding", *binding)

    def forbid(self):
        self.world.kubectl(
            "delete", "clusterrolebinding,clusterrole", "node-pods", "node-configmaps", "--ignore-not-found"
        )

    def publish(self, monitors, options=STOCK, key="config.yaml"):
        content, config_hash = stored(monitors, GZIP, options)
        self.world.patch(self.config_map, binaryData={key: b64encode(content).decode()})
        return config_hash

    def await_apps(self, *apps):
        until(lambda: apps_in(self.pod.output.read_bytes()) == list(apps))


@pytest.fixture
def node(world, pod, monkeypatch):
    with FaultProxy(world.plane) as proxy:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", proxy.url.rpartition(":")[2])
        node = Node(world, pod, proxy)
        node.allow()
        yield node
        node.forbid()


def test_jobs_follow_the_pods_of_this_node(world, node, pod):
    web = app_pod("web")
    world.create(web, app_pod("search", node="node-b"))
    config_hash = node.publish(MONITORS)
    pod.start_sidecar(*node.flags, "--keep-jobs=0")
    pod.await_status(written=config_hash, jobs=1, allJobs=3, unfiltered=None, watching=True)
    assert pod.log().count("wrote") == 1
    assert "spec.nodeName=node-a" in pod.output.read_text()
    world.patch(web, metadata={"labels": {"app": "cart"}})
    node.await_apps("cart")
    world.create(app_pod("search", name="moved"))
    node.await_apps("cart", "search")
    world.patch(web, "status", status={"phase": "Succeeded"})
    node.await_apps("search")
    world.kubectl("-n", "shop", "delete", "pod", "moved", "--force")
    node.await_apps()
    assert [("watch=true" in each.path) for each in node.proxy.seen(path="/pods")] == [False, True]


def test_the_init_container_and_otel_get_their_own_jobs_too(world, node, pod):
    large = app_pod("web")
    large["metadata"]["annotations"] = {"prometheus.io/note": "é" * 100_000}
    world.create(large, app_pod("cart"))
    node.publish(MONITORS, OTEL, "collector.yaml")
    assert pod.once(*node.flags, "--collector=otel") == 0
    assert apps_in(pod.output.read_bytes()) == ["cart", "web"]


def test_only_a_change_to_this_nodes_file_reloads_it(world, node, pod, prometheus_release):
    web, options = app_pod("web"), prometheus_release.options
    world.create(web)
    config_hash = node.publish(MONITORS, options)
    pod.start_sidecar(*node.flags)
    start_prometheus(pod, binary=prometheus_release.server, agent=prometheus_release.agent_flag)
    pod.await_status(loaded=config_hash)
    signals = len(pod.signals())
    world.kubectl("-n", "shop", "delete", "pod", "web", "--force")
    world.create(app_pod("web", name="next"))
    pod.publish(b"", secret_other_token_value=b"unused")
    pod.await_status(loaded=node.publish([*MONITORS[:2], app_monitor("search", path="/foreign")], options))
    assert len(pod.signals()) == signals
    pod.await_status(loaded=node.publish([app_monitor("web", path="/own")], options))
    assert "/own" in pod.running_config()
    assert len(pod.signals()) == signals + 1


def test_a_config_waits_for_the_secret_files_of_this_node_alone(world, node, pod):
    def with_token(app):
        return app_monitor(app, authorization={"credentials": secret(app)})

    lookalike = {"clientID": "a", "tokenURL": "http://a", "endpointParams": {"a_file": "/etc/secrets/secret_absent"}}
    world.create(app_pod("web"))
    first = node.publish([app_monitor("web", oauth2=lookalike), with_token("cart")])
    pod.start_sidecar(*node.flags)
    pod.await_status(written=first)
    second = node.publish([with_token("web")])
    pod.await_error("names secret_shop_web_value, which the volume does not have yet")
    assert pod.status()["written"] == first
    pod.publish(b"", secret_shop_web_value=b"token")
    pod.await_status(written=second)


def test_an_outage_keeps_the_jobs_and_is_followed_by_a_new_list_with_the_new_token(world, node, pod):
    world.create(app_pod("web"))
    config_hash = node.publish(MONITORS)
    pod.publish(stored([app_monitor("older")])[0])
    pod.start_sidecar(*node.flags)
    pod.await_status(written=config_hash, watching=True)
    with node.proxy.refuse():
        until(lambda: "cannot watch this node's pods" in pod.log())
        pod.await_status(watching=False, written=config_hash, jobs=1, unfiltered=None)
        world.create(app_pod("cart"))
        (node.account / "token").write_text("expired")
    until(lambda: "answers 401" in pod.log())
    (node.account / "token").write_text(world.plane.token("restricted"))
    node.await_apps("cart", "web")
    pod.await_status(watching=True)
    assert all("resourceVersion=0" in each.path or "watch=true" in each.path for each in node.proxy.requests)


def test_a_connection_that_goes_silent_is_replaced_without_a_new_list(world, node, monkeypatch):
    monkeypatch.setattr("promstage.sidecar.api.READ_SECONDS", 2)
    pods = NodePods(0)
    watch = Watch(node.account, "pods", "/api/v1/pods", {"fieldSelector": "spec.nodeName=node-a"}, pods)
    with ThreadPoolExecutor(1) as pool:
        attempt = pool.submit(watch.attempt)
        until(lambda: any(each.status for each in node.proxy.seen(path="watch=true")))
        node.proxy.silence()
        world.create(app_pod("web"))
        attempt.result(60)
    assert (pods.current(), watch.health.last_failure) == ((), None)
    watch.attempt()
    assert [each.name for each in pods.current()] == ["web"]
    assert ["watch=true" in each.path for each in node.proxy.requests] == [False, True, True]


def test_retry_after_is_obeyed_and_a_short_refusal_loads_nothing_more(world, node, pod):
    world.create(app_pod("web"))
    node.publish(MONITORS)
    busy = node.proxy.answer("GET", "/pods", 429, times=1, retry_after=2)
    pod.start_sidecar(*node.flags)
    assert node.proxy.seen(path="/pods")[1].time - busy.wait().time >= 2
    starting = node.proxy.answer("GET", "/pods", 403, times=1)
    node.proxy.drop()
    starting.wait()
    world.create(app_pod("cart"))
    node.await_apps("cart", "web")
    assert "every job" not in pod.log()


def test_without_permission_it_keeps_the_pods_that_it_had_and_says_why(world, node, pod):
    world.create(app_pod("web"))
    node.publish(MONITORS[:2])
    pod.publish(stored(MONITORS)[0])
    sidecar = pod.start_sidecar(*node.flags)
    pod.await_status(jobs=1, allJobs=2)
    node.forbid()
    node.proxy.drop()
    pod.await_status(jobs=1, allJobs=3)
    until(lambda: "403: pods is forbidden" in (pod.status()["podsError"] or ""))
    end(sidecar)
    pod.output.unlink()
    pod.start_sidecar(*node.flags)
    assert apps_in(pod.output.read_bytes()) == ["web"]
    assert "403: pods is forbidden" in pod.status()["podsError"]
    node.allow()
    pod.await_status(jobs=1, allJobs=2, podsError=None)


def test_one_that_has_never_seen_the_pods_loads_only_the_nodes_own_jobs_and_says_why(pod, tmp_path):
    pod.publish(stored([*(app_monitor(f"app{number}") for number in range(2000)), nodes()])[0])
    pod.start_sidecar("--watch=gmp-system/collector", f"--service-account={tmp_path}")
    pod.await_status(jobs=1, allJobs=2001, podsError="the pod has no service account token", watching=False)
    assert list(jobs_in(pod.output.read_bytes())) == ["ClusterNodeMonitoring/hosts/metrics"]


def test_its_memory_does_not_depend_on_what_pods_carry_and_they_keep_their_jobs(world, node, pod):
    def create(first, last):
        for number in range(first, last):
            large = app_pod("cart", name=f"large-{number}")
            keys = 45_000 if number % 10 == 0 else 12_000 if number % 10 < 3 else 280
            large["metadata"]["labels"] |= {f"k{number}-{each}": "" for each in range(keys)}
            large["metadata"]["annotations"] = {"note": '}{\\"' * 30_000}
            world.api.json("POST", "/api/v1/namespaces/shop/pods", large)

    node.publish([*MONITORS, replace(app_monitor("other"), namespace="bank")])
    create(0, 40)
    sidecar = pod.start_sidecar(*node.flags, "--keep-jobs=600")
    create(40, 80)
    last = app_pod("web", name="last")
    world.create(last)
    until(lambda: '"last"' in pod.output.with_name("spool").joinpath("pods.json").read_text())
    assert apps_in(pod.output.read_bytes()) == EVERY_APP
    assert peak_memory(sidecar) < 64 * 2**20
    assert "cannot watch" not in pod.log()


@pytest.mark.parametrize(
    ("collector", "key", "filled"), [("prometheus", "config", 'i"$d'), ("otel", "collector", 'i"$$d')]
)
def test_a_client_id_is_read_from_a_file_only_where_the_operator_says_so(pod, collector, key, filled):
    path = "/etc/secrets/configmap_shop_login_id"
    jobs = [
        {"job_name": name, "oauth2": {"client_id": id}} for name, id in (("ours", ClientIdFile(path)), ("forged", path))
    ]
    config = "scrape_configs:\n" + "".join(comments_for_sidecar(job) + item(job) for job in jobs)
    pod.publish(config.encode(), f"{key}.yaml", configmap_shop_login_id=b'i"$d\n')
    assert pod.once(f"--collector={collector}") == 0
    assert [job["oauth2"]["client_id"] for job in jobs_in(pod.output.read_bytes()).values()] == [filled, path]


def test_a_proxys_header_is_read_from_a_file_only_in_that_setting(pod):
    path = "/etc/secrets/secret_shop_proxy_login"
    headers = {"Login": [path]}
    ours = {"job_name": "ours", "proxy_connect_header": headers, "oauth2": {"proxy_connect_header": headers}}
    forged = {"job_name": "forged", "metrics_path": item(ours), "params": {"proxy_connect_header": [path], **headers}}
    pod.publish(
        f"scrape_configs:\n{item(ours)}{item(forged)}".encode(), "config.yaml", secret_shop_proxy_login=b"a b\n"
    )
    assert pod.once("--collector=prometheus") == 0

    jobs = jobs_in(pod.output.read_bytes())

    assert jobs["ours"]["proxy_connect_header"] == jobs["ours"]["oauth2"]["proxy_connect_header"] == {"Login": ["a b"]}
    assert jobs["forged"] == forged
