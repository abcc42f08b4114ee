import re

import yaml

from monitoring.kinds.crds import permissive_definitions
from tests.coreos.cluster_files import config, pod_monitor, probe, service, service_monitor
from tests.support.invariants import condition
from tests.support.objects import OPERATOR_CONFIG, pod_monitoring, resource, secret
from tests.support.world import until

CLUSTER_CONFIG = resource("v1", "ConfigMap", "gmp-system", "collector-cluster")
GOOGLE_JOB, SERVICE_JOB = "PodMonitoring/shop/web/metrics", "ServiceMonitor/shop/m/0/web/prom"


def install_crds(world):
    remove_crds(world)  # An earlier test may have left them on the shared API server.
    world.kubectl("create", "-f", "-", stdin=yaml.dump_all(permissive_definitions()))
    world.kubectl("wait", "--for=condition=Established", "crd", "--all")


def remove_crds(world):
    world.kubectl("delete", "--ignore-not-found", "-f", "-", stdin=yaml.dump_all(permissive_definitions()))


def events(world, reason):
    return {each["involvedObject"]["kind"]: each["message"] for each in world.events(reason)}


def test_the_kinds_follow_their_crds_their_source_and_their_services(rough_world):
    world = rough_world
    remove_crds(world)
    world.create(config(), pod_monitoring())
    operator = world.start("--collector=prometheus")
    status = world.await_status()
    assert (world.jobs(), world.get(CLUSTER_CONFIG), "outputs" in status) == ([GOOGLE_JOB], None, False)
    assert not condition(status, "ClusterConfigReady")

    install_crds(world)
    world.create(service(), service_monitor(), pod_monitor({"interval": "never"}))
    world.fast_forward(lambda: world.jobs() == [GOOGLE_JOB, SERVICE_JOB])
    [rejected] = world.fast_forward(lambda: world.status().get("rejectedObjects"))
    assert (rejected["object"], "podMetricsEndpoints[0].interval" in rejected["message"]) == ("PodMonitor/shop/m", True)
    assert until(lambda: events(world, "MonitorRejected")) == {"PodMonitor": rejected["message"]}

    world.await_quiet()
    passes = operator.passes()
    world.create(service(name="unselected", labels={}))
    world.await_quiet()
    assert operator.passes() == passes
    world.patch(service(), spec={"selector": {"pods": "moved"}})
    until(lambda: '"regex":"moved"' in world.config_text())

    world.patch(OPERATOR_CONFIG, sources={"trustedNamespaces": ["not a namespace"]})
    assert "sources.trustedNamespaces[0]" in world.await_failure("config render", attempts=1)["lastMessage"]
    assert world.jobs() == [GOOGLE_JOB, SERVICE_JOB]
    world.patch(OPERATOR_CONFIG, sources={"trustedNamespaces": [], "prometheusOperator": {"enabled": False}})
    world.await_status(lambda status: "rejectedObjects" not in status)
    assert world.jobs() == [GOOGLE_JOB]
    world.patch(OPERATOR_CONFIG, sources={"prometheusOperator": {"enabled": True}})
    until(lambda: world.jobs() == [GOOGLE_JOB, SERVICE_JOB])

    token = {"name": "prober", "key": "token"}
    world.create(secret("prober", token="s3cret"), probe(bearerTokenSecret=token))
    world.fast_forward(lambda: "Probe/shop/m/0" in world.config_text(config_map=CLUSTER_CONFIG))
    assert world.copied() == {"secret_shop_prober_token": "s3cret"}
    assert (
        "Deployment gmp-system/collector-cluster does not exist"
        in until(lambda: events(world, "ConsumerMissing"))["Probe"]
    )
    status = world.await_status(lambda status: condition(status, "ClusterConfigReady"))
    assert [each["name"] for each in status["outputs"]] == ["cluster"]

    world.patch(OPERATOR_CONFIG, sources={"annotations": {"enabled": True}})
    world.patch(service(name="unselected"), metadata={"annotations": {"prometheus.io/scrape": "true"}})
    until(lambda: {"Annotations/pods", "Service/shop/unselected/annotations/prom"} <= set(world.jobs()))

    remove_crds(world)
    world.create(pod_monitoring("later"))
    until(lambda: "PodMonitoring/shop/later/metrics" in (jobs := world.jobs()) and SERVICE_JOB not in jobs)
    until(lambda: "Probe/" not in world.config_text(config_map=CLUSTER_CONFIG))
    assert [each for each in world.writes() if re.search(r"coreos\.com|/services", each)] == []


def test_a_service_that_is_left_out_is_named_on_itself_on_its_monitor_and_in_the_status(rough_world):
    world, token = rough_world, {"name": "scraper", "key": "token"}
    install_crds(world)
    wide = service(name="wide", selector={f"key-{n}": "value" for n in range(3000)})
    world.create(config(), service(), wide, service_monitor({"port": "prom", "bearerTokenSecret": token}))
    operator = world.start("--collector=prometheus")
    [rejected] = world.fast_forward(lambda: world.status().get("rejectedObjects"))
    assert (rejected["object"], rejected["reason"], world.jobs()) == (
        "ServiceMonitor/shop/m",
        "SecretNotFound",
        [],
    )

    world.create(secret("scraper", token="s3cret"))
    world.fast_forward(lambda: world.jobs() == [SERVICE_JOB])
    status = world.await_status(lambda status: status["rejectedObjects"] != [rejected])
    [left_out] = status["rejectedObjects"]
    assert (left_out["object"], left_out["reason"]) == ("Service/shop/wide", "ServiceLeftOut")
    assert left_out["message"].startswith("ServiceMonitor/shop/m does not scrape it: its jobs take more than 256 KiB")
    assert "monitors leave out 1 Service" in status["lastMessage"]
    assert until(lambda: events(world, "ServiceLeftOut")) == {"Service": left_out["message"]}
    assert until(lambda: events(world, "MonitorWarning"))["ServiceMonitor"].startswith("Service shop/wide is left out")
    assert world.copied() == {"secret_shop_scraper_token": "s3cret"}

    world.await_quiet()
    passes = operator.passes()
    world.patch(service(), metadata={"annotations": {"note": "unread"}, "labels": {"version": "2"}})
    world.patch(service_monitor(), metadata={"labels": {"chart": "2"}})
    world.await_quiet()
    assert operator.passes() == passes

    world.kubectl("-n", "shop", "set", "selector", "service", "wide", "pods=wide")
    world.await_status(lambda status: "rejectedObjects" not in status)
    assert world.jobs() == [SERVICE_JOB, "ServiceMonitor/shop/m/0/wide/prom"]
