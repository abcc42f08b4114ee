"""Each stage does, and is blamed for, the work that its name says."""

from dataclasses import replace

import pytest

from monitoring.build import render
from monitoring.build.builder import Builder
from monitoring.common.monitor import compact
from monitoring.outputs.nodes.output import NodesOutput
from status.components.collectors import image_warnings
from tests.monitoring.build import GOOGLE, STOCK, pods, secret
from tests.support.objects import daemonset, operator_config, pod_monitoring
from tests.support.world import until


def test_the_references_are_read_without_rendering(monkeypatch):
    monkeypatch.setattr(render, "_render", lambda *_: pytest.fail("a monitor was rendered"))
    builder, monitor = Builder(NodesOutput, STOCK), pods({"authorization": {"credentials": secret("token")}})
    builder.update(b"{}", {monitor.key: monitor})
    list(builder.read_references())
    assert [str(use.ref) for user in builder.references.request.users for use in user.secrets] == ["shop/token/value"]
    assert builder.cache.rendered == {}


def test_offline_the_quota_of_secrets_holds_as_in_the_operator():
    monitors = [pods({"authorization": {"credentials": secret(name)}}, name=name, created=name) for name in "ab"]
    builder = Builder(NodesOutput, replace(STOCK, max_namespace_secrets=1))
    builder.update(b"{}", {each.key: each for each in monitors})
    assert list(builder.build_offline({}, {}).config.left_out) == ["PodMonitoring/shop/b"]


@pytest.mark.parametrize(
    ("tag", "enable", "warns"),
    [
        ("v2.45.3-gmp.9-gke.0", True, True),
        ("v2.53.5-gmp.0-gke.4", False, True),
        ("v2.53.5-gmp.1-gke.2", True, False),
        ("v2.45.3-gmp.9-gke.0", None, False),
        ("latest", True, False),
    ],
)
def test_which_of_googles_collectors_refuse_enable_match(tag, enable, warns):
    output = NodesOutput(GOOGLE, compact({"collection": {"filter": {"enableMatchOneOf": enable}}}))
    images = [f"registry.example/prometheus:{tag}", "registry.example/config-reloader:v0.15.3-gmp.0"]
    assert len(image_warnings(images, output)) == warns


def test_the_daemonset_check_warns_of_a_collector_that_refuses_enable_match(world):
    old = daemonset()
    old["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.example/prometheus:v2.45.3-gmp.9-gke.0"
    world.create(old, operator_config(collection={"filter": {"matchOneOf": ["up"], "enableMatchOneOf": True}}))
    world.start()
    check = world.await_status()["stages"][1]
    assert check["result"] == "warning"
    assert "upgrade it to v2.53.5-gmp.1 or later" in check["message"]


def test_a_monitor_that_is_edited_without_pause_is_held_and_another_is_not(world):
    world.create(operator_config(), pod_monitoring("busy"), pod_monitoring("calm"))
    operator = world.start()
    world.await_status()
    paths = (f"/edit-{number}" for number in range(10**6))
    until(lambda: world.replace_spec(pod_monitoring("busy", path=next(paths))) and "very often" in operator.log())
    world.replace_spec(pod_monitoring("busy", path="/held"))
    world.replace_spec(pod_monitoring("calm", path="/prompt"))
    published = until(lambda: "/prompt" in (text := world.config_text()) and text)
    assert "/held" not in published
    assert world.verdict(pod_monitoring("busy")) == {}
