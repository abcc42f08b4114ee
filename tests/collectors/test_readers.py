"""Target status, `explain` and `top` on the chart's pod, whose API needs a certificate or a token."""

import json

import pytest

from promstage.sandbox.ports import free_port
from promstage.sidecar.reports import READER
from tests.collectors.chart_pod import NODES
from tests.collectors.node import NODE, OTEL, PROM3
from tests.collectors.servers import fixed
from tests.explain.commands import answer, grant, monitor, owner, pod, results, start_pod
from tests.explain.pod_proxy import PodProxy
from tests.sandbox.waiting import until
from tests.store.api import page
from tests.support.certificates import secrets
from tests.support.objects import bearer, daemonset, operator_config

pytestmark = pytest.mark.programs


def start_collector(world, chart_pod, program=PROM3, *settings):
    collector = chart_pod(program, NODES, "daemonSet.ownJobsOnly=false", *settings)
    collector.publish(world.config_text("collector.yaml" if program is OTEL else "config.yaml").encode())
    collector.start()
    made = pod("collector-a", 1, "gmp-system", NODE, ownerReferences=owner("DaemonSet", "collector"))
    names = [port["name"] for each in collector.spec["containers"] for port in each["ports"]]
    made["spec"]["containers"][0]["ports"] = [{"name": name, "containerPort": collector.ports[name]} for name in names]
    start_pod(world, made)
    return collector


def test_the_operator_and_the_commands_read_the_targets(world, chart_pod, cluster):
    web, app = monitor("web"), cluster.server(fixed("orders 1\n"))
    settings = operator_config(features={"targetStatus": {"enabled": True}})
    world.create(
        *secrets(), settings, daemonset("prometheus"), web, monitor("rejected", authorization=bearer("absent"))
    )
    start_pod(world, pod("web-0", app.port, node=NODE))
    own_ports = {"--metrics-addr": free_port(), "--probe-addr": free_port()}
    flags = [f"{flag}=127.0.0.1:{port}" for flag, port in own_ports.items()]
    world.start("--collector=prometheus", "--target-poll-interval=0.2s", *flags)
    published = world.await_status()["config"]["hash"]
    collector = start_collector(world, chart_pod)

    until(lambda: world.get(web)["status"].get("targets") == {"active": 1, "unhealthy": 0})
    world.await_status(lambda status: status["collectors"].get("version"))
    for flag, path in (("--metrics-addr", "metrics"), ("--probe-addr", "healthz"), ("--probe-addr", "readyz")):
        status, text = page(f"http://127.0.0.1:{own_ports[flag]}/{path}")
        assert (status, "shop" in text) == (200, False)

    with PodProxy(world.plane) as proxy:
        proxy.ports = {f"https:collector-a:{collector.ports['reports']}": collector.ports["reports"]}
        proxy.ports[f"web-0:{app.port}"] = app.port
        # The test adapts the config's text, and with it the hash that the sidecar reports.
        proxy.aliases[until(lambda: json.loads(collector.report("/status")[1])["loaded"])] = published
        until(lambda: '"health":"up"' in collector.report("/api/v1/targets")[1])
        explanation = answer("explain", "podmonitoring/web", "-n", "shop", kubeconfig=proxy.kubeconfig)
        assert [results(explanation)[link] for link in ("collector", "config", "scrape")] == ["ok"] * 3
        assert "collector" not in str(explanation["unseen"])
        assert answer("top", "-n", "shop", kubeconfig=proxy.kubeconfig)["total"]["series"] == 1

        grant(world, "shop", "pods", "podmonitorings")
        grant(world, "gmp-system", "pods", "configmaps", "leases")
        limited = answer("explain", "podmonitoring/web", "-n", "shop", kubeconfig=proxy.tenant_kubeconfig)
        assert f"you may not create a token of ServiceAccount {READER}; the Role " in str(limited["unseen"])
