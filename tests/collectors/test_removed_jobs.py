"""What the store has of a job that has left the config."""

import pytest

from promstage.cli.installation.parsed_config import read_config
from tests.collectors.node import PROM2, PROM3
from tests.collectors.servers import fixed
from tests.monitoring.build import text
from tests.sandbox.waiting import until

pytestmark = pytest.mark.programs

PAGE = "wanted 1\nunwanted 1\n"
FILTERED = {"metricRelabeling": [{"action": "drop", "sourceLabels": ["__name__"], "regex": "unwanted"}]}


def pools(node):
    return node.pod.collector.json("GET", "/api/v1/scrape_pools")["data"]["scrapePools"]


@pytest.mark.parametrize("program", [PROM2, PROM3], ids=str)
def test_the_series_of_a_deleted_monitor_end_at_once_and_then_its_job_leaves(cluster, store, program):
    app, _ = cluster.app("gone", fixed(PAGE)), cluster.app("stays", fixed(PAGE))
    node, config = cluster.node(program), {"exports": [store.remote_write]}
    node.flags = ["--keep-removed-jobs=20"]
    node.publish([cluster.monitor("gone", FILTERED), cluster.monitor("stays")], config)
    gone, stays = (f'cluster="{node.cluster}",job="{each}"' for each in ("gone", "stays"))
    store.await_scrapes(gone)
    node.publish([cluster.monitor("stays")], config)
    # Without a staleness marker, the store would show them for five minutes, which is longer than this waits.
    until(lambda: not store.query(f"{{{gone}}}"))
    scrapes = len(app.requests)
    until(lambda: len(pools(node)) == 1)
    store.await_scrapes(stays)
    assert (len(app.requests), store.query(f"{{{gone}}}"), store.samples(f"unwanted{{{gone}}}")) == (scrapes, [], [])


@pytest.mark.parametrize("program", [PROM2, PROM3], ids=str)
def test_a_target_that_moves_to_another_job_keeps_its_series(cluster, store, program):
    cluster.app("plain", fixed(PAGE))
    node, config, monitor = cluster.node(program), {"exports": [store.remote_write]}, cluster.monitor("plain")
    node.publish([monitor], config)
    matchers = f'cluster="{node.cluster}"'
    store.await_scrapes(matchers)
    same_labels = text([monitor], config, node.options).replace(b'/plain/metrics"', b'/plain/renamed"')
    node.publish_text(same_labels)
    until(lambda: len(pools(node)) == 2)
    running = read_config({"config.yaml": node.pod.running_config().encode()})
    assert (len(running.sources), len(running.without_removed_jobs().sources)) == (2, 1)
    scrapes = len(store.samples(f"up{{{matchers}}}"))
    until(lambda: len(store.samples(f"up{{{matchers}}}")) > scrapes + 5)
    until(lambda: store.query(f"wanted{{{matchers}}}"))
    assert [(each["lost"], each["dropped"]) for each in node.pod.status()["exports"]] == [(0, 0)]
