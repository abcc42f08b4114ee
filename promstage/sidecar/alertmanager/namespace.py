"""Estimates the memory that the alerts of one namespace take in Alertmanager."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil, inf
from time import time
from typing import NamedTuple, Self

import orjson

from monitoring.common.models import Json
from monitoring.common.sizes import LABEL_VALUE_BYTES, LABELS_OF_A_SERIES
from monitoring.outputs.alertmanager.entries import Entry
from promstage.sidecar.alertmanager.groups import Route

# These were measured with benchmarks/alerts.py. They hold while requests hang, and before Go collects its garbage.
_ALERT_BYTES, _ALERT_IN_GROUP_BYTES, _LABEL_BYTES = 16 * 1024, 1024, 64
_GROUP_BYTES, _NOTIFICATION_BYTES = 32 * 1024, 160 * 1024
_COPIES, _COPIES_FOR_A_NOTIFICATION, _COPIES_OF_TEXT, _COPIES_OF_KEY = 8, 6, 7, 8
_SIZE_STEP = 256


class Alert(NamedTuple):
    """`weight` is how many times an ordinary alert's text a template may make of it. `ends` is a Unix time."""

    size: int
    weight: int
    ends: float

    @classmethod
    def of(cls, alert: Json) -> Self:
        """Both measures are rounded up, so that they seldom grow when a value in an annotation changes."""
        maps = alert["labels"], alert.get("annotations") or {}
        lengths = [len(f"{name}{value}".encode()) for each in maps for name, value in each.items()]
        size = sum(lengths) + _LABEL_BYTES * len(lengths) + len(alert.get("generatorURL", ""))
        weight = max(max(lengths) / LABEL_VALUE_BYTES, max(map(len, maps)) / LABELS_OF_A_SERIES)
        ends = datetime.fromisoformat(alert["endsAt"]).timestamp() if "endsAt" in alert else 0
        return cls(ceil(size / _SIZE_STEP) * _SIZE_STEP, ceil(weight), max(ends, time()))

    def bytes_in(self, routes: Sequence[Route]) -> int:
        """The administrator's routes count as a constant and some copies."""
        notifications, text = sum(each.notifications for each in routes), sum(each.text for each in routes)
        return (
            _ALERT_BYTES
            + _ALERT_IN_GROUP_BYTES * (len(routes) + notifications)
            + self.size * (_COPIES + len(routes) + _COPIES_FOR_A_NOTIFICATION * notifications)
            + self.weight * text * _COPIES_OF_TEXT
        )


class Namespace:
    """`alerts` are listed by their labels in JSON. `used` never falls, since a group may keep an alert that has ended.

    `group_by` is that of the administrator's root route.
    """

    def __init__(self, entries: Sequence[Entry] = (), group_by: Sequence[str] = ()) -> None:
        self.entries, self.group_by = entries, group_by
        self.alerts: dict[str, Alert] = {}
        self.used = 0
        self._routes = [Route(each.config["route"], each, group_by) for each in entries if "route" in each.config]
        self._groups: set[int] = set()

    def add(self, key: str, alert: Alert, most: float = inf) -> bool:
        """Counts a new or a changed alert, unless `used` would then pass `most`."""
        old = self.alerts.get(key)
        if old:
            alert = Alert(max(old.size, alert.size), max(old.weight, alert.weight), alert.ends)
        if not old or (old.size, old.weight) != (alert.size, alert.weight):
            labels = orjson.loads(key)
            routes = [each for top in self._routes if top.may_match(labels) for each in top.taken(labels)]
            groups = {group: each for each in routes if (group := each.group_of(labels)) not in self._groups}
            more = alert.bytes_in(routes) - (old.bytes_in(routes) if old else 0)
            more += sum(_bytes_of_group(each, len(key.encode())) for each in groups.values())
            if self.used + more > most:
                return False
            self.used += more
            self._groups.update(groups)
        self.alerts[key] = alert
        return True


def _bytes_of_group(route: Route, label_bytes: int) -> int:
    return _GROUP_BYTES + route.notifications * _NOTIFICATION_BYTES + (route.key_bytes + label_bytes) * _COPIES_OF_KEY
