"""Prometheus's lists of targets and of metadata, which the collectors give."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlencode

import orjson
from aiohttp import web

from cluster.workloads.probe import NO_ANSWER, read_at_most
from kube.concurrently import for_each
from kube.mutual_tls import Identity
from kube.resources import Json
from monitoring.common.text import inline
from promstage.gateway.cache import Cache
from promstage.gateway.call import Call
from promstage.gateway.errors import success
from promstage.gateway.peers import Peer, Peers

T = TypeVar("T")
_TARGETS_SECONDS, _METADATA_SECONDS = 15, 60
_ROUND_SECONDS, _REPLY_SECONDS = 20, 5
_AT_ONCE = 8
_MAX_REPLY_BYTES = 32 * 2**20
_MOST_METRICS, _LONGEST_HELP = 20_000, 1000


@dataclass
class _Pool:
    """The targets of one scrape pool in one namespace, as JSON. `example` is a healthy one, with its collector."""

    targets: list[orjson.Fragment] = field(default_factory=list)
    example: tuple[Peer, str] | None = None


@dataclass
class _Round:
    """`pools` are by namespace and name."""

    pools: defaultdict[str, dict[str, _Pool]] = field(default_factory=lambda: defaultdict(dict))
    warnings: list[str] = field(default_factory=list)

    def of(self, namespace: str) -> list[tuple[str, _Pool]]:
        wanted = [self.pools.get(namespace, {})] if namespace else self.pools.values()
        return [each for pools in wanted for each in pools.items()]

    def add(self, collector: Peer, target: Json) -> None:
        labels = target["labels"]
        pool = self.pools[labels.get("namespace", "")].setdefault(target["scrapePool"], _Pool())
        # The discovered labels are most of a target's size, and a cluster's monitor may find them in any namespace.
        pool.targets.append(orjson.Fragment(orjson.dumps(target | {"discoveredLabels": {}})))
        if target["health"] == "up" and not pool.example:
            matchers = (f"{name}={inline(labels.get(name, ''))}" for name in ("namespace", "job", "instance"))
            pool.example = collector, f"{{{','.join(matchers)}}}"


class Targets:
    """A target belongs to the namespace in its label. The collectors are asked only when a caller wants to know."""

    def __init__(self, peers: Peers) -> None:
        self._peers, self._reading = peers, asyncio.Lock()
        self._rounds = Cache[_Round](lambda _: _TARGETS_SECONDS)
        self._metadata = Cache[tuple[Json, list[str]]](lambda _: _METADATA_SECONDS)

    async def targets(self, call: Call) -> web.Response:
        parameters, found = await call.parameters(), await self._rounds.get("", self._ask_for_targets)
        pools = [] if parameters.get("state") == "dropped" else found.of(call.namespace)
        active = [each for name, pool in pools if parameters.get("scrapePool", name) == name for each in pool.targets]
        return await call.compute(lambda: success({"activeTargets": active, "droppedTargets": []}, *found.warnings))

    async def metadata(self, call: Call) -> web.Response:
        parameters = await call.parameters()
        known, warnings = await self._metadata.get(call.namespace, lambda: self._ask_for_metadata(call.namespace))
        names = [name for name in known if parameters.get("metric", name) == name][: parameters.limit(_MOST_METRICS)]
        return await call.compute(lambda: success({name: [known[name]] for name in names}, *warnings))

    async def _ask_for_targets(self) -> _Round:
        async def ask(collector: Peer) -> None:
            for target in (await self._data(collector, "targets", state="active"))["activeTargets"]:
                found.add(collector, target)

        found = _Round()
        found.warnings = await _ask_each(self._peers.of(Identity.COLLECTOR), ask)
        return found

    async def _ask_for_metadata(self, namespace: str) -> tuple[Json, list[str]]:
        """The targets of a pool run one program, so one of them stands for all."""

        async def ask(example: tuple[Peer, str]) -> None:
            for each in await self._data(example[0], "targets/metadata", match_target=example[1], limit="1"):
                if len(known) < _MOST_METRICS and len(each["metric"]) < _LONGEST_HELP:
                    known[each["metric"]] = {key: each[key][:_LONGEST_HELP] for key in ("type", "help", "unit")}

        known: Json = {}
        found = await self._rounds.get("", self._ask_for_targets)
        warnings = await _ask_each([pool.example for _, pool in found.of(namespace) if pool.example], ask)
        return dict(sorted(known.items())), found.warnings or warnings

    async def _data(self, collector: Peer, api: str, **parameters: str) -> Any:
        async with asyncio.timeout(_REPLY_SECONDS):
            reply = await self._peers.send(collector, "GET", f"/api/v1/{api}?{urlencode(parameters)}")
        # The other replies wait unread, so that one is in memory at a time.
        async with reply, self._reading, asyncio.timeout(_REPLY_SECONDS):
            return orjson.loads(await read_at_most(reply, _MAX_REPLY_BYTES))["data"]


async def _ask_each(sources: Collection[T], ask: Callable[[T], Awaitable[None]]) -> list[str]:
    """Returns a warning if any has not answered."""
    answered = 0

    async def count(source: T) -> None:
        nonlocal answered
        with suppress(*NO_ANSWER):
            await ask(source)
            answered += 1

    with suppress(TimeoutError):
        async with asyncio.timeout(_ROUND_SECONDS):
            await for_each(sources, count, _AT_ONCE)
    missing = len(sources) - answered
    return [f"this list is incomplete: {missing} of {len(sources)} requests to collectors failed"] if missing else []
