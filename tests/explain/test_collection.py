"""How far a sidecar's status counts when the collector lists no targets, like the OpenTelemetry Collector."""

import pytest

from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import Target
from promstage.cli.explain.collection import check_config
from promstage.cli.explain.observations import CollectorState, CollectorStates
from tests.explain.commands import pod

TARGET = Target("job", Candidate.of_pod(pod("web-0", 80)), "http://10.0.0.1:80/metrics", {"instance": "web-0:metrics"})


@pytest.mark.parametrize(
    ("said", "result"),
    [
        ({"has_config": True}, "ok"),
        ({"behind": "has an older one"}, "warning"),
        ({"behind": "cannot load it", "refused_config": True}, "broken"),
        ({}, "unknown"),
    ],
)
def test_only_a_refused_config_breaks_the_link(said, result):
    link, _ = check_config([TARGET], CollectorStates([CollectorState("collector-a", "node-a", **said)], "gmp-system"))
    assert link.result == result
