"""Prometheus 3 stores the `le` of a bucket and the `quantile` of a summary in one spelling, such as 1.0 for 1."""

import re
from collections.abc import Iterator
from decimal import Decimal

from monitoring.common.problems import Problem
from monitoring.kinds.rules.checks.parsed_rule import ParsedRule
from monitoring.promql.tree import Matcher, Selector

_NUMBER = re.compile(r"(?<![^|(:^])[0-9]{1,20}(?:\\?\.[0-9]{1,20})?(?![^|)$])")


def check(rule: ParsedRule) -> Iterator[Problem]:
    for node in rule.nodes if rule.options.scrapes_as_version_3 else ():
        for matcher in node.matchers if isinstance(node, Selector) else ():
            if isinstance(node, Selector) and _is_respelled(matcher.label, node.metric):
                yield from _missed(matcher)


def _is_respelled(label: str, metric: str) -> bool:
    """A recording rule may set these labels itself, and they then stay as they are written."""
    return ":" not in metric and (label == "quantile" or (label == "le" and metric.endswith("_bucket")))


def _missed(matcher: Matcher) -> Iterator[Problem]:
    for written in (each.replace("\\", "") for each in _NUMBER.findall(matcher.value)[:50]):
        stored = _stored(written)
        if matcher.matches(written) != matcher.matches(stored):
            cause = (
                f'Prometheus 3 stores {matcher.label}="{written}" as {matcher.label}="{stored}", which {matcher} misses'
            )
            yield Problem(("expr",), f'{cause}; write "{stored}"')
            return


def _stored(number: str) -> str:
    """Go's shortest form has an exponent from a million on, and Python's does not."""
    value = float(number)
    if value < 1e6:
        return repr(value)
    mantissa, exponent = f"{Decimal(repr(value)).normalize():e}".split("e")
    return f"{mantissa}e{int(exponent):+03}"
