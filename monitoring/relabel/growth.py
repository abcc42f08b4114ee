"""Bounds how long relabel rules can make a label.

A rule may repeat its source, and the next may repeat the result, so five rules can make a gigabyte. Prometheus applies
its own limits only after the last rule.
"""

from collections import Counter
from collections.abc import Iterable

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, format_bytes
from monitoring.relabel.groups import groups_of, numbers_of, references_in

ASSUMED_BYTES = 128
"""The length that every label is taken to have before the rules."""
MAX_BYTES = 256 * 2**10
"""For all labels that the rules write, together. It is the size of a whole spec, so any constant value fits."""

_ANY_LABEL = "*"


def check_growth(rules: Iterable[tuple[Path, Json]]) -> None:
    """`rules` are in Prometheus's form, in the order they run, each with its field."""
    lengths: dict[str, int] = {}
    for at, rule in rules:
        action, target = rule.get("action", "replace"), rule.get("target_label", "")
        unwritten = max(ASSUMED_BYTES, lengths.get(_ANY_LABEL, 0))
        sources = [max(lengths.get(name, 0), unwritten) for name in rule.get("source_labels", ())]
        joined = sum(sources) + len(rule.get("separator", ";")) * max(len(sources) - 1, 0)
        if action == "labelmap":
            lengths[_ANY_LABEL] = max([unwritten, *lengths.values()])
        elif action in ("replace", "lowercase", "uppercase"):
            name = _ANY_LABEL if "$" in target else target
            written = _expanded_length(rule, joined) if action == "replace" else joined
            lengths[name] = max(lengths.get(name, 0), written)
        if max(joined, sum(lengths.values())) > MAX_BYTES:
            cause = (
                f"the rules up to here can grow labels of {ASSUMED_BYTES} bytes to over {format_bytes(MAX_BYTES)} for "
                "each sample; repeat fewer groups and source labels"
            )
            raise Invalid(at, cause, "LimitExceeded")


def _expanded_length(rule: Json, source_length: int) -> int:
    """Groups that lie side by side share the source between them. Only a group and those inside it repeat text."""
    replacement = rule.get("replacement", "$1")
    groups = groups_of(rule.get("regex", "(.*)"))
    copies: Counter[int] = Counter()
    for reference, count in Counter(references_in(replacement)).items():
        copies.update(dict.fromkeys(numbers_of(reference, groups), count))
    for number, group in enumerate(groups[1:], 1):
        copies[number] += copies[group.parent]
    return len(replacement) + source_length * max(copies.values(), default=0)
