"""`collection.filter` as a condition in OTTL, the language of the Collector's filter processor.

The processor sees data points, not series: a histogram or a summary is one, named without a suffix.
"""

import re
from collections.abc import Callable

from monitoring.common.problems import Invalid, Path, Problem
from monitoring.common.regexes import matches
from monitoring.common.text import inline
from monitoring.outputs.formats.otel.escaping import check_expandable
from monitoring.settings.filters import Matcher, selectors
from monitoring.settings.models import Filter

_AT = ("collection", "filter", "matchOneOf")
_NAME = "__name__"
RESOURCE_ATTRIBUTES = {"job": "service.name", "instance": "service.instance.id"}
_NOT_AN_ATTRIBUTE = re.compile("le|quantile|otel_scope_.*")
_SUFFIX = re.compile("(?<![a-z])(bucket|sum|count)(?![a-z])")
_HISTOGRAM, _SUMMARY = (f"metric.type == METRIC_DATA_TYPE_{kind}" for kind in ("HISTOGRAM", "SUMMARY"))


def drop_condition(filter: Filter) -> str:
    """True of a data point that matches no selector. Empty when nothing is filtered."""
    return _matches_no_selector(filter, "datapoint", _name_term)


def drop_target_info_condition(filter: Filter) -> str:
    """True of a resource whose `target_info` series matches no selector. Empty when nothing is filtered."""
    return _matches_no_selector(filter, "resource", lambda matchers: _all_match('"target_info"', matchers))


def suffix_warnings(filter: Filter) -> list[Problem]:
    cause = "the OpenTelemetry Collector sends all series of a histogram or summary when one of them matches"
    return [
        Problem((*_AT, index), cause)
        for index, matchers in enumerate(selectors(filter))
        if any(matcher.label == _NAME and _SUFFIX.search(matcher.regex) for matcher in matchers)
    ]


def _matches_no_selector(filter: Filter, context: str, name_term: Callable[[list[Matcher]], str]) -> str:
    """`context` is the OTTL context whose attributes are the labels."""
    alternatives = []
    for index, matchers in enumerate(selectors(filter)):
        terms = [_label_term(matcher, context, (*_AT, index)) for matcher in matchers if matcher.label != _NAME]
        if names := [matcher for matcher in matchers if matcher.label == _NAME]:
            terms.append(name_term(names))
        alternatives.append(f"({' and '.join(terms) or 'true'})")
    passes = " or ".join(alternatives)
    check_expandable(passes, _AT)
    return passes and f"not ({passes})"


def _label_term(matcher: Matcher, context: str, at: Path) -> str:
    label = matcher.label
    if _NOT_AN_ATTRIBUTE.fullmatch(label):
        raise Invalid(at, f"the OpenTelemetry Collector cannot filter by {label}; use a monitor's metricRelabeling")
    owner = "resource" if label in RESOURCE_ATTRIBUTES else context
    value = f"{owner}.attributes[{inline(RESOURCE_ATTRIBUTES.get(label, label))}]"
    term = _is_match(value, matcher.regex)
    if matches(matcher.regex, ""):  # To PromQL, an absent label is an empty one.
        term = f"({value} == nil or {term})"
    return f"not {term}" if matcher.negated else term


def _name_term(matchers: list[Matcher]) -> str:
    """True when any series that the data point stands for has a matching name."""

    def named(suffix: str) -> str:
        return _all_match(f'Concat([metric.name, "{suffix}"], "")' if suffix else "metric.name", matchers)

    return (
        f"(not ({_HISTOGRAM}) and {named('')} or {_HISTOGRAM} and {named('_bucket')}"
        f" or ({_HISTOGRAM} or {_SUMMARY}) and ({named('_sum')} or {named('_count')}))"
    )


def _all_match(value: str, matchers: list[Matcher]) -> str:
    return " and ".join("not " * matcher.negated + _is_match(value, matcher.regex) for matcher in matchers)


def _is_match(value: str, regex: str) -> str:
    return f"IsMatch({value}, {inline(f'^(?:{regex})$')})"
