"""What Probes and ScrapeConfigs share: lists of targets, and the default of the `job` label."""

import re
from collections.abc import Mapping, Sequence

from monitoring.common.models import Json
from monitoring.common.problems import Path
from monitoring.common.regexes import literal
from monitoring.common.text import non_empty
from monitoring.common.values import check_keys, check_label_name
from monitoring.kinds.coreos.job import JobMaker
from monitoring.kinds.coreos.tenancy import how_to_trust
from monitoring.relabel.builders import constant, write
from monitoring.scrape.series import JobRule


def is_address(target: str) -> bool:
    return bool(target) and not re.search(r"[/?#@\s]", target)


def static_config(maker: JobMaker, targets: Sequence[str], labels: Mapping[str, str], at: Path) -> Json:
    check_keys(labels, (*at, "labels"))
    for name, value in labels.items():
        check_label_name(name, (*at, "labels", name))
        if maker.protected.get(name, value) != value:
            cause = f"is set back to {maker.protected[name]}; to keep it, {how_to_trust(maker.monitor)}"
            maker.notes.warn((*at, "labels", name), cause)
    return {"targets": list(targets), **non_empty(labels=dict(labels))}


def job_label_rule(maker: JobMaker, job_name: str, asked: str, labels: Sequence[Mapping[str, str] | None] = ()) -> Json:
    """Without `asked`, a target that has no `job` label of its own gets the name of prometheus-operator's job.

    `labels` are those of each list of targets, and are left out if discovery may give any.
    """
    if asked:
        return constant("job", asked)
    rule = write("job", ["job"], regex=literal(job_name), replacement=maker.original_name)
    return (
        JobRule(rule, sorted({(each or {}).get("job") or maker.original_name for each in labels})) if labels else rule
    )
