"""The link `series`: each selector has series in the store, or one of its matchers or the scope empties it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from monitoring.common.identity import IDENTITY, exported
from monitoring.common.problems import quote
from monitoring.common.text import inline
from monitoring.kinds.rules.checks.cluster_series import exporter_of
from monitoring.promql.facts import LabelMatcher, Read, reads_of
from promstage.cli.explain.links import Link
from promstage.cli.explain.rule_queries import LiveRule, Queries
from promstage.cli.installation.gateway import GatewayError
from promstage.cli.terminal.printing import first_few, label_pairs
from status.wording import counted

_LOOKBACK_SECONDS = 300
_MOST_VALUES = 200


class EmptySelector(NamedTuple):
    """With `is_lasting`, no state of the targets can give it a series, as a first error could for an error counter."""

    cause: str
    fix: str
    is_lasting: bool = False


@dataclass
class SelectorCheck:
    """`outside` asks beyond the object's namespace, which only some users may. `way_out` widens the scope."""

    inside: Queries
    outside: Queries | None
    namespace: str
    way_out: str

    async def of_rule(self, rule: LiveRule) -> list[EmptySelector]:
        """A selector that is one of several alternatives may be empty, unless all of them are."""
        reads = list(dict.fromkeys(read for _, read in reads_of(rule.root)))
        empty = {read: found for read in reads if (found := await self._why_empty(read))}
        return [
            found._replace(cause=f"{found.cause}, so absent() is true") if read.is_absence else found
            for read, found in empty.items()
            if not read.is_optional or len(empty) == len(reads)
        ]

    async def _why_empty(self, read: Read) -> EmptySelector | None:
        if await self.inside.count(_recent(read, read.matchers)):
            return None
        scope = [each for each in read.matchers if self._is_scope(each)]
        own = [each for each in read.matchers if each not in scope and each.label != "__name__"]
        named = [each for each in read.matchers if each.label == "__name__"]
        if hidden := await self._hidden(read, [*named, *own]):
            return hidden
        passed = [*named, *scope]
        if read.metric and not await self.inside.count(_recent(read, passed)):
            return await self._no_metric(read)
        for matcher in own:
            if not await self.inside.count(_recent(read, [*passed, matcher])):
                return await self._emptied_by(matcher, read, passed)
            passed.append(matcher)
        return EmptySelector(f"{_selector(read, read.matchers)} has no series", "correct the selector")

    def _is_scope(self, matcher: LabelMatcher) -> bool:
        return matcher.operator == "=" and (matcher.label in IDENTITY or matcher == ("namespace", "=", self.namespace))

    async def _hidden(self, read: Read, matchers: list[LabelMatcher]) -> EmptySelector | None:
        if not self.outside or not read.metric:
            return None
        try:
            places = await self.outside.samples(f"topk(3, count by (cluster, namespace) ({_recent(read, matchers)}))")
        except GatewayError as error:
            self.outside = None if error.status in (0, 401, 403) else self.outside
            return None
        exporter = exporter_of(read)
        if not places or (exporter and exporter.is_namespaced(read.metric)):
            return None
        where = " and ".join(sorted(f"{{{label_pairs(each.labels)}}}" for each in places))
        is_lasting = bool(exporter) or not any("namespace" in each.labels for each in places)
        return EmptySelector(
            f"the scope hides {_selector(read, matchers)}, which has series in {where}", self.way_out, is_lasting
        )

    async def _no_metric(self, read: Read) -> EmptySelector:
        names = []
        with suppress(GatewayError):
            names = (await self.inside.gateway.get("/api/v1/label/__name__/values"))["data"]
        place = f" in {self.namespace}" if self.namespace else ""
        if read.metric in names:
            return EmptySelector(f"{read.metric} has only old series{place}", "explain the monitor that gave them")
        nearest = get_close_matches(read.metric, names, n=1, cutoff=0.8)
        fix = (
            f"did you mean {nearest[0]}?"
            if nearest
            else "explain its monitor; a counter may appear with its first event"
        )
        return EmptySelector(f"no series{place} is named {read.metric}", fix)

    async def _emptied_by(self, matcher: LabelMatcher, read: Read, passed: list[LabelMatcher]) -> EmptySelector:
        cause, label = f"{matcher} empties {read.metric or 'the selector'}", matcher.label
        if not read.metric and not passed:
            return EmptySelector(cause, "correct the matcher")
        by = f"{inline(label)}, {inline(exported(label))}"
        found = await self.inside.samples(f"topk({_MOST_VALUES}, count by ({by}) ({_recent(read, passed)}))")
        if any(
            matcher.matches(each.labels.get(exported(label), "")) for each in found if exported(label) in each.labels
        ):
            return EmptySelector(f"{cause}, whose own label is stored as {exported(label)}", "match on that name", True)
        values = sorted({each.labels[label] for each in found if label in each.labels})
        nearest = get_close_matches(matcher.value, values, n=5, cutoff=0)
        has = f"whose {label} is {', '.join(map(quote, nearest))}" if values else f"which has no label {label}"
        return EmptySelector(f"{cause}, {has}", "correct the matcher, unless that value may yet appear", label == "job")


def series_link(empty: Sequence[tuple[LiveRule, list[EmptySelector]]]) -> Link:
    """It is broken only if no rule can work."""
    failing = [(rule, found) for rule, found in empty if found]
    if not failing:
        return Link("series", "ok", f"the selectors of {counted(len(empty), 'rule')} have series in the store")
    details = [f"{rule.name}: {each.cause}" for rule, found in failing for each in found]
    fixes = "; ".join(first_few(each.fix for _, found in failing for each in found))
    is_broken = all(any(each.is_lasting for each in found) for _, found in empty)
    message = f"{len(failing)} of {counted(len(empty), 'rule')} read a selector that has no series"
    return Link("series", "broken" if is_broken else "warning", message, list(dict.fromkeys(details)), fixes)


def _selector(read: Read, matchers: Sequence[LabelMatcher]) -> str:
    is_named = not read.metric or any(each.label == "__name__" for each in matchers)
    return f"{'' if is_named else read.metric}{{{','.join(map(_matcher_text, matchers))}}}".removesuffix("{}")


def _matcher_text(matcher: LabelMatcher) -> str:
    label = matcher.label if matcher.label.isascii() and matcher.label.isidentifier() else inline(matcher.label)
    return f"{label}{matcher.operator}{inline(matcher.value)}"


def _recent(read: Read, matchers: Sequence[LabelMatcher]) -> str:
    return f"last_over_time({_selector(read, matchers)}[{max(round(read.range), _LOOKBACK_SECONDS)}s])"
