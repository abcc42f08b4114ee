"""`status.exportHealth`, the condition ExportsHealthy, and its Events."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from time import monotonic

from cluster.workloads.probe import ExportReport
from cluster.workloads.watcher import WorkloadWatcher
from kube.resources import Json
from monitoring.common.text import non_empty
from status.events import Events
from status.exports.reports import ExportReports
from status.exports.summary import EXPORTS_HEALTHY, ExportSummary, condition_of
from status.sections import Section, SectionValues
from status.writer import StatusWriter

_CHECK_SECONDS = 2
# While only the counts of samples change, they are written this often.
_COUNTS_SECONDS = 30


class ExportsSection(Section):
    fields = ("exportHealth",)
    conditions = (EXPORTS_HEALTHY,)

    def __init__(self, watchers: Sequence[WorkloadWatcher], writer: StatusWriter, events: Events) -> None:
        self.summaries: list[ExportSummary] = []
        self.reports: dict[str, ExportReports] = {}
        self._watchers, self._writer, self._events = watchers, writer, events
        self._announced: dict[str, tuple[str, str, int]] = {}
        self._values: SectionValues | None = None
        self._states: object = None
        self._shown_at = 0.0

    def take_over(self, previous: Json) -> None:
        failing = (each for each in previous.get("exportHealth", []) if each.get("affected"))
        self._announced = {
            each["name"]: (each["state"], each.get("answer", ""), each.get("lost", 0)) for each in failing
        }

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(_CHECK_SECONDS)
                before = self._values
                if self.current() != before:
                    self._writer.refresh()
        finally:
            self.summaries, self.reports, self._states = [], {}, None

    def current(self) -> SectionValues | None:
        names, now = self._writer.export_names, monotonic()
        if names is None or not all(each.probed.is_set() for each in self._watchers):
            return None
        self._update(names, now)
        entries = [each.entry() for each in self.summaries]
        states = [each | {"lost": 0, "refused": 0} for each in entries]
        if states != self._states or now - self._shown_at > _COUNTS_SECONDS:
            self._states, self._shown_at = states, now
            conditions = [condition_of(self.summaries)] if entries else []
            self._values = SectionValues(non_empty(exportHealth=entries), conditions)
            self._raise_events()
        return self._values

    def _update(self, names: Sequence[str], now: float) -> None:
        labels = [name or f"exports[{index}]" for index, name in enumerate(names)]
        self.reports = {label: self.reports.get(label) or ExportReports() for label in labels}
        places = set()
        for number, watcher in enumerate(self._watchers):
            for place, reports in watcher.take_last_words():
                for report in _of_exports(reports, names):
                    self.reports[labels[report.index]].add_last(f"{number}/{place}", report, now)
            for pod in watcher.pods:
                places.add(place := f"{number}/{pod.place}")
                for report in _of_exports(watcher.probe_of(pod).exports, names):
                    self.reports[labels[report.index]].add(place, report, now)
        for each in self.reports.values():
            each.forget(places, now)
        self.summaries = [ExportSummary(label, each.current(now)) for label, each in self.reports.items()]

    def _raise_events(self) -> None:
        """The Event of a failure keeps the count of lost samples after the status has recovered."""
        about = self._writer.config_reference
        self._announced = {name: fault for name, fault in self._announced.items() if name in self.reports}
        for export in self.summaries:
            fault = (export.state, export.answer, export.lost)
            if about and export.affected and self._announced.get(export.name) != fault:
                self._announced[export.name] = fault
                self._events.warning(about, "ExportFailing", export.fault(), export.name + "/lost" * bool(export.lost))
            elif about and export.state == "sending" and self._announced.pop(export.name, None):
                self._events.normal(about, "ExportRecovered", f"export {export.name} sends its samples again")


def _of_exports(reports: Iterable[ExportReport], names: Sequence[str]) -> Iterator[ExportReport]:
    """A collector that is behind may still have another export at an index."""
    for report in reports:
        if 0 <= report.index < len(names) and _shortened(report.name) == _shortened(names[report.index]):
            yield report


def _shortened(name: str) -> str:
    """A name as it is in the id of an exporter of the OpenTelemetry Collector."""
    return re.sub(r"[^-\w]", "_", name[:63], flags=re.ASCII)
