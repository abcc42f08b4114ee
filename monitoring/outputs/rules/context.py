"""What a rule file's text depends on, apart from its object, and how that text is laid out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from sys import intern

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.text import inline
from monitoring.outputs.context import RenderContext
from monitoring.scrape.notes import Notes
from monitoring.settings.options import CollectorName

RULES = "rules"
GROUP_START = "- name: "
_INTERVAL = re.compile(r'\n  interval: "(\w+)"')
DEFAULT_INTERVAL = "1m"


@dataclass(frozen=True)
class RuleContext(RenderContext):
    """`extra_labels` go on every result, for an evaluator that has no external labels of its own."""

    identity: dict[str, str]
    extra_labels: dict[str, str]

    @property
    def is_google(self) -> bool:
        return self.options.collector == CollectorName.GOOGLE

    def texts(self, monitor: Monitor, entries: Iterable[Json], notes: Notes) -> Iterator[tuple[str, str]]:
        """Takes groups, and yields each rule under a name that sorts in the order of evaluation."""
        for group_index, group in enumerate(entries):
            settings = (
                f"  {name}: {inline(value)}\n" for name, value in group.items() if name not in ("name", "rules")
            )
            head = f"{GROUP_START}{escaped(group['name'])}\n{''.join(settings)}  rules:\n"
            for index, rule in enumerate(group["rules"]):
                yield intern(f"{group_index:06}/{index:06}"), f"{'' if index else head}  - {_rule_text(rule)}\n"


def evaluations_per_second(text: bytes) -> float:
    """How often the rules run that `RuleContext.texts` has laid out in `text`."""
    rate = 0.0
    for group in f"\n{text.decode()}".split(f"\n{GROUP_START}")[1:]:
        interval = _INTERVAL.search(group)
        rate += 1000 * group.count("\n  - ") / milliseconds(interval[1] if interval else DEFAULT_INTERVAL)
    return rate


def escaped(value: object) -> str:
    """Google's reloader expands `$(NAME)` in a file's text. A YAML escape hides it."""
    return inline(value).replace("$(", r"\u0024(")


def _rule_text(rule: Json) -> str:
    return "\n    ".join(f"{name}: {escaped(value)}" for name, value in rule.items())
