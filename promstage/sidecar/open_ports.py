"""What any pod, and any scrape, may ask the sidecar. No answer here names a tenant."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPResponse

from promstage.sidecar.local_http import LocalServer, NotReadyError
from promstage.sidecar.server import Answer, Request, by_path

# Other labels hold the names of jobs (scrape_job, config, dialer_name) or of namespaces (endpoint). The list is of the
# safe ones, so that a label which a later Prometheus adds stays hidden.
_SAFE_LABELS = (
    b"branch|code|consumer|event|goarch|goos|goversion|handler|interval|le|listener_name|mechanism|name|quantile|reason"
    b"|remote_name|revision|role|status_code|tags|type|url|version"
)
_SAFE_LINE = re.compile(rb'^(?:# .*|\w+(?:\{(?:(?:%b)="(?:[^"\\\n]|\\.)*+",?)*+\})? .*)\n' % _SAFE_LABELS, re.MULTILINE)
# People put an export's key into the query of its URL.
_URL_QUERY = re.compile(rb'(?<=[{,]url=")([^"?]*+)\?(?:[^"\\]|\\.)*+')
_COPIED_KEY = re.compile(r"(?:secret|configmap)_[-.\w]+")


def sidecar_port(status: Callable[[], object], is_alive: Callable[[], bool], is_ready: Callable[[], bool]) -> Answer:
    return by_path(
        {
            "/status": lambda request: request.reply(200, status()),
            "/healthz": partial(_verdict, "alive", is_alive),
            "/readyz": partial(_verdict, "ready", is_ready),
        }
    )


def without_tenants(status: dict[str, object]) -> dict[str, object]:
    """An error can name a tenant too: the name of a copied key has the namespace and the name of its Secret."""
    error = status["error"] and _COPIED_KEY.sub("a copied key", str(status["error"]))
    return status | {"error": error, "findings": None}


def metrics_port(prometheus: LocalServer) -> Answer:
    """It stands in for Prometheus's own port, for the kubelet's probes and for the scrape of the collector."""
    probes: dict[str, Answer] = {path: partial(_probe, prometheus, path) for path in ("/-/healthy", "/-/ready")}
    return by_path({**probes, "/metrics": partial(_metrics, prometheus)})


def _verdict(name: str, holds: Callable[[], bool], request: Request) -> None:
    verdict = holds()
    request.reply(200 if verdict else 503, {name: verdict})


def _probe(prometheus: LocalServer, path: str, request: Request) -> None:
    try:
        prometheus.check(path)
    except NotReadyError as error:
        request.refuse(503, str(error))
    else:
        request.reply(200, {})


def _metrics(prometheus: LocalServer, request: Request) -> None:
    try:
        with prometheus.get("/metrics") as page:
            request.stream(200, {"Content-Type": "text/plain; version=0.0.4"}, _safe_lines(page))
    except NotReadyError as error:
        request.refuse(503, str(error))


def _safe_lines(page: HTTPResponse) -> Iterator[bytes]:
    while block := page.read(64 * 1024):
        yield _URL_QUERY.sub(rb"\1", b"".join(_SAFE_LINE.findall(block + page.readline())))
