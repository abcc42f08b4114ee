"""Holds each namespace to a share of Alertmanager's memory, which grows with its alerts times its routes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from threading import Lock

import orjson

from monitoring.common.containers import grouped
from monitoring.common.models import Json
from monitoring.common.problems import format_bytes
from monitoring.outputs.alertmanager.entries import Entry
from promstage.sidecar.alertmanager.namespace import Alert, Namespace

_SHARE = 0.25
_ASSUMED_LIMIT = 2 * 2**30
# New alerts leave this much of the share, so that one which fires can still grow and is not resolved by mistake.
_RESERVED = 0.1
# Alertmanager looks for ended alerts to delete this often. A group may keep them until the next reload.
_KEPT_SECONDS = 1800
_MOST_DELETED = 50_000


class AlertMemory:
    """`limit` is that of Alertmanager's container, or 0. The server and the loader call this from two threads."""

    def __init__(self, limit: int) -> None:
        self._share = int((limit or _ASSUMED_LIMIT) * _SHARE)
        self._namespaces = defaultdict[str, Namespace](Namespace)
        self._lock = Lock()

    def take_alert(self, alert: Json) -> str:
        """Counts the alert, or returns why it has no room. One without a namespace is no tenant's."""
        if not (name := alert["labels"].get("namespace")):
            return ""
        # The bytes that orjson returns hold on to its whole buffer.
        key = orjson.dumps(alert["labels"], option=orjson.OPT_SORT_KEYS).decode()
        with self._lock:
            namespace = self._namespaces[name]
            if namespace.add(key, Alert.of(alert), self._share * (1 if key in namespace.alerts else 1 - _RESERVED)):
                return ""
        return f"{self._excess(name)}; aggregate them, shorten their text, or route them to fewer groups and receivers"

    def take_routes(self, entries: Iterable[Entry], group_by: Sequence[str]) -> dict[str, str]:
        """Counts the objects that are about to be loaded. Returns why each new one that has no room is left out."""
        by_namespace, refused = grouped(entries, lambda each: each.key.split("/")[1]), dict[str, str]()
        for name in {*by_namespace, *self._all()}:
            with self._lock:
                old, wanted = self._namespaces[name], by_namespace.get(name, [])
            known = {each.digest for each in old.entries}
            new = [each for each in wanted if each.digest not in known]
            if new and self._recount(name, Namespace(wanted, group_by), most=self._share):
                continue
            refused |= {each.key: f"with these routes, {self._excess(name)}" for each in new}
            kept = [each for each in wanted if each.digest in known]
            if len(kept) != len(known) or (kept and group_by != old.group_by):
                self._recount(name, Namespace(kept, group_by))
        return refused

    def needs_reload(self, now: float) -> bool:
        """Whether only a reload is sure to free many alerts, in all or in a namespace that is half full."""
        deleted = [(each, self._count_deleted(each, now)) for each in self._all().values()]
        return sum(count for _, count in deleted) > _MOST_DELETED or any(
            each.used > self._share / 2 and count > len(each.alerts) / 10 for each, count in deleted
        )

    def reloaded(self, now: float) -> None:
        for name, namespace in self._all().items():
            if self._count_deleted(namespace, now):
                self._recount(name, Namespace(namespace.entries, namespace.group_by), since=now - _KEPT_SECONDS)
        with self._lock:
            for name in [name for name, each in self._namespaces.items() if not (each.alerts or each.entries)]:
                del self._namespaces[name]

    def _all(self) -> dict[str, Namespace]:
        with self._lock:
            return dict(self._namespaces)

    def _count_deleted(self, namespace: Namespace, now: float) -> int:
        with self._lock:
            return sum(now - each.ends > _KEPT_SECONDS for each in namespace.alerts.values())

    def _recount(self, name: str, new: Namespace, most: float = inf, since: float = 0) -> bool:
        """Puts `new` in the namespace's place, if it has room for the alerts that end after `since`."""

        def add_all(alerts: dict[str, Alert]) -> bool:
            return all(new.add(key, alert, most) for key, alert in alerts.items() if alert.ends >= since)

        with self._lock:
            alerts = dict(self._namespaces[name].alerts)
        if not add_all(alerts):  # This can take seconds, so the alerts of others do not wait for it.
            return False
        with self._lock:
            if has_room := add_all(self._namespaces[name].alerts):
                self._namespaces[name] = new
        return has_room

    def _excess(self, name: str) -> str:
        share = f"{format_bytes(self._share)}, a quarter of alertmanager.resources.limits.memory"
        return f"the recent alerts of {name} could take more than {share}"
