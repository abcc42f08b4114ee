"""Calls a collector's HTTP API, through the API server's pod proxy or at a URL that the user gave."""

from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlencode

import aiohttp
import orjson

from cluster.workloads.objects import ObservedPod
from cluster.workloads.probe import NO_ANSWER, get_page
from kube.errors import ApiError
from kube.resources import PODS
from monitoring.node.meta_labels import Labels
from promstage.cli.installation.reader import Reader
from status.components.registry import reader_of
from status.targets.poll import MAX_REPLY_BYTES

FAILED_CALL = (*NO_ANSWER, AttributeError, ApiError)
Fetch = Callable[[str], Awaitable[bytes | bytearray]]
"""Gets a path of one collector."""


async def collector_pods(reader: Reader, namespace: str, output: str) -> list[ObservedPod] | None:
    found = await reader.each(PODS, namespace, partial(ObservedPod.of, workload=reader_of(output).workload))
    return None if found is None else [each for each in found if each]


def through_proxy(reader: Reader, namespace: str, pod: ObservedPod, url: str) -> Fetch:
    """`url` is the pod's own, which the caller's machine usually cannot reach."""
    proxy = PODS.path(namespace, f"{pod.name}:{url.rpartition(':')[2]}", "proxy")
    return lambda path: reader.client.read("GET", proxy + path, limit=MAX_REPLY_BYTES)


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
