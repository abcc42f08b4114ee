"""The stores to which the collectors write: a Prometheus and a VictoriaMetrics."""

import json
import ssl
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler, build_opener

from e2e.certificates import Authority
from e2e.cluster import Cluster, Object, secret, secret_key
from e2e.images import Images
from e2e.release import PUBLIC
from e2e.waiting import eventually

NAMESPACE = "e2e-store"
USER, PASSWORD = "writer", "store-password"

SERVICE = {
    "apiVersion": "v1",
    "kind": "Service",
    "metadata": {"namespace": NAMESPACE, "name": "store"},
    "spec": {"selector": {"app": "store"}, "ports": [{"name": "web", "port": 443, "targetPort": 9090}]},
}

Labels = dict[str, str]


def _prometheus_export(path: str) -> Object:
    return {
        "name": "store",
        "serviceRef": {"namespace": NAMESPACE, "name": "store", "port": "web", "scheme": "https", "path": path},
        "basicAuth": {"username": USER, "password": secret_key("store", "password")},
        "tls": {"ca": secret_key("store", "ca.crt"), "serverName": "store"},
    }


def _victoria_metrics_export(path: str) -> Object:
    return {"name": "victoria-metrics", "url": f"http://victoria-metrics.{NAMESPACE}.svc.cluster.local:8428{path}"}


EXPORTS = [_prometheus_export("/api/v1/write"), _victoria_metrics_export("/api/v1/write")]
# Prometheus holds samples back for 5 s by default. The Collector and the first release have no such setting.
QUICK_EXPORTS = [export | {"queueConfig": {"batchSendDeadline": "500ms"}} for export in EXPORTS]
OTLP_EXPORTS = [
    _prometheus_export("/api/v1/otlp/v1/metrics") | {"protocol": "otlp"},
    _victoria_metrics_export("/opentelemetry/v1/metrics") | {"protocol": "otlp"},
]


@dataclass(frozen=True)
class Store:
    scheme: str
    port: Callable[[], int]
    opener: OpenerDirector

    def query(self, promql: str) -> list[Labels]:
        return [series["metric"] for series in json.loads(self._post("query", {"query": promql}))["data"]["result"]]

    def samples(self, promql: str) -> list[tuple[float, float]]:
        """The time and the value of each sample that a range selector gives. It fails while a replica is away."""
        reply = json.loads(self._post("query", {"query": promql}))
        assert not reply.get("warnings"), reply["warnings"]
        return sorted((time, float(value)) for series in reply["data"]["result"] for time, value in series["values"])

    def await_series(self, promql: str) -> list[Labels]:
        def arrived() -> list[Labels]:
            series = self.query(promql)
            assert series, f"nothing for {promql}; the targets that are down: {self.query('up == 0')}"
            return series

        return eventually(arrived)

    def delete_series(self) -> None:
        self._post("admin/tsdb/delete_series", {"match[]": '{__name__=~".+"}'})

    def _post(self, path: str, form: dict[str, str]) -> bytes:
        def reply() -> bytes:
            url = f"{self.scheme}://127.0.0.1:{self.port()}/api/v1/{path}"
            with self.opener.open(url, urlencode(form).encode(), timeout=60) as response:
                return response.read()

        return eventually(reply)


@dataclass(frozen=True)
class Stores:
    cluster: Cluster
    authority: Authority
    prometheus: Store
    victoria_metrics: Store

    def give_credentials(self) -> None:
        self.cluster.apply(secret(PUBLIC, "store", {"password": PASSWORD, "ca.crt": self.authority.certificate}))

    def delete_series(self) -> None:
        self.prometheus.delete_series()
        self.victoria_metrics.delete_series()


def start_stores(cluster: Cluster, authority: Authority, images: Images) -> None:
    cluster.kubectl("create", "namespace", NAMESPACE)
    cluster.apply(secret(NAMESPACE, "tls", authority.issue("store")), SERVICE)
    cluster.apply_manifest("store.yaml", prometheus=images.prometheus3, victoria_metrics=images.victoria_metrics)
    for workload in "deployment/store", "deployment/victoria-metrics":
        cluster.await_rollout(NAMESPACE, workload)


@contextmanager
def connect_stores(cluster: Cluster, authority: Authority) -> Iterator[Stores]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=authority.certificate)
    context.check_hostname = False
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=context))
    opener.addheaders = [("Authorization", "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode())]
    with (
        cluster.forwarded(NAMESPACE, "deployment/store", 9090) as prometheus_port,
        cluster.forwarded(NAMESPACE, "deployment/victoria-metrics", 8428) as victoria_metrics_port,
    ):
        prometheus = Store("https", prometheus_port, opener)
        victoria_metrics = Store("http", victoria_metrics_port, opener)
        yield Stores(cluster, authority, prometheus, victoria_metrics)
