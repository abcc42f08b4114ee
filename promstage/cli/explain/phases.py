"""The link `phase`: a selected pod or node must have an address, and must not have ended."""

import re

from monitoring.common.problems import quote
from monitoring.node.discovery import Candidate
from monitoring.node.pods import FINISHED
from monitoring.scrape.targets import Target
from promstage.cli.explain.links import Link, Pair
from promstage.cli.terminal.printing import first_few
from status.wording import counted

_VALID_ANNOTATIONS = {"prometheus.io/port": "|[1-9][0-9]{0,4}", "prometheus.io/scheme": "(?i)|https?"}


def check_phases(pairs: list[Pair]) -> tuple[Link, list[Target]]:
    targets = [target for job, candidate in pairs for target in job.targets(candidate)]
    live = {target.candidate for target in targets}
    noun, lost = pairs[0][1].role, [candidate for _, candidate in pairs if candidate not in live]
    if not lost:
        return Link("phase", "ok", f"{counted(len(live), noun)} with an address"), targets
    message = f"{'not every' if live else 'no'} selected {noun} is running and has an address"
    if all(map(_is_dropped_by_rules, lost)):
        message = f"the monitor's relabeling drops {'some' if live else 'all'} of the selected {noun}s"
    details = first_few(f"{each} {_why_no_target(each)}" for each in lost)
    return Link("phase", "warning" if live else "broken", message, details, _fix(lost[0])), targets


def _is_dropped_by_rules(candidate: Candidate) -> bool:
    return candidate.has_address and candidate.phase not in (*FINISHED, "Pending")


def _bad_annotation(candidate: Candidate) -> str:
    values = {key: candidate.annotations.get(key, "") for key in _VALID_ANNOTATIONS}
    bad = (key for key, valid in _VALID_ANNOTATIONS.items() if not re.fullmatch(valid, values[key]))
    return next((f"{key}: {quote(values[key])}" for key in bad), "")


def _why_no_target(candidate: Candidate) -> str:
    if candidate.phase in FINISHED:
        return f"has ended ({candidate.phase})"
    if candidate.phase == "Pending" and candidate.has_address:
        return "is Pending"
    if annotation := _bad_annotation(candidate):
        return f"has the bad annotation {annotation}"
    if candidate.has_address:
        return "is dropped by the job's rules"
    if candidate.role == "node":
        return "has no address in its status"
    return f"is {candidate.phase or 'Pending'}, {'with no IP yet' if candidate.node else 'on no node yet'}"


def _fix(candidate: Candidate) -> str:
    if candidate.phase in FINISHED:
        return "a pod that has ended serves no metrics; run a new one, and let it live for at least one interval"
    if _bad_annotation(candidate):
        return "prometheus.io/port must be one port's number, and prometheus.io/scheme http or https"
    if _is_dropped_by_rules(candidate):
        return "if that is not intended, correct the keep and drop rules of the endpoint's relabelings"
    where = f" -n {candidate.namespace}" if candidate.namespace else ""
    return f"see what holds it up: kubectl{where} describe {candidate.role} {candidate.name}"
