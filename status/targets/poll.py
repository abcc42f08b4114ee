"""One round of asking every collector for its targets."""

import asyncio
from contextlib import suppress
from urllib.parse import urlencode

import orjson
from loguru import logger

from cluster.workloads.objects import ObservedPod
from cluster.workloads.probe import NO_ANSWER, open_session, read_at_most
from cluster.workloads.watcher import WorkloadWatcher
from kube.concurrently import for_each
from monitoring.common.text import non_empty
from status.targets.tally import Tally

AT_ONCE = 16
MAX_REPLY_BYTES = 32 * 2**20
REPLY_SECONDS = 10
ROUND_SECONDS = 120


def has_reports(pod: ObservedPod) -> bool:
    return pod.sidecar_url.startswith("https:")


def targets_url(pod: ObservedPod) -> str:
    """Where a collector's API is. A pod with the port `reports` serves it only there."""
    return pod.sidecar_url if pod.api_url and has_reports(pod) else pod.api_url


async def poll(collectors: WorkloadWatcher, only_job: str = "") -> Tally:
    """A collector that has no URL, is dead or is too slow counts as one that did not answer."""
    urls = list(map(targets_url, collectors.pods))
    tally, reading = Tally(len(urls)), asyncio.Lock()
    query = urlencode(non_empty(state="active", scrapePool=only_job))

    async def ask(url: str) -> None:
        try:
            # The other requests wait for the lock with their replies unread, so one reply is in memory at a time.
            async with session.get(f"{url}/api/v1/targets?{query}", allow_redirects=False) as reply, reading:
                async with asyncio.timeout(REPLY_SECONDS):
                    body = await read_at_most(reply, MAX_REPLY_BYTES)
                tally.add(orjson.loads(body)["data"]["activeTargets"])
        except (*NO_ANSWER, AttributeError) as error:
            logger.debug("no targets from {}: {!r}", url, error)

    with suppress(TimeoutError):
        async with open_session(collectors.tls) as session, asyncio.timeout(ROUND_SECONDS):
            await for_each(filter(None, urls), ask, AT_ONCE)
    return tally
