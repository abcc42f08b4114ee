"""Writes target health to the monitors whose health has changed, apart from the passes."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from loguru import logger

from cluster.observed import ObservedMonitor, health_digest, patch_status, reference_to
from cluster.workloads.watcher import WorkloadWatcher
from kube.client import Client
from kube.concurrently import for_each
from kube.errors import ApiError
from kube.resources import Json
from monitoring.kinds.registry import KINDS
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.scrape.limits import advice_for
from status.targets.failures import ScrapeFailure, ScrapeFailures
from status.targets.poll import poll
from status.targets.tally import Tally
from status.wording import timestamp

_AT_ONCE = 2
JobsOf = Callable[[str], tuple[str, ...]]


class TargetWriter:
    """`failures` has the failed scrapes of the objects with no status of ours. `on_change` follows each change."""

    def __init__(
        self,
        client: Client,
        monitors: Mapping[str, ObservedMonitor],
        collectors: WorkloadWatcher,
        seconds: float,
        on_change: Callable[[], None],
    ) -> None:
        self._client, self._monitors, self._collectors, self._seconds = client, monitors, collectors, seconds
        self.failures = ScrapeFailures()
        self._on_change = on_change
        self._jobs_of: JobsOf | None = None
        self._is_active = False

    def follow(self, config: RenderedConfig | None) -> None:
        """`config` is the published one. With None the feature is off, and old health is removed."""
        self._jobs_of, self._is_active = partial(_published_jobs, config) if config else None, True
        if not config:
            self._set_failures({}, {})

    def pause(self) -> None:
        self._is_active = False

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(self._seconds)
                if self._is_active:
                    await self._round(self._jobs_of)
        finally:  # Another replica may lead and publish before this one leads again.
            self._is_active, self.failures.current = False, None

    async def _round(self, jobs_of: JobsOf | None) -> None:
        tally = await poll(self._collectors) if jobs_of else Tally(0)

        async def write(key: str) -> None:
            await asyncio.sleep(0)
            if self._is_active and (observed := self._monitors.get(key)):
                now, namespace, jobs = timestamp(), observed.monitor.namespace, jobs_of(key) if jobs_of else ()
                await self._write(observed, [tally.endpoint_status(job, now, namespace) for job in jobs])

        if jobs_of and self._jobs_of and self._is_active:
            self._set_failures(dict(self._failures_in(tally, jobs_of)), self._monitors)
        keys = [key for key, each in self._monitors.items() if each.has_status and (jobs_of or each.targets)]
        await for_each(keys, write, _AT_ONCE)

    def _failures_in(self, tally: Tally, jobs_of: JobsOf) -> Iterator[tuple[str, ScrapeFailure]]:
        for key, observed in self._monitors.items():
            jobs = jobs_of(key) if KINDS[observed.monitor.kind].verdict == "event" else ()
            if failed := sum(map(tally.failed, jobs)):
                error = next(filter(None, map(tally.first_error, jobs)))
                if advice := advice_for(error, observed.monitor.namespace):
                    error = f"{error}; {advice}"
                yield key, ScrapeFailure(reference_to(observed.monitor), sum(map(tally.active, jobs)), failed, error)

    def _set_failures(self, found: Mapping[str, ScrapeFailure], polled: Mapping[str, object]) -> None:
        before = self.failures.current
        self.failures.update(found, polled)
        if self.failures.current != before:
            self._on_change()

    async def _write(self, observed: ObservedMonitor, endpoints: list[Json]) -> None:
        digest = health_digest(endpoints)
        # The first write replaces the whole status, so the monitor's condition must be written first.
        if digest == observed.targets or not observed.has_status:
            return
        totals = {name: sum(each[f"{name}Targets"] for each in endpoints) for name in ("active", "unhealthy")}
        status = {"endpointStatuses": endpoints or None, "targets": totals if endpoints else None}
        try:
            await patch_status(self._client, observed, status)
            observed.targets = digest
        except ApiError as error:
            logger.warning("cannot write the targets of {}: {}", observed.monitor.key, error)
            await asyncio.sleep(max(1, error.retry_after))


def _published_jobs(config: RenderedConfig, key: str) -> tuple[str, ...]:
    rendered = config.cache.rendered.get(key)
    return rendered.jobs if rendered and key not in config.hidden else ()
