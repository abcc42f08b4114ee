"""ServiceMonitors on the real collectors."""

from dataclasses import asdict

import pytest

from tests.collectors.node import OTEL, PROM2, PROM3
from tests.collectors.servers import fixed
from tests.coreos.cluster_files import render, service, service_monitor
from tests.sandbox.waiting import until
from tests.support.objects import operator_config

pytestmark = pytest.mark.programs

TEXTS = ["$(HOME)", "$(NODE_NAME)", "${env:HOME}", "$1 $$ $", "? what", "?", "null", "~", 'a "b" \\ ü', "x" * 2000]
LINES = ["one\ntwo\n", " \tindented\r\n", "\x07\u2028"]


@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_relabeling_sees_an_annotation_as_it_is_written(cluster, store, program):
    node, place = cluster.node(program), {"namespace": cluster.namespace}
    cluster.app("web", fixed("orders 1\n"))
    annotations = {f"a{index}": text for index, text in enumerate(TEXTS + LINES)}
    copies = [{"action": "labelmap", "regex": "__meta_kubernetes_service_annotation_(.+)"}]
    rendered = render(
        operator_config(sources={"prometheusOperator": {"enabled": True}}, exports=[store.remote_write]),
        service_monitor({"port": "prom", "interval": "1s", "relabelings": copies}, **place),
        service(annotations=annotations, selector={"app": "web"}, **place),
        **asdict(node.options),
    )
    node.publish_text(rendered.text.encode())

    [series] = until(lambda: store.query(f'orders{{cluster="{node.cluster}"}}'))

    lines = [None] * len(LINES) if program is OTEL else LINES
    assert [series["metric"].get(name) for name in annotations] == TEXTS + lines
    assert len(rendered.warnings) == (program is OTEL), rendered.warnings
