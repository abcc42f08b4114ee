"""ScrapeConfigs on the real collectors, as the cluster collector runs them."""

import json
from base64 import b64encode
from dataclasses import asdict

import pytest

from tests.collectors.node import OTEL, PROM2, PROM3
from tests.collectors.servers import fixed
from tests.coreos.cluster_files import coreos, render
from tests.sandbox.waiting import until
from tests.support.objects import operator_config

pytestmark = pytest.mark.programs


def publish(node, store, secrets=None, **spec):
    config = operator_config(sources={"prometheusOperator": {"enabled": True}}, exports=[store.remote_write])
    rendered = render(
        config, coreos("ScrapeConfig", scrapeInterval="1s", **spec), output="cluster", **asdict(node.options)
    )
    assert not rendered.errors
    node.publish_text(rendered.text.encode(), **(secrets or {}))


@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_a_target_from_http_discovery_is_scraped_with_an_oauth2_token(cluster, store, program):
    login = cluster.server(fixed(json.dumps({"access_token": "granted", "token_type": "Bearer"}), "application/json"))
    app = cluster.server(
        fixed("orders 1\n"), lambda request: 200 if request.headers["Authorization"] == "Bearer granted" else 401
    )
    groups = [{"targets": [f"127.0.0.1:{app.port}"], "labels": {"namespace": "bank"}}]
    directory = cluster.server(fixed(json.dumps(groups), "application/json"))
    oauth2 = {
        "clientId": {"configMap": {"name": "login", "key": "id"}},
        "clientSecret": {"name": "login", "key": "secret"},
        "tokenUrl": login.url,
    }
    files = {"configmap_shop_login_id": b"shop", "secret_shop_login_secret": b"open"}
    node = cluster.node(program)
    publish(node, store, files, httpSDConfigs=[{"url": directory.url}], oauth2=oauth2)

    [series] = until(lambda: store.query(f'orders{{cluster="{node.cluster}"}}'))
    assert series["metric"]["namespace"] == "shop"
    assert login.requests[0].headers["Authorization"] == f"Basic {b64encode(b'shop:open').decode()}"


@pytest.mark.parametrize("program", [PROM3, OTEL], ids=str)
def test_a_native_histogram_arrives(cluster, store, program):
    """The target is the store itself, since the Python client library has no native histograms."""
    node, name = cluster.node(program), "prometheus_http_request_duration_seconds"
    only = [{"action": "keep", "sourceLabels": ["__name__"], "regex": name}]
    publish(
        node, store, staticConfigs=[{"targets": [store.address]}], scrapeNativeHistograms=True, metricRelabelings=only
    )

    found = until(lambda: store.query(f'{name}{{cluster="{node.cluster}",handler="/-/ready"}}'))
    assert float(found[0]["histogram"][1]["count"]) >= 1


@pytest.mark.parametrize("program", [PROM2, PROM3, OTEL], ids=str)
def test_a_proxy_gets_its_headers_from_a_secret(cluster, store, program):
    proxy, node = cluster.server(fixed(""), 403), cluster.node(program)
    headers = {"Proxy-Authorization": [{"name": "proxy", "key": "login"}]}
    spec = {"scheme": "HTTPS", "staticConfigs": [{"targets": ["db.example:443"]}], "proxyUrl": proxy.url}
    publish(node, store, {"secret_shop_proxy_login": b'Basic a"$b\n'}, proxyConnectHeader=headers, **spec)

    request = until(lambda: proxy.requests)[0]

    assert (request.path, request.headers["Proxy-Authorization"]) == ("db.example:443", 'Basic a"$b')
