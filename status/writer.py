"""Keeps the OperatorConfig's status equal to the latest records. It runs in the background, and delays no pass."""

import asyncio
from collections import deque
from collections.abc import Sequence
from time import monotonic

from loguru import logger

from cluster.observed import ConfigSpec, ObservedConfig
from kube.backoff import Backoff
from kube.client import JSON_PATCH, Client, json_patch
from kube.errors import ApiError
from kube.resources import Json, ObjectReference
from monitoring.settings.options import Options
from status.compose import Records, Reports, compose
from status.record import Record
from status.sections import Condition, Section, SectionValues
from status.summary import summary
from status.wording import timestamp

# The pause before a write lets the config's own write reach its watchers first, and joins quick changes into one.
_SETTLE_SECONDS = 0.05
# While a section knows nothing, its previous conditions stay for this long. Then they become Unknown.
_KEEP_SECONDS = 120


class StatusWriter:
    """`latest` is the status that this leader has composed last, even if there is no OperatorConfig to hold it."""

    def __init__(self, client: Client, stage_names: Sequence[str]) -> None:
        self.sections: list[Section] = []
        self.latest: Json = {}
        self._silent_since: dict[Section, float] = {}
        self._client, self._stage_names = client, stage_names
        self._main: Record | None = None
        self._others: dict[str, Record | None] = {}
        self._observed: ObservedConfig | None = None
        self._stored: Json | None = None
        self._unread: ObservedConfig | None = None
        self._own_versions: deque[str] = deque(maxlen=16)
        self._stale = asyncio.Event()
        self._has_warned_of_crd = False

    @property
    def config_reference(self) -> ObjectReference | None:
        return self._observed.spec.reference if self._observed else None

    @property
    def export_names(self) -> list[str] | None:
        """The names of the published exports, with an empty one for each that has none. None before the first pass."""
        main = self._main
        if main and main.published:
            return [each.name for each in main.published.exports]
        return [each.get("name", "") for each in self._stored.get("exports", [])] if main and self._stored else None

    def report(self, record: Record) -> None:
        if record.output.is_main:
            self._main = record
        else:
            self._others[record.output.name] = record
        self.refresh()

    def report_unused(self, output: str) -> None:
        self._others[output] = None
        self.refresh()

    def observe(self, observed: ObservedConfig | None) -> None:
        self._observed = self._unread = observed
        self.refresh()

    def forget(self) -> None:
        """Call this after a new list: a restored etcd may hold an older status under a version that we once wrote."""
        self._stored = self._unread = None
        self._own_versions.clear()
        self.refresh()

    def refresh(self) -> None:
        self._stale.set()

    def says_ready(self, config: ConfigSpec) -> bool:
        status = (self._observed and self._observed.status) or {}
        return status.get("observedGeneration") == config.generation and status.get("stageStatus") == "success"

    def summary(self, options: Options) -> str:
        return summary(options, self._main, self.latest or (self._observed and self._observed.status) or {})

    async def run(self) -> None:
        backoff = Backoff(0.5, 8)
        try:
            while True:
                await self._stale.wait()
                await asyncio.sleep(_SETTLE_SECONDS)
                self._stale.clear()
                try:
                    await self._write()
                    backoff.reset()
                except ApiError as error:
                    level = "DEBUG" if error.patch_does_not_apply else "WARNING"
                    logger.log(level, "cannot write the OperatorConfig's status: {}", error)
                    self._stored = None  # The write may have succeeded, with only its reply lost.
                    self._stale.set()
                    await asyncio.sleep(backoff.next(error.retry_after))
        finally:
            self._main, self._others = None, {}  # Another replica may lead and report before this one leads again.
            self.latest, self._silent_since = {}, {}

    async def _write(self) -> None:
        if self._unread and self._unread.version not in self._own_versions:
            self._stored = self._unread.status
        self._unread, main, others = None, self._main, dict(self._others)
        if main and not main.config:
            self._compose(main, others, self.latest)
        if not (main and main.config and self._observed and self._observed.spec.reference == main.config.reference):
            return
        reference, generation = main.config.reference, self._observed.spec.generation
        if main.config.generation > generation:  # The record is from before an etcd restore, and a new pass is due.
            return
        if any(each and each.config != main.config for each in others.values()):
            return  # That output is about to report again.
        path = reference.resource.path(reference.namespace, reference.name, "status")
        if self._stored is None and not await self._read(path):
            self._compose(main, others, self.latest)
            return
        status = self._compose(main, others, self._stored or {})
        if status != self._stored:
            patch = json_patch(reference.uid, generation, {"/status": status})
            self._own_versions.append((await self._client.write("PATCH", path, patch, JSON_PATCH))["resourceVersion"])
            self._stored = status

    def _compose(self, main: Record, others: Records, previous: Json) -> Json:
        for section in () if self.latest else self.sections:
            section.take_over(previous)
        reports: Reports = {each: self._ask(each, {main.output.name, *others}, previous) for each in self.sections}
        self.latest = compose(main, others, reports, self._stage_names, previous, timestamp())
        return self.latest

    def _ask(self, section: Section, reported_outputs: set[str], previous: Json) -> SectionValues | None:
        values = section.current() if reported_outputs.issuperset(section.outputs) else None
        if values:
            self._silent_since.pop(section, None)
        elif monotonic() - self._silent_since.setdefault(section, monotonic()) > _KEEP_SECONDS:
            stale = [each["type"] for each in previous.get("conditions", []) if each["type"] in section.conditions]
            message = f"the operator has had no report for {_KEEP_SECONDS} s"
            fields = {name: previous[name] for name in section.fields if name in previous}
            return SectionValues(fields, [Condition(type, "Unknown", "NotReported", message) for type in stale])
        return values

    async def _read(self, path: str) -> bool:
        current = await self._client.get(path)
        if current:
            self._stored = current.get("status", {})
        elif self._observed and self._observed.status is None and not self._has_warned_of_crd:
            self._has_warned_of_crd = True
            logger.warning(
                "the OperatorConfig's CRD has no status, so the stages show in this log alone; "
                "to add it, run: promstage crds | kubectl apply --server-side --force-conflicts -f -"
            )
        return current is not None
