"""Asks one pod for its health."""

import ssl
from dataclasses import dataclass
from typing import Literal, Self

import aiohttp
import orjson
from pydantic import BaseModel, ConfigDict, NonNegativeInt

from cluster.workloads.objects import ObservedPod
from kube.resources import Json

NO_ANSWER = (aiohttp.ClientError, OSError, ValueError, LookupError, TypeError)
"""The errors that a pod can cause when it is down, is slow or sends a malformed reply."""
_MAX_BYTES = 128 * 2**10


class ExportReport(BaseModel):
    """What a sidecar says about one export of its collector.

    `name` may be shortened. `lag` is in seconds. `spool` is the id of the spool's folder. The numbers count samples:
    `dropped` all that this spool has lost, `lost` those of the present fault, `refused` those that a store has lately
    refused of single monitors, and `waiting` about those of a backlog.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    index: int
    name: str
    state: Literal["idle", "sending", "delayed", "dropping"]
    answer: str | None
    lag: NonNegativeInt
    retried: NonNegativeInt
    dropped: NonNegativeInt
    lost: NonNegativeInt = 0
    cause: str = ""
    refused: NonNegativeInt = 0
    waiting: NonNegativeInt = 0
    spool: str = ""


class Finding(BaseModel):
    """What a sidecar says about one namespace. `count` is its series in a pause, and else the refused samples."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    namespace: str
    reason: Literal["OverBudget", "CollectorFull", "OutOfMemory", "SamplesHeld", "SamplesRefused"]
    job: str = ""
    count: NonNegativeInt = 0
    budget: NonNegativeInt = 0
    export: str = ""
    answer: str = ""
    words: str = ""


@dataclass(frozen=True, slots=True)
class Probe:
    """`written` and `loaded` are config hashes, as a sidecar gives them.

    `watching` says that the sidecar reads the ConfigMap from the API server, and so needs no annotation for it.
    `unfiltered` is why it fell back to every job, and `pods_error` why it has not seen its node's new pods.
    `fault` says why its collector's samples do not reach the spool.
    """

    answers: bool
    version: str = ""
    written: str = ""
    loaded: str = ""
    error: str = ""
    watching: bool = False
    jobs: int = 0
    unfiltered: str = ""
    pods_error: str = ""
    fault: str = ""
    exports: tuple[ExportReport, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, status: Json) -> Self:
        """Only a collector's sidecar reports on exports, and only one that watches the cluster on jobs and pods."""
        return cls(
            answers=True,
            version=str(status["version"] or ""),
            written=str(status["written"] or ""),
            loaded=str(status["loaded"] or ""),
            error=str(status["error"] or ""),
            watching=status.get("watching") is True,
            jobs=int(status.get("jobs") or 0),
            unfiltered=str(status.get("unfiltered") or ""),
            pods_error=str(status.get("podsError") or ""),
            fault=str(status.get("fault") or ""),
            exports=export_reports(status),
            findings=tuple(map(Finding.model_validate, status.get("findings") or ())),
        )


def export_reports(status: Json) -> tuple[ExportReport, ...]:
    return tuple(map(ExportReport.model_validate, status.get("exports") or ()))


def open_session(tls: ssl.SSLContext | None = None) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(force_close=True, limit=0, ssl=tls or True)
    return aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(connect=2, sock_read=5))


async def read_at_most(reply: aiohttp.ClientResponse, limit: int) -> bytearray:
    body = bytearray()
    async for chunk in reply.content.iter_any():
        body += chunk
        if len(body) > limit:
            raise ValueError(f"its reply is over {limit} bytes")
    return body


async def probe(session: aiohttp.ClientSession, pod: ObservedPod) -> Probe:
    """Asks the pod's sidecar or, when it has none, the program itself. Raises one of `NO_ANSWER`."""
    if pod.sidecar_url:
        return Probe.of(orjson.loads(await get_page(session, f"{pod.sidecar_url}/status")))
    await get_page(session, f"{pod.api_url}/-/ready")
    return Probe(True, await _version(session, pod.api_url))


async def _version(session: aiohttp.ClientSession, url: str) -> str:
    try:
        return str(orjson.loads(await get_page(session, f"{url}/api/v1/status/buildinfo"))["data"]["version"])
    except NO_ANSWER:  # Only Prometheus reports its version.
        return ""


async def get_page(session: aiohttp.ClientSession, url: str, limit: int = _MAX_BYTES) -> bytearray:
    async with session.get(url, allow_redirects=False) as reply:
        if reply.status != 200:
            raise aiohttp.ClientError(f"it answers {reply.status}")
        return await read_at_most(reply, limit)
