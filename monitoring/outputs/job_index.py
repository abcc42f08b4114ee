"""Derives a job's entry in the index from its own rules. `monitoring.node.index` describes the format."""

from collections.abc import Iterator
from functools import lru_cache

from monitoring.common.models import Json
from monitoring.node.budgets import TENANT_COMMENT
from monitoring.node.index import CLIENT_ID_COMMENT, INDEX_COMMENT, is_known_label, literals
from monitoring.node.meta_labels import NAMESPACE
from monitoring.scrape.discovery import LOCAL_PODS

_FILTER_FIELDS = {"action", "source_labels", "regex"}
_CHANGE_ANY_LABEL = ("labelmap", "labeldrop", "labelkeep")


class ClientIdFile(str):
    """The path of a file that holds an OAuth2 client ID. It must be the first value of the job's `oauth2`.

    Prometheus cannot read a client ID from a file. A type marks this case, since a tenant can write any text.
    """


def comments_for_sidecar(job: Json, *, is_tenant: bool = False) -> str:
    reads_client_id = isinstance(job.get("oauth2", {}).get("client_id"), ClientIdFile)
    return _index_comment(job) + f"{TENANT_COMMENT}\n" * is_tenant + f"{CLIENT_ID_COMMENT}\n" * reads_client_id


def pod_namespace(job: Json) -> str:
    """The one namespace whose pods on the collector's node are all that the job can scrape, or else an empty name."""
    rules = job.get("relabel_configs", []) if _discovers_only_local_pods(job) else []
    for rule in map(rules.__getitem__, _filter_positions(rules)):
        if rule["action"] == "keep" and list(rule["source_labels"]) == [NAMESPACE]:
            first, *others = literals(rule["regex"]) or [""]
            return "" if others else first
    return ""


def _index_comment(job: Json) -> str:
    """Empty for a job that every node must load."""
    if not _discovers_only_local_pods(job):
        return ""
    return " ".join([INDEX_COMMENT, *map(str, _filter_positions(job.get("relabel_configs", [])))]) + "\n"


def _discovers_only_local_pods(job: Json) -> bool:
    discoveries = [name for name in job if name.endswith(("_sd_configs", "static_configs"))]
    return discoveries == ["kubernetes_sd_configs"] and job["kubernetes_sd_configs"] == LOCAL_PODS


def _filter_positions(rules: list[Json]) -> Iterator[int]:
    """A rule counts only if it sees its source labels as service discovery gave them."""
    written: set[str] = set()
    for position, rule in enumerate(rules):
        action = rule.get("action")
        if action in ("keep", "drop"):
            if _is_checkable(rule) and written.isdisjoint(rule["source_labels"]):
                yield position
            continue
        target = rule.get("target_label", "")
        if "$" in target or (action and action.lower() in _CHANGE_ANY_LABEL):
            return
        written.add(target)


def _is_checkable(rule: Json) -> bool:
    return rule.keys() == _FILTER_FIELDS and _can_check(rule["regex"], *rule["source_labels"])


@lru_cache(maxsize=256)
def _can_check(regex: str, *sources: str) -> bool:
    # The sidecar tries every combination of the source labels' values, so their number is limited.
    return 0 < len(sources) <= 4 and all(map(is_known_label, sources)) and literals(regex) is not None
