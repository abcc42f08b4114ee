"""Tells rule objects what is wrong between them and the other objects, and the administrator whom to trust."""

import asyncio
from collections.abc import Iterator, Sequence
from time import monotonic
from typing import TYPE_CHECKING

from cluster.observed import reference_to
from kube.resources import Json
from monitoring.build.builder import Builder
from monitoring.common.problems import Problem
from monitoring.common.text import non_empty
from monitoring.outputs.base import Output
from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.rules.context import RULES
from status.events import Events
from status.record import MAX_LISTED_OBJECTS
from status.sections import Section, SectionValues
from status.writer import StatusWriter

if TYPE_CHECKING:
    from monitoring.build.review import RuleReview

RULE_WARNING, RULE_WARNING_CLEARED = "RuleWarning", "RuleWarningCleared"
_LOOK_SECONDS = 2
# A chart applies its rules and its monitors one after the other, so a warning must last this long to become an Event.
_SETTLE_SECONDS = 5
_SLICE_SECONDS = 0.005


class RuleReviewSection(Section):
    """It works between the passes and on their caches, so no edit waits for it."""

    fields = ("narrowedNamespaces",)
    outputs = tuple(OUTPUTS)

    def __init__(self, builders: Sequence[Builder], events: Events, writer: StatusWriter) -> None:
        self._builders, self._events, self._writer = builders, events, writer
        self._rules = next(each for each in builders if each.output.name == RULES).cache
        self._has_all_outputs = False
        self._narrowed: list[Json] | None = None
        self._revisions: dict[tuple[str, str | None], int | Output] = {}
        self._told: dict[str, str] = {}
        self._pending: dict[str, tuple[str, float]] = {}

    def current(self) -> SectionValues | None:
        self._has_all_outputs = True
        return None if self._narrowed is None else SectionValues(non_empty(narrowedNamespaces=self._narrowed), [])

    async def run(self) -> None:
        self._revisions, self._pending, self._narrowed, self._has_all_outputs = {}, {}, None, False
        while not (self._rules.rendered or self._writer.latest.get("narrowedNamespaces")):
            self._publish([])
            await asyncio.sleep(_LOOK_SECONDS)
        # Most installs have no rules, and need not load the checks.
        from monitoring.build.review import RuleReview

        review = RuleReview(is_complete=True)
        self._told = dict.fromkeys(await self._events.lasting(RULE_WARNING, RULE_WARNING_CLEARED), "an earlier warning")
        while True:
            if self._has_all_outputs and not any(each.cache.is_waiting for each in self._builders):
                await _in_slices(self._take_changes(review))
                await _in_slices(review.run())
                self._tell({key: each for found in review.warnings.values() for key, each in found.items()})
                self._publish(list(review.narrowed_namespaces())[:MAX_LISTED_OBJECTS])
            await asyncio.sleep(_LOOK_SECONDS)

    def _take_changes(self, review: "RuleReview") -> Iterator[None]:
        gone = set(self._revisions)
        for builder in self._builders:
            name, namespaces = builder.output.name, dict(builder.cache.namespaces)
            if self._revisions.get((name, None)) is not builder.output:
                self._revisions[name, None] = builder.output
                review.put((name, None), (), builder.output.own_sources())
            gone -= {(name, each) for each in (None, *namespaces)}
            for namespace, objects in namespaces.items():
                if self._revisions.get((name, namespace)) != objects.revision:
                    self._revisions[name, namespace] = objects.revision
                    review.put((name, namespace), objects.rendered.values())
                    yield
        for origin in gone:
            del self._revisions[origin]
            review.put(origin, ())

    def _tell(self, warnings: dict[str, list[Problem]]) -> None:
        pending, self._pending = self._pending, {}
        for key in warnings.keys() | self._told.keys():
            message, rendered = "; ".join(map(str, warnings.get(key, ())[:10])), self._rules.rendered.get(key)
            if not rendered:
                self._told.pop(key, None)
            elif message != self._told.get(key, ""):
                waiting, since = pending.get(key, (None, 0.0))
                if waiting != message or monotonic() - since < _SETTLE_SECONDS:
                    self._pending[key] = message, since if waiting == message else monotonic()
                elif message:
                    self._told[key] = message
                    self._events.warning(reference_to(rendered.monitor), RULE_WARNING, message)
                else:
                    del self._told[key]
                    self._events.normal(reference_to(rendered.monitor), RULE_WARNING_CLEARED, "that warning has ended")

    def _publish(self, narrowed: list[Json]) -> None:
        if narrowed != self._narrowed:
            self._narrowed = narrowed
            self._writer.refresh()


async def _in_slices(work: Iterator[None]) -> None:
    due = monotonic() + _SLICE_SECONDS
    for _ in work:
        if monotonic() > due:
            await asyncio.sleep(_SLICE_SECONDS)
            due = monotonic() + _SLICE_SECONDS
