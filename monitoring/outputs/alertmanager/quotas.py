"""The limits on the AlertmanagerConfigs of one namespace. One Alertmanager runs those of all namespaces."""

from collections import Counter
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from monitoring.common.problems import Problem
from monitoring.limits.fairness import Rejections
from monitoring.outputs.alertmanager.entries import NOTIFICATIONS, STEPS, TEXT, Entry
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig

ROUTES, INTEGRATIONS, INHIBIT_RULES, REGEXES = "routes", "integrations", "inhibitions", "regexes"
MATCHERS = "matchers"
# Each has its limit, what a message calls it, its field and the fix. Every alert of the cluster meets the regexes.
_LIMITS = {
    ROUTES: (500, "routes", "route", "merge some"),
    MATCHERS: (2000, "matchers of routes", "route", "merge some routes"),
    INTEGRATIONS: (200, "integrations, such as webhooks", "receivers", "merge some"),
    INHIBIT_RULES: (100, "inhibit rules", "inhibitRules", "merge some"),
    REGEXES: (10_000, "instructions in the regexes of matchers", "route", "use fewer, or smaller repeat counts"),
    NOTIFICATIONS: (100, "notifications that one alert may cause", "route", "let fewer routes continue"),
    TEXT: (2**20, "bytes of text that one alert may cause", "receivers", "shorten the templates"),
    STEPS: (200_000, "steps of templates that one alert may cause", "receivers", "simplify the templates"),
}
_usages: WeakKeyDictionary[Rendered, Counter[str]] = WeakKeyDictionary()


def excess(usage: Mapping[str, int], subject: str) -> Problem | None:
    for name, (limit, what, field, fix) in _LIMITS.items():
        if usage.get(name, 0) > limit:
            cause = f"{subject} passes the limit for a namespace of {limit:,} {what}; {fix}"
            return Problem(("spec", field), cause, "LimitExceeded")
    return None


def over_quota(config: RenderedConfig) -> Rejections:
    """A namespace that is over a limit loses its newest objects."""
    by_namespace = (config.of_namespace(name, _past_limits) for name in config.cache.namespaces)
    return {key: problem for rejected in by_namespace for key, problem in rejected.items()}


def _past_limits(group: list[Rendered]) -> Rejections:
    used, rejected = Counter[str](), {}
    for rendered in (each for each in group if each.text):
        if problem := excess(used + _usage(rendered), "with the older objects, this one"):
            rejected[rendered.monitor.key] = problem
        else:
            used += _usage(rendered)
    return rejected


def _usage(rendered: Rendered) -> Counter[str]:
    if rendered not in _usages:
        _usages[rendered] = Counter(Entry.of(rendered.text).usage)
    return _usages[rendered]
