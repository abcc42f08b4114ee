"""The answer of `alerts`. Alertmanager knows the firing alerts and their receivers, and the evaluator the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from monitoring.common.models import Json
from monitoring.node.meta_labels import Labels
from promstage.cli.alerts.matchers import Matcher, all_match
from promstage.cli.installation.gateway import Gateway, GatewayError
from promstage.cli.terminal.printing import label_pairs, table, unseen_lines
from promstage.cli.terminal.times import seconds_since, short_duration
from status.wording import safe

_ALERTS = "/alertmanager/api/v2/alerts"
_SUPPRESSED_BY = {"silenced": "silencedBy", "inhibited": "inhibitedBy", "muted": "mutedBy"}
_STATES = ("firing", "pending", *_SUPPRESSED_BY)
# These have a column of their own, or are the same for every alert of a cluster.
_SHOWN_ELSEWHERE = ("alertname", "namespace", "severity", "cluster", "location", "project_id")
_LONGEST_CELL = 80


@dataclass(frozen=True)
class Alert:
    state: str
    since: str
    labels: Labels
    annotations: Labels
    receivers: Sequence[str] = ()
    silences: Sequence[str] = ()


@dataclass(frozen=True)
class Alerts:
    """`namespace` is empty for the whole cluster."""

    alerts: list[Alert]
    namespace: str
    when_empty: str
    unseen: list[str]

    def json(self) -> Json:
        return {"alerts": [vars(each) for each in self.alerts], "unseen": self.unseen}

    def lines(self) -> Iterator[str]:
        rows = list(map(self._row, self.alerts))
        headings = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
        cells = [[row[name] for name in headings] for row in rows]
        yield from table([headings, *cells]) if rows else [self.when_empty]
        yield from unseen_lines(self.unseen)

    def _row(self, alert: Alert) -> dict[str, str]:
        labels, annotations = alert.labels, alert.annotations
        cells = {
            "NAMESPACE": "" if self.namespace else labels.get("namespace", ""),
            "ALERT": labels.get("alertname", ""),
            "STATE": alert.state,
            "AGE": short_duration(seconds_since(alert.since)),
            "SEVERITY": labels.get("severity", ""),
            "RECEIVERS": ", ".join(each.removeprefix(f"{self.namespace}/") for each in alert.receivers),
            "SUMMARY": " ".join((annotations.get("summary") or annotations.get("description", "")).split()),
        }
        others = label_pairs({name: value for name, value in labels.items() if name not in _SHOWN_ELSEWHERE})
        return {name: safe(text, _LONGEST_CELL) for name, text in cells.items()} | {"LABELS": others}


async def read_alerts(gateway: Gateway, matchers: Sequence[Matcher]) -> Alerts:
    """One of Alertmanager and the evaluator is enough for an answer, which then says what is missing."""
    found, unseen = list[Alert](), list[str]()
    try:
        found += await received_alerts(gateway)
    except GatewayError as error:
        if error.status in (0, 401, 403):
            raise
        unseen.append(f"the receivers and the silences: {error}")
    try:
        evaluated = (await gateway.get("/api/v1/alerts"))["data"]["alerts"] or []
        found += _not_among(found, [_evaluated(each) for each in evaluated if each["state"] in ("pending", "firing")])
    except GatewayError as error:
        if unseen:
            raise GatewayError(f"cannot read the alerts: {error}") from None
        unseen.append(f"the pending alerts: {error}")
    chosen = sorted((each for each in found if all_match(matchers, each.labels)), key=_order)
    when_empty = f"No alert {'matches ' if matchers else ''}{gateway.scope}."
    return Alerts(chosen, gateway.namespace, when_empty, unseen)


async def received_alerts(gateway: Gateway) -> list[Alert]:
    return list(map(_received, await gateway.get(_ALERTS)))


def _not_among(received: list[Alert], evaluated: list[Alert]) -> list[Alert]:
    """Alertmanager lacks a firing alert after a restart, or when it has no room. It may have more labels for one."""

    @cache
    def values_of(names: tuple[str, ...]) -> set[tuple[str | None, ...]]:
        return {tuple(map(each.labels.get, names)) for each in received}

    def is_received(alert: Alert) -> bool:
        return alert.state == "firing" and tuple(alert.labels.values()) in values_of(tuple(alert.labels))

    return [each for each in evaluated if not is_received(each)]


def _received(alert: Json) -> Alert:
    status, receivers = alert["status"], [each["name"] for each in alert["receivers"]]
    state = next((state for state, field in _SUPPRESSED_BY.items() if status.get(field)), "firing")
    return Alert(state, alert["startsAt"], alert["labels"], alert["annotations"], receivers, status["silencedBy"] or ())


def _evaluated(alert: Json) -> Alert:
    return Alert(alert["state"], alert["activeAt"], alert["labels"], alert.get("annotations") or {})


def _order(alert: Alert) -> tuple[object, ...]:
    labels = alert.labels
    return labels.get("namespace", ""), _STATES.index(alert.state), labels.get("alertname", ""), sorted(labels.items())
