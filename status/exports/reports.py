"""The latest report of each collector on one export, and the losses of collectors that are gone."""

from collections.abc import Container

from cluster.workloads.probe import ExportReport

KEEP_SECONDS = 60
"""A node's last report is kept for this long, so that a missed probe or a replaced pod changes nothing."""
_LEFT_BEHIND = "a collector has left its spool behind, and this count is an estimate"


class ExportReports:
    """A place is a node, or the cluster collector. `dropped` and `retried` count samples since this object was made."""

    def __init__(self) -> None:
        self.dropped = self.retried = 0
        self._latest: dict[str, tuple[float, ExportReport]] = {}
        self._losses: list[tuple[float, ExportReport]] = []

    def current(self, now: float) -> list[ExportReport]:
        return [report for at, report in (*self._latest.values(), *self._losses) if now - at < KEEP_SECONDS]

    def add(self, place: str, report: ExportReport, now: float) -> None:
        seen_at, last = self._latest.get(place, (now, None))
        is_same_spool = last and last.spool == report.spool
        # A sidecar that has just started knows nothing yet, which is no recovery.
        if last and report.state == "idle" != last.state and now - seen_at < KEEP_SECONDS:
            return
        if last and not is_same_spool:
            self._leave_behind(last, now)
        self.dropped += _increase(last.dropped, report.dropped) if last and is_same_spool else report.lost
        self.retried += _increase(last.retried, report.retried) if last else 0
        self._latest[place] = now, report

    def add_last(self, place: str, report: ExportReport, now: float) -> None:
        """The last words of a pod. Its loss stays in view when the next pod reports."""
        self.add(place, report, now)
        if report.lost:
            self._losses.append((now, report))
            self._latest[place] = now - KEEP_SECONDS, report

    def forget(self, places: Container[str], now: float) -> None:
        """`places` are those that have a pod. A spool that is at none of them will not be sent."""
        self._losses = [each for each in self._losses if now - each[0] < KEEP_SECONDS]
        for place, (seen_at, report) in list(self._latest.items()):
            if place not in places and now - seen_at > 2 * KEEP_SECONDS:
                del self._latest[place]
                self._leave_behind(report, now)

    def _leave_behind(self, last: ExportReport, now: float) -> None:
        if last.waiting:
            self.dropped += last.waiting
            loss = {"state": "dropping", "lost": last.waiting, "cause": _LEFT_BEHIND, "refused": 0, "lag": 0}
            self._losses.append((now, last.model_copy(update=loss)))


def _increase(before: int, after: int) -> int:
    """A new sidecar counts from zero."""
    return after - before if after >= before else after
