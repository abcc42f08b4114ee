"""Bounds how long relabel rules can make a label.

A rule may repeat its source, and the next may repeat the result, so five rules can make a gigabyte. Prometheus applies
its own limits only after the last rule.
"""

from collections import Counter
from collections.abc import Iterable

from monitoring.common.problems import Invalid, Path, format_bytes
from monitoring.relabel.groups import groups_of, numbers_of, references_in
from monitoring.relabel.rule import RelabelRule

ASSUMED_BYTES = 128
"""The length that every label is taken to have before the rules."""
MAX_BYTES = 256 * 2**10
"""For all labels that the rules write, together. It is the size of a whole spec, so any constant value fits."""

_ANY_LABEL = "*"


def check_growth(rules: Iterable[RelabelRule], at: Path) -> None:
    lengths: dict[str, int] = {}
    for index, rule in enumerate(rules):
        unwritten = max(ASSUMED_BYTES, lengths.get(_ANY_LABEL, 0))
        sources = [max(lengths.get(name, 0), unwritten) for name in rule.source_labels]
        joined = sum(sources) + len(rule.separator) * max(len(sources) - 1, 0)
        if rule.action == "labelmap":
            lengths[_ANY_LABEL] = max([unwritten, *lengths.values()])
        elif rule.action in ("replace", "lowercase", "uppercase"):
            name = _ANY_LABEL if "$" in rule.target_label else rule.target_label
            written = _expanded_length(rule, joined) if rule.action == "replace" else joined
            lengths[name] = max(lengths.get(name, 0), written)
        if max(joined, sum(lengths.values())) > MAX_BYTES:
            cause = (
                f"the rules up to here can grow labels of {ASSUMED_BYTES} bytes to over {format_bytes(MAX_BYTES)} for "
                "each sample; repeat fewer groups and source labels"
            )
            raise Invalid((*at, index), cause, "LimitExceeded")


def _expanded_length(rule: RelabelRule, source_length: int) -> int:
    """Groups that lie side by side share the source between them. Only a group and those inside it repeat text."""
    groups = groups_of(rule.regex)
    copies: Counter[int] = Counter()
    for reference, count in Counter(references_in(rule.replacement)).items():
        copies.update(dict.fromkeys(numbers_of(reference, groups), count))
    for number, group in enumerate(groups[1:], 1):
        copies[number] += copies[group.parent]
    return len(rule.replacement) + source_length * max(copies.values(), default=0)
