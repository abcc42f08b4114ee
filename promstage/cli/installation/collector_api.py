"""Calls a collector's HTTP API, through the API server's pod proxy or at a URL that the user gave."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlencode

import aiohttp
import orjson

from cluster.workloads.objects import ObservedPod
from cluster.workloads.probe import NO_ANSWER, get_page
from kube.errors import ApiError
from kube.resources import PODS, Json
from monitoring.node.meta_labels import Labels
from promstage.cli.installation.reader import Reader
from promstage.sidecar.reports import AUDIENCE, READER, TOKEN_HEADER
from status.components.registry import reader_of
from status.targets.poll import MAX_REPLY_BYTES

_TOKEN_SECONDS = 600  # The API server grants no less.
FAILED_CALL = (*NO_ANSWER, AttributeError, ApiError)
Fetch = Callable[[str], Awaitable[bytes | bytearray]]
"""Gets a path of one collector."""


async def collector_pods(reader: Reader, namespace: str, output: str) -> list[ObservedPod] | None:
    found = await reader.each(PODS, namespace, partial(ObservedPod.of, workload=reader_of(output).workload))
    return None if found is None else [each for each in found if each]


class PodProxy:
    """Reaches the collectors of one namespace, whose own addresses the caller's machine usually cannot reach.

    The port `reports` gets a short-lived token that is good for nothing else. The caller's own never goes to a node.
    """

    def __init__(self, reader: Reader, namespace: str) -> None:
        self._client, self._namespace = reader.client, namespace
        self._token: asyncio.Task[Json] | None = None

    def fetch(self, pod: ObservedPod, url: str) -> Fetch:
        """`url` is the pod's own."""
        has_tls, port = url.startswith("https:"), url.rpartition(":")[2]
        proxy = PODS.path(self._namespace, f"{'https:' * has_tls}{pod.name}:{port}", "proxy")

        async def get(path: str) -> bytes:
            headers = [(TOKEN_HEADER, await self._readers_token())] if has_tls else []
            return await self._client.read("GET", proxy + path, limit=MAX_REPLY_BYTES, headers=headers)

        return get

    def lacking_right(self, error: Exception) -> str:
        """What the API server has forbidden the caller, or an empty text for any other error."""
        if not isinstance(error, ApiError) or error.status != 403:
            return ""
        if "serviceaccounts/token" in str(error):
            role = f"the Role {self._namespace}/promstage:collector-readers allows it"
            return f"you may not create a token of ServiceAccount {READER}; {role}"
        return f"you may not get pods/proxy in {self._namespace}" if "pods/proxy" in str(error) else ""

    async def _readers_token(self) -> str:
        if not self._token:
            path = f"/api/v1/namespaces/{self._namespace}/serviceaccounts/{READER}/token"
            spec = {"audiences": [AUDIENCE], "expirationSeconds": _TOKEN_SECONDS}
            self._token = asyncio.create_task(self._client.request("POST", path, {"spec": spec}))
        return str((await self._token)["status"]["token"])


def at_url(session: aiohttp.ClientSession, url: str) -> Fetch:
    return lambda path: get_page(session, url.rstrip("/") + path, MAX_REPLY_BYTES)


async def query(fetch: Fetch, promql: str) -> list[tuple[Labels, float]]:
    """It fails on a Prometheus in agent mode, which answers no query."""
    reply = orjson.loads(await fetch(f"/api/v1/query?{urlencode({'query': promql})}"))
    return [(dict(each["metric"]), float(each["value"][1])) for each in reply["data"]["result"]]


def cause_of(error: Exception) -> str:
    if isinstance(error, ApiError | aiohttp.ClientError | TimeoutError):
        return getattr(error, "strerror", None) or str(error) or "no answer in time"
    return "its reply is not that of a collector"
