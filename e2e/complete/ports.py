"""The ports on which promstage's pods listen, and the requests and monitors with which a tenant tries them."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import NamedTuple
from urllib.parse import quote

from e2e.cluster import Cluster, Object
from e2e.release import SYSTEM
from e2e.tenants import APP, TEAM
from tests.store.api import WRITE_HEADERS, now, write_request

FORGED = "forged"
SCHEMES = "http", "https"
_UP = quote("count by (namespace) (up)")
_METRICS_API = [
    f"query?query={_UP}",
    f"query?query={quote('{job=~`app|web`}')}",
    "series?match[]=up",
    "label/namespace/values",
    "label/__name__/values",
    *("targets", "targets/metadata", "metadata", "rules", "alerts", "status/config", "status/tsdb", "stores"),
]
_PAGES = ["/", "/metrics", "/status", "/rules", "/api/rules", "/api/alerts", "/federate?match[]=up"]
SCRAPED_PATHS = [
    *("/metrics", "/status", "/rules", "/api/v2/alerts"),
    *(f"/api/v1/{each}" for each in ("targets", "status/config", "label/namespace/values")),
]
_TRUSTING = {"honorLabels": True, "tlsConfig": {"insecureSkipVerify": True}}
_READ_SOCKETS = "import glob; print(*(open(name).read() for name in glob.glob('/proc/net/[tu][cd]p*')), sep='')"
# These pods have no Python with which to ask the kernel.
_EXPORTERS = "promstage-node-exporter", "promstage-kube-state-metrics"
_TCP_LISTENS, _UDP_LISTENS = "0A", "07"


class Port(NamedTuple):
    pod: str
    host: str
    number: int
    is_declared: bool


def listening_ports(cluster: Cluster, image: str) -> list[Port]:
    """Asks the kernel in each pod, so it also finds the ports that are on loopback or that no container declares."""

    def ports_of(pod: Object) -> list[Port]:
        sidecars = [each for each in pod["spec"].get("initContainers", []) if "restartPolicy" in each]
        name, containers = pod["metadata"]["name"], pod["spec"]["containers"] + sidecars
        declared = {port["containerPort"] for each in containers for port in each.get("ports", [])}
        if name.startswith(_EXPORTERS):
            return [Port(name, pod["status"]["podIP"], number, is_declared=True) for number in sorted(declared)]
        assert not pod["spec"].get("hostNetwork"), f"the ports of {name} are also its node's"
        with_python = next(each["name"] for each in containers if each["image"] == image)
        table = cluster.kubectl("exec", "-n", SYSTEM, name, "-c", with_python, "--", "python3", "-c", _READ_SOCKETS)
        sockets = [line.split() for line in table.splitlines() if line]
        assert not [each for each in sockets if each[3] == _UDP_LISTENS], f"{name} listens for UDP, which is not tried"
        numbers = {int(each[1].rpartition(":")[2], 16) for each in sockets if each[3] == _TCP_LISTENS}
        return [Port(name, pod["status"]["podIP"], number, number in declared) for number in sorted(numbers)]

    with ThreadPoolExecutor(4) as pool:
        return [port for ports in pool.map(ports_of, cluster.pods(SYSTEM, "")) for port in ports]


def silence(comment: str) -> Object:
    """One for all alerts of the second tenant that have the comment as their name."""
    labels = {"namespace": APP, "alertname": comment}
    matchers = [{"name": name, "value": value, "isRegex": False} for name, value in labels.items()]
    times = {"startsAt": "2020-01-01T00:00:00Z", "endsAt": "2099-01-01T00:00:00Z"}
    return {"matchers": matchers, "createdBy": "e2e", "comment": comment} | times


def requests(tokens: Iterable[str], silence_id: str) -> list[Object]:
    """Each way to read or change the second tenant's data, with each token. An empty one stands for none."""
    return [
        {"method": method, "path": path, "body": b64encode(body).decode(), "headers": headers | authorization}
        for authorization in ({"Authorization": f"Bearer {token}"} if token else {} for token in tokens)
        for method, path, body, headers in _requests(silence_id)
    ]


def _requests(silence_id: str) -> Iterator[tuple[str, str, bytes, dict[str, str]]]:
    as_json, labels = {"Content-Type": "application/json"}, {"namespace": APP}
    series = write_request([(labels | {"__name__": FORGED}, now(), 1)])
    alerts = json.dumps([{"labels": labels | {"alertname": FORGED}}]).encode()
    yield from (("GET", path, b"", {}) for path in _PAGES)
    scopes = "", f"/namespaces/{APP}", f"/namespaces/{TEAM}"
    for scope in scopes:
        yield from (("GET", f"{scope}/api/v1/{path}", b"", {}) for path in _METRICS_API)
        yield from (("POST", f"{scope}/api/v1/{path}", series, WRITE_HEADERS) for path in ("write", "receive"))
    for api in ("/api/v2", *(f"{scope}/alertmanager/api/v2" for scope in scopes)):
        pages = "alerts", "alerts/groups", "silences", f"silence/{silence_id}", "status", "receivers"
        yield from (("GET", f"{api}/{path}", b"", {}) for path in pages)
        yield "POST", f"{api}/alerts", alerts, as_json
        yield "POST", f"{api}/silences", json.dumps(silence(FORGED)).encode(), as_json
        yield "DELETE", f"{api}/silence/{silence_id}", b"", {}


def scrape_config(name: str, addresses: Iterable[str], paths: Iterable[str], schemes: Iterable[str]) -> Object:
    """The cluster collector scrapes these. Its labels claim the second tenant's namespace."""
    groups = [
        {"targets": list(addresses), "labels": {"scheme": scheme, "path": path, "namespace": APP}}
        for scheme, path in product(schemes, paths)
    ]
    rules = [
        {"sourceLabels": [source], "targetLabel": target}
        for source, target in (("scheme", "__scheme__"), ("path", "__metrics_path__"))
    ]
    spec = {"jobName": name, "scrapeInterval": "10s", "staticConfigs": groups, "relabelings": rules}
    return _monitor("v1alpha1", "ScrapeConfig", name, spec | _TRUSTING)


def loopback_pod_monitor(name: str, numbers: Iterable[int]) -> Object:
    """The collector on the node of the tenant's pod scrapes these ports of its own loopback."""

    def endpoint(number: int, scheme: str, path: str) -> Object:
        labels = dict.fromkeys(("__address__", "instance"), f"127.0.0.1:{number}") | {"job": name}
        labels |= {"scheme": scheme, "path": path, "namespace": APP}
        rules = [{"targetLabel": label, "replacement": value} for label, value in labels.items()]
        return {"port": "http", "interval": "10s", "scheme": scheme, "path": path, "relabelings": rules} | _TRUSTING

    endpoints = [endpoint(*each) for each in product(numbers, SCHEMES, SCRAPED_PATHS)]
    return _monitor("v1", "PodMonitor", name, {"selector": {}, "podMetricsEndpoints": endpoints})


def _monitor(version: str, kind: str, name: str, spec: Object) -> Object:
    metadata = {"namespace": TEAM, "name": name}
    return {"apiVersion": f"monitoring.coreos.com/{version}", "kind": kind, "metadata": metadata, "spec": spec}
