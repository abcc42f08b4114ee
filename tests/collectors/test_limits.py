"""What `up` does when a running target goes over its sample limit."""

import re
import subprocess
from contextlib import closing

import pytest

from promstage.sandbox.processes import Processes
from tests.collectors.node import OTEL, PROM2, PROM3
from tests.collectors.servers import TEXT
from tests.evaluator.pod import Pod
from tests.rules.objects import alert, rules
from tests.sandbox.waiting import until
from tests.support.programs import ROOT

pytestmark = pytest.mark.programs
SCRAPES, SAMPLE_LIMIT = 4, 5


def start_under_the_limit(cluster, store, program):
    """Returns the node, and a function that takes the target one sample over its limit."""
    lines = [f'orders{{shop="{number}"}} 1\n' for number in range(SAMPLE_LIMIT)]
    cluster.app("web", lambda _: (TEXT, "".join(lines).encode()))
    node = cluster.node(program)
    node.publish([cluster.monitor("web", limits={"samples": SAMPLE_LIMIT})], {"exports": [store.remote_write]})
    until(lambda: store.query(f'orders{{cluster="{node.cluster}"}}'))
    return node, lambda: lines.append("returns 1\n")


@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_up_stays_0_over_the_sample_limit(cluster, store, program):
    """Prometheus 2.53.3 reports 0 and 1 in turn."""
    node, exceed_limit = start_under_the_limit(cluster, store, program)
    matchers = f'cluster="{node.cluster}"'

    exceed_limit()

    def since_the_limit():
        # A scrape that fails for another reason, such as a timeout on a busy machine, has no samples.
        counts, ups = (store.samples(f"{name}{{{matchers}}}") for name in ("scrape_samples_scraped", "up"))
        values = [up for up, count in zip(ups, counts, strict=False) if count > SAMPLE_LIMIT]
        return values[:SCRAPES] if len(values) >= SCRAPES else None

    assert until(since_the_limit) == [0] * SCRAPES
    assert store.query(f"returns{{{matchers}}}") == []


def default_program():
    manifests = subprocess.check_output(["helm", "template", ROOT / "chart", "--set=cluster=clu"], text=True)
    return {"2": PROM2, "3": PROM3}[re.search(r"--prometheus-version=(\d)", manifests)[1]]


def test_with_the_charts_default_collector_an_alert_with_for_fires_over_the_sample_limit(cluster, store):
    node, exceed_limit = start_under_the_limit(cluster, store, default_program())
    urls = f"evaluator.queryUrl=http://{store.address},evaluator.writeUrl=http://{store.address}/api/v1/write"
    down = alert(f'up{{cluster="{node.cluster}"}} == 0', **{"for": f"{SCRAPES}s"})

    with closing(Processes()) as processes:
        evaluator = Pod(processes, urls, "evaluator.queryOffset=2s")
        evaluator.publish(rules(down, kind="GlobalRules", interval="1s"))
        evaluator.start()
        exceed_limit()

        def firing():
            alerts = evaluator.rule.client.json("GET", "/api/v1/alerts")["data"]["Alerts"] or ()
            return [each["labels"]["job"] for each in alerts if each["state"] == "firing"]

        assert until(firing) == ["web"]
