"""The rule files within their limits, and how the ConfigMap stores them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from weakref import WeakKeyDictionary

from monitoring.common.problems import Problem, format_bytes
from monitoring.limits.fairness import Rejections, reject_until_it_fits
from monitoring.limits.sizes import STORED_LIMIT, WARN_AT
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.pages import Page
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig, RenderedFile
from monitoring.outputs.rules.context import evaluations_per_second
from monitoring.outputs.rules.files import RULES_GENERATED, document, rule_file
from monitoring.outputs.stored_config import StoredConfig, StoredFile
from monitoring.settings.options import CollectorName

# Google's evaluator needs at least one file.
_EMPTY = RenderedFile(ConfigTemplate(RULES_GENERATED, "empty.yaml", "", reads_gzip=False), [Page(b"")])

_rates: WeakKeyDictionary[Rendered, float] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class RuleConfig(RenderedConfig):
    """`templates` has the evaluator's own config."""

    setting_warnings: tuple[Problem, ...]

    text_in_part = staticmethod(document)

    @cached_property
    def files(self) -> list[RenderedFile]:
        rule_files = sorted([_EMPTY, *map(rule_file, self.accepted())], key=lambda file: file.template.key)
        return [*rule_files, *self.settings_files()[1:]]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts.values())

    def settings_files(self) -> list[RenderedFile]:
        return [_EMPTY, *(RenderedFile(each, [Page(each.head.encode())]) for each in self.templates)]

    @property
    def warnings(self) -> list[Problem]:
        limit = self.options.max_namespace_rules
        crowded = sorted(name for name, rules in self.cache.namespace_jobs.items() if rules >= limit * WARN_AT)
        causes = (f"{name or 'the cluster scope'} is near or at its limit of {limit} rules" for name in crowded)
        return [*self.setting_warnings, *(Problem((), cause) for cause in causes)]

    def accepted(self) -> Iterator[Rendered]:
        return (each for key, each in self.cache.rendered.items() if not self.rejection(key))


def over_rule_quota(config: RuleConfig) -> Rejections:
    """A namespace that has too many rules, or runs them too often, loses its newest objects."""
    options = config.options
    # Google's evaluator queries Cloud Monitoring, which has quotas of its own.
    max_rate = math.inf if options.collector == CollectorName.GOOGLE else options.max_namespace_rule_rate
    # A rule runs at most once a second, so a namespace with few rules is within both limits.
    few, rejected = min(options.max_namespace_rules, max_rate), Rejections()
    for name in (name for name, rules in config.cache.namespace_jobs.items() if rules > few):
        rejected |= config.of_namespace(name, _past_limits, options.max_namespace_rules, max_rate)
    return rejected


def _past_limits(group: list[Rendered], max_rules: int, max_rate: float) -> Rejections:
    rules, rate, rejected = 0, 0.0, {}
    for rendered in group:
        if rules + len(rendered.jobs) > max_rules:
            rejected[rendered.monitor.key] = _over_quota(f"{max_rules} rules", "delete some")
        elif round(rate + _rate(rendered), 6) > max_rate:
            limit = f"{max_rate} rule evaluations per second (--max-namespace-rule-rate)"
            rejected[rendered.monitor.key] = _over_quota(limit, "use longer intervals")
        else:
            rules, rate = rules + len(rendered.jobs), rate + _rate(rendered)
    return rejected


def _over_quota(limit: str, fix: str) -> Problem:
    cause = f"this namespace has reached its limit of {limit}; {fix}, or ask the cluster's administrator"
    return Problem(("spec", "groups"), cause, "LimitExceeded")


def _rate(rendered: Rendered) -> float:
    if rendered not in _rates:
        _rates[rendered] = evaluations_per_second(rendered.text)
    return _rates[rendered]


def store(config: RenderedConfig) -> StoredConfig:
    """Unless told otherwise it gzips only a ConfigMap that is nearly full, so that people can read the others."""

    def excess(more: Rejections) -> int:
        return sum(costs(config.without(more).accepted())) - STORED_LIMIT

    is_nearly_full = sum(_costs(config.accepted(), gzipped=False)) >= STORED_LIMIT * WARN_AT
    gzipped = config.compression == "gzip" or (not config.compression and is_nearly_full)
    costs = partial(_costs, gzipped=gzipped)
    full = f"the ConfigMap {RULES_GENERATED} is full at {format_bytes(STORED_LIMIT)}"
    fitted = config.without(reject_until_it_fits(config.accepted(), costs, excess, full, config.cache.is_tenant))
    return StoredConfig(fitted, [StoredFile(file, gzipped and file.template.reads_gzip) for file in fitted.files])


def _costs(objects: Iterable[Rendered], *, gzipped: bool) -> Iterator[int]:
    """A key counts twice, since the API server repeats it in `managedFields`, and etcd limits the whole object."""
    return (StoredFile(file, gzipped).size + 2 * len(file.template.key) for file in map(rule_file, objects))
