"""What all collectors say about one export, as a status entry and as the condition ExportsHealthy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cluster.workloads.probe import ExportReport
from kube.resources import Json
from monitoring.common.text import non_empty
from status.sections import Condition
from status.wording import safe

EXPORTS_HEALTHY = "ExportsHealthy"
STATES = ("dropping", "delayed", "sending", "idle")
"""The states of an export, from the worst to the best."""
_FAILING = STATES[:2]
# The fix for each first word of a store's answer.
_ADVICE = {
    "401": "check the export's credentials",
    "403": "check the export's credentials and headers",
    "404": "check the export's path",
    "405": "check the export's path",
    "429": "raise the store's limits, or send fewer series",
    "TLS": "check the export's tls",
    "no": "check the export's credentials, and those that the collectors' pods have",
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
        """A collector that is sending has an answer only while the store refuses a tenant's samples."""
        failing = [each for each in self.reports if each.state in _FAILING]
        return _most_common(each.answer for each in failing or self.reports)

    @property
    def lost(self) -> int:
        return sum(each.lost for each in self.reports)

    @property
    def cause(self) -> str:
        """That of the largest loss."""
        return safe(max(self.reports, key=lambda each: each.lost).cause, 200) if self.lost else ""

    @property
    def refused(self) -> int:
        return sum(each.refused for each in self.reports)

    def entry(self) -> Json:
        counts = {"collectors": len(self.reports), "affected": self.affected}
        details = non_empty(answer=self.answer, lost=self.lost, cause=self.cause, refused=self.refused)
        return {"name": self.name, "state": self.state, **counts, **details}

    def fault(self) -> str:
        states = {each.state for each in self.reports}
        verb = " or ".join(verb for state, verb in zip(_FAILING, ("drop", "delay"), strict=True) if state in states)
        parts = [f"export {self.name}: {self.affected} of {len(self.reports)} collectors {verb} samples"]
        if self.lost:
            parts.append(f"{self.lost} are lost, as {self.cause}")
        if self.answer:
            advice = _ADVICE.get(self.answer.partition(" ")[0], "check the store, and the export's address")
            parts += [f"a write gets {self.answer}", advice]
        elif not self.lost:
            parts.append("the store is too slow, or has yet to answer")
        return "; ".join(parts)


def condition_of(exports: Sequence[ExportSummary]) -> Condition:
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
    refusals = "".join(
        f"; {each.name} has lately refused up to {each.refused} of single monitors with {each.answer}, which those show"
        for each in exports
        if each.refused
    )
    return Condition(EXPORTS_HEALTHY, "True", "Sending", f"every export's store takes its samples{refusals}")


def _most_common(texts: Iterable[str | None]) -> str:
    counts = Counter(filter(None, texts))
    return safe(min(counts, key=lambda each: (-counts[each], each), default=""), 100)
