"""Rules that move a series' own `cluster` label, or another identity label, to and from `exported_cluster`."""

from monitoring.common.identity import exported
from monitoring.common.models import Json
from monitoring.common.regexes import literal
from monitoring.relabel.builders import constant, write


def set_aside(label: str, value: str) -> list[Json]:
    """Sets `label` back to `value`. Any other value that it has becomes the exported label."""
    regex = f"(?s)(?:{literal(value)}|);(.*)|(.*);.*"
    return [write(exported(label), [label, exported(label)], regex=regex, replacement="$1$2"), constant(label, value)]


def bring_back(label: str, value: str) -> Json:
    """For a user's rules that read `label`, and expect the series' own value there."""
    return write(label, [label, exported(label)], regex=f"(?s){literal(value)};(.+)")
