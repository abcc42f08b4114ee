"""Targets and metadata through the gateway, from the chart's collector."""

import json
from contextlib import closing

import pytest

from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.collectors.chart_pod import NODES
from tests.collectors.node import NODE, PROM3
from tests.collectors.servers import fixed
from tests.explain.commands import pod, start_pod
from tests.gateway.pod import Gateway
from tests.monitoring.build import pods, text
from tests.support.waiting import until

pytestmark = pytest.mark.programs


def test_a_tenant_gets_only_its_own_and_is_told_of_a_collector_that_is_down(world, chart_pod, cluster):
    pages = {
        "shop": "# HELP orders All orders.\n# TYPE orders gauge\norders 1\n",
        "bank": "# TYPE secret gauge\nsecret 1\n",
    }
    for namespace, content in pages.items():
        start_pod(world, pod("web-0", cluster.server(fixed(content)).port, namespace, NODE))
    collector = chart_pod(PROM3, NODES, "daemonSet.ownJobsOnly=false")
    monitors = [pods({"interval": "1s"}, namespace=each, selector={}) for each in pages]
    collector.publish(text(monitors, {}, PROM3.options))
    collector.start()
    until(lambda: collector.report("/api/v1/targets")[1].count('"health":"up"') == 2)

    with closing(Processes()) as processes, Gateway(world, processes) as gateway:
        gateway.add_peer("collector", "collector-a", "reports", collector.ports["reports"])
        gateway.add_peer("collector", "collector-b", "reports", free_port())
        shop = gateway.member("shop", "view")
        targets = shop.get("/api/v1/targets", state="active")[1]
        [target] = targets["data"]["activeTargets"]
        assert (target["labels"]["namespace"], target["health"], "bank" in json.dumps(targets)) == ("shop", "up", False)
        assert targets["warnings"] == ["this list is incomplete: 1 of 2 requests to collectors failed"]
        assert (
            shop.get("/api/v1/targets", scrapePool="PodMonitoring/bank/web/metrics")[1]["data"]["activeTargets"] == []
        )
        assert shop.post("/api/v1/metadata")[1]["data"] == {
            "orders": [{"type": "gauge", "help": "All orders.", "unit": ""}]
        }
        assert shop.get("/api/v1/metadata", metric="secret")[1]["data"] == {}
        assert list(gateway.admin.get("/api/v1/metadata")[1]["data"]) == ["orders", "secret"]
        assert len(gateway.admin.get("/api/v1/targets")[1]["data"]["activeTargets"]) == 2
