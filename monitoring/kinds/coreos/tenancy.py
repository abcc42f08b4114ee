"""What a monitor outside `sources.trustedNamespaces` may not do."""

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.values import DNS_LABEL
from monitoring.kinds.coreos.models import NamespaceSelector
from monitoring.node.meta_labels import NAMESPACE
from monitoring.relabel.builders import write
from monitoring.relabel.rule import RelabelRule
from monitoring.scrape.notes import Notes

_CLAIMED = "__tmp_claimed_namespace"


def how_to_trust(monitor: Monitor) -> str:
    return f"have {monitor.namespace} added to the OperatorConfig's sources.trustedNamespaces"


def require_trust(monitor: Monitor, at: Path) -> None:
    if not monitor.trusted:
        raise Invalid(at, f"needs a trusted namespace; remove it, or {how_to_trust(monitor)}", "Forbidden")


def namespaces_of(monitor: Monitor, selector: NamespaceSelector | None, at: Path, notes: Notes) -> list[str] | None:
    """The namespaces in which the monitor finds targets, or None for all."""
    own = [monitor.namespace]
    if not selector or not (selector.any or selector.match_names):
        return own
    names = None if selector.any else sorted(set(selector.match_names))
    for name in names or ():
        if name and not DNS_LABEL.fullmatch(name):
            raise Invalid((*at, "matchNames"), f"{quote(name)} is not a namespace; give each name in full")
    if monitor.trusted:
        return None if names and "" in names else names  # To Kubernetes, the empty name means all namespaces.
    if names != own:
        notes.warn(at, f"only {monitor.namespace} is searched; to search others, {how_to_trust(monitor)}")
    return own


def warn_of_writes(monitor: Monitor, rules: list[RelabelRule], labels: list[str], at: Path, notes: Notes) -> None:
    for index, rule in enumerate(rules):
        changes_nothing = rule.source_labels == (NAMESPACE,) and rule.target_label == "namespace"
        if rule.target_label in labels and not changes_nothing:
            cause = f"{rule.target_label} is set back after this rule; to keep the change, {how_to_trust(monitor)}"
            notes.warn((*at, index, "targetLabel"), cause)


def exported_namespace(own: str) -> list[Json]:
    """Keep a sample's own namespace as `exported_namespace`, so that series which differ only in it stay apart."""
    return [
        write(_CLAIMED, ["namespace"], regex=f"{own}|(.*)"),
        write("exported_namespace", [_CLAIMED], regex="(.+)"),
        {"action": "labeldrop", "regex": _CLAIMED},
    ]
