"""`status.exportHealth`, the condition ExportsHealthy, and its Events. They hold no figure that changes by itself."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic

from cluster.workloads.probe import ExportReport
from cluster.workloads.watcher import WorkloadWatcher
from kube.resources import Json
from monitoring.common.text import non_empty
from status.events import Events
from status.sections import Condition, Section, SectionValues
from status.wording import safe
from status.writer import StatusWriter

EXPORTS_HEALTHY = "ExportsHealthy"
STATES = ("dropping", "delayed", "sending", "idle")
"""The states of an export, from the worst to the best."""
_FAILING = STATES[:2]
# A node's last report is kept for this long, so that a missed probe or a replaced pod changes nothing.
KEEP_SECONDS = 60
_CHECK_SECONDS = 2
_ACCEPTED = "accepted"
_CONFLICTS = "refuses some that collide or are out of order, and keeps the rest; see the collectors' logs"
# The fix for each first word of a store's answer.
_ADVICE = {
    "401": "check the export's credentials",
    "403": "check the export's credentials and headers",
    "404": "check the export's path",
    "405": "check the export's path",
    "429": "raise the store's limits, or send fewer series",
    "TLS": "check the export's tls",
    "unknown": "check the export's address, and that its Service exists",
}


@dataclass(frozen=True)
class ExportSummary:
    """One export, and what each collector says about it."""

    name: str
    reports: Sequence[ExportReport]

    @property
    def state(self) -> str:
        return min((each.state for each in self.reports), key=STATES.index, default="unknown")

    @property
    def affected(self) -> int:
        return sum(each.state in _FAILING for each in self.reports)

    @property
    def answer(self) -> str:
        """The most common refusal. A collector that is sending has an answer only while samples conflict."""
        failing = [each for each in self.reports if each.state in _FAILING]
        answers = Counter(each.answer for each in failing or self.reports if each.answer)
        return safe(min(answers, key=lambda each: (each == _ACCEPTED, -answers[each], each), default=""), 100)

    def entry(self) -> Json:
        counts = {"collectors": len(self.reports), "affected": self.affected}
        return {"name": self.name, "state": self.state, **counts, **non_empty(answer=self.answer)}

    def fault(self) -> str:
        states = {each.state for each in self.reports}
        verb = " or ".join(verb for state, verb in zip(_FAILING, ("drop", "delay"), strict=True) if state in states)
        advice = _ADVICE.get(self.answer.partition(" ")[0], "see the collectors' logs")
        result = "succeeds" if self.answer == _ACCEPTED else f"gets {self.answer}"
        cause = f"a test write {result}; {advice}" if self.answer else advice
        return f"export {self.name}: {self.affected} of {len(self.reports)} collectors {verb} samples; {cause}"


class ExportsSection(Section):
    """`dropped` and `retried` count the samples of each export since this replica began to lead."""

    fields = ("exportHealth",)
    conditions = (EXPORTS_HEALTHY,)

    def __init__(self, watchers: Sequence[WorkloadWatcher], writer: StatusWriter, events: Events) -> None:
        self.summaries: list[ExportSummary] = []
        self.dropped, self.retried = Counter[str](), Counter[str]()
        self._watchers, self._writer, self._events = watchers, writer, events
        self._last_reports: dict[tuple[str, str], tuple[float, ExportReport]] = {}
        self._announced: dict[str, tuple[str, str]] = {}
        self._values: SectionValues | None = None

    def take_over(self, previous: Json) -> None:
        failing = (each for each in previous.get("exportHealth", []) if each.get("affected"))
        self._announced = {each["name"]: (each["state"], each.get("answer", "")) for each in failing}

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(_CHECK_SECONDS)
                before = self._values
                if self.current() != before:
                    self._writer.refresh()
        finally:
            self.summaries, self._last_reports = [], {}

    def current(self) -> SectionValues | None:
        names = self._writer.export_names
        if names is None or not all(each.probed.is_set() for each in self._watchers):
            return None
        self._update(names, monotonic())
        self._raise_events()
        entries = [each.entry() for each in self.summaries]
        self._values = SectionValues(non_empty(exportHealth=entries), [_condition(self.summaries)] if entries else [])
        return self._values

    def _update(self, names: Sequence[str], now: float) -> None:
        labels = [name or f"exports[{index}]" for index, name in enumerate(names)]
        kept = {key: each for key, each in self._last_reports.items() if now - each[0] < KEEP_SECONDS}
        for place, report in self._reports():
            # A collector that is behind may still have another export at this index.
            if 0 <= report.index < len(names) and _shortened(report.name) == _shortened(names[report.index]):
                key = (labels[report.index], place)
                _, last = kept.get(key, (now, report))
                if report.state != "idle" or last.state == "idle":
                    kept[key] = (now, report)
                    self.dropped[key[0]] += _increase(last.dropped, report.dropped)
                    self.retried[key[0]] += _increase(last.retried, report.retried)
        by_export: dict[str, list[ExportReport]] = {label: [] for label in labels}
        self._last_reports = {key: each for key, each in kept.items() if key[0] in by_export}
        for (label, _), (_, report) in self._last_reports.items():
            by_export[label].append(report)
        self.summaries = [ExportSummary(*each) for each in by_export.items()]

    def _reports(self) -> Iterator[tuple[str, ExportReport]]:
        """Each report with a key for its collector. A pod that replaces another on the same node has the same key."""
        for number, watcher in enumerate(self._watchers):
            for pod in (each for each in watcher.pods if each.name in watcher.probes):
                for report in watcher.probes[pod.name].exports:
                    yield f"{number}/{pod.node or pod.name}", report

    def _raise_events(self) -> None:
        about = self._writer.config_reference
        names = {each.name for each in self.summaries}
        self._announced = {name: fault for name, fault in self._announced.items() if name in names}
        for export in self.summaries:
            if about and export.affected and self._announced.get(export.name) != (export.state, export.answer):
                self._announced[export.name] = (export.state, export.answer)
                self._events.warning(about, "ExportFailing", export.fault(), export.name)
            elif about and export.state == "sending" and self._announced.pop(export.name, None):
                self._events.normal(about, "ExportRecovered", f"export {export.name} sends its samples again")


def _condition(exports: Sequence[ExportSummary]) -> Condition:
    states = {each.state for each in exports}
    if faults := ". ".join(each.fault() for state in _FAILING for each in exports if each.state == state):
        reason = "SamplesDropped" if "dropping" in states else "SamplesDelayed"
        return Condition(EXPORTS_HEALTHY, "False", reason, faults)
    for state, reason, words in (
        ("unknown", "NotReported", "no collector's sidecar reports on"),
        ("idle", "NothingSent", "no collector has had a sample yet for"),
    ):
        if names := ", ".join(each.name for each in exports if each.state == state):
            return Condition(EXPORTS_HEALTHY, "Unknown", reason, f"{words} {names}")
    conflicts = "".join(f"; {each.name} {_CONFLICTS}" for each in exports if each.answer)
    return Condition(EXPORTS_HEALTHY, "True", "Sending", f"every export's store takes its samples{conflicts}")


def _shortened(name: str) -> str:
    """A name as it is in the id of an exporter of the OpenTelemetry Collector."""
    return re.sub(r"[^-\w]", "_", name[:63], flags=re.ASCII)


def _increase(before: int, after: int) -> int:
    """A new sidecar counts from zero."""
    return after - before if after >= before else after
