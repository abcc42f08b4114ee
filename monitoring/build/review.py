"""Checks rule objects against the monitors and the other rules. A change checks only the scopes that it concerns."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from monitoring.common.containers import grouped
from monitoring.common.models import Json
from monitoring.common.problems import Problem
from monitoring.kinds.registry import KINDS
from monitoring.kinds.rules.checks.registry import HIDDEN_BY_SCOPE, warnings_among_objects
from monitoring.kinds.rules.checks.surroundings import ObjectRule, Surroundings, TooMany
from monitoring.kinds.rules.kinds import scope_of
from monitoring.outputs.rendered import Rendered
from monitoring.scrape.series import SeriesSource

_CLUSTER = ""
_ORDER = attrgetter("job", "namespace", "interval", "is_open", "name_filters")
_CHECKED = attrgetter(*(name for name in SeriesSource._fields if name != "path"))


class _Share(NamedTuple):
    """What some objects add to one scope."""

    sources: tuple[SeriesSource, ...]
    rules: tuple[ObjectRule, ...]


class RuleReview:
    """A scope is a namespace, or the empty name for the cluster. `warnings` are by scope, and then by object."""

    def __init__(self, *, is_complete: bool) -> None:
        self.warnings: dict[str, dict[str, list[Problem]]] = {}
        self._is_complete = is_complete
        self._shares: dict[str, dict[object, _Share]] = {}
        self._scopes_of: dict[object, set[str]] = {}
        self._stale: set[str] = set()

    def put(self, origin: object, rendered: Iterable[Rendered], sources: Iterable[SeriesSource] = ()) -> None:
        """Replaces all that came from `origin`, which is any name for a group of objects."""
        shares = _shares(list(rendered), sources)
        for scope in self._scopes_of.pop(origin, set()) | shares.keys():
            held = self._shares.setdefault(scope, {})
            old, new = held.pop(origin, _Share((), ())), shares.get(scope, _Share((), ()))
            self._mark_stale(scope, old, new)
            if scope in shares:
                held[origin] = new
                self._scopes_of.setdefault(origin, set()).add(scope)
            elif not held:
                del self._shares[scope]

    def run(self) -> Iterator[None]:
        """Yields after each rule, so that the caller can run other tasks."""
        while self._stale:
            scope = self._stale.pop()
            rules, found = self.rules_in(scope), dict[str, list[Problem]]()
            with suppress(TooMany):
                around = self._surroundings(scope, rules) if rules else None
                for rule in rules:
                    if around and (warnings := list(warnings_among_objects(rule, around))):
                        found.setdefault(rule.key, []).extend(warnings)
                    yield
            self.warnings.pop(scope, None)
            if found:
                self.warnings[scope] = found

    def narrowed_namespaces(self) -> Iterator[Json]:
        """The namespaces whose rules ask for the cluster's own series, and would get them if they were trusted."""
        for namespace, found in sorted(self.warnings.items()):
            of_sources = (key for key in found if KINDS[key.partition("/")[0]].source)
            hidden = {(key, each.path) for key in of_sources for each in found[key] if each.reason == HIDDEN_BY_SCOPE}
            if hidden:
                rules = sum(len(share.rules) for share in self._shares.get(namespace, {}).values())
                message = (
                    f"its rules read only this namespace, and {len(hidden)} of {rules} need the cluster's own series; "
                    f"if it holds the cluster's monitoring, add {namespace} to sources.trustedNamespaces, "
                    "which is the chart's value operatorConfig.sources.trustedNamespaces"
                )
                yield {"namespace": namespace, "message": message}

    def rules_in(self, scope: str) -> list[ObjectRule]:
        rules = (rule for share in self._shares.get(scope, {}).values() for rule in share.rules)
        return sorted(rules, key=lambda each: (each.key, each.facts.at))

    def _mark_stale(self, scope: str, old: _Share, new: _Share) -> None:
        """Every scope reads the cluster's sources and records, and the cluster's scope reads all sources."""
        has_other_sources = list(map(_CHECKED, old.sources)) != list(map(_CHECKED, new.sources))
        if has_other_sources or old.rules != new.rules:
            self._stale.add(scope)
        if has_other_sources:
            self._stale.add(_CLUSTER)
        if scope == _CLUSTER and (has_other_sources or _records(old.rules) != _records(new.rules)):
            self._stale.update(self._shares)

    def _surroundings(self, scope: str, rules: list[ObjectRule]) -> Surroundings:
        scopes = (scope, _CLUSTER) if scope else self._shares
        sources = [each for name in scopes for share in self._shares.get(name, {}).values() for each in share.sources]
        records = _records(chain(rules, self.rules_in(_CLUSTER) if scope else ()))
        return Surroundings(scope, sources, records, self._is_complete)


def _shares(rendered: list[Rendered], more: Iterable[SeriesSource]) -> dict[str, _Share]:
    all_sources = chain((source for each in rendered for source in each.sources), more)
    sources = grouped(sorted(all_sources, key=_ORDER), lambda each: each.namespace)
    rules: dict[str, list[ObjectRule]] = {}
    for each in sorted((each for each in rendered if each.rules), key=lambda each: each.monitor.key):
        scope = scope_of(each.monitor, {})
        of_scope = rules.setdefault(scope.labels.get("namespace", _CLUSTER), [])
        of_scope += (ObjectRule(each.monitor.key, facts, scope.way_out) for facts in each.rules)
    return {
        name: _Share(tuple(sources.get(name, ())), tuple(rules.get(name, ()))) for name in sources.keys() | rules.keys()
    }


def _records(rules: Iterable[ObjectRule]) -> Mapping[str, list[ObjectRule]]:
    return grouped((each for each in rules if not each.facts.is_alert), lambda each: each.facts.name)
