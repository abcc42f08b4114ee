"""The link `pipeline`: an operator runs, and has published the monitor as it is now."""

from dataclasses import replace

from cluster.observed import PAUSE_ANNOTATION
from monitoring.outputs.registry import OUTPUTS
from pipeline.machine import PAUSED
from promstage.cli.explain.links import Chain, Link
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState

_FAILING = "no change is published until the cluster's administrator corrects this; promstage status shows the stages"


def with_pipeline(chain: Chain, monitor: MonitorState, installation: Installation) -> Chain:
    """The last good config may keep a monitor scraped while the pipeline is stuck. That is then only a warning."""
    link, is_unpublished = _link(monitor, installation), _is_unpublished(monitor)
    if is_unpublished:
        link = _with_lag(link, monitor, installation)
        if chain.broken or (chain.is_scrape and not monitor.jobs and not monitor.cluster_jobs):
            return Chain(monitor.key, [replace(link, result="broken")], is_scrape=chain.is_scrape)
    if installation.operator.is_running is False and chain.conclusion == "unknown":
        return replace(chain, links=[replace(link, result="broken")], is_unconfirmed=True)
    return replace(chain, links=[link, *chain.links])


def _is_unpublished(monitor: MonitorState) -> bool:
    if monitor.lag:
        return True
    is_left_out = monitor.rejection or monitor.warning or monitor.passed_over
    has_no_entry_by_design = monitor.kind and (monitor.kind.source or not monitor.role)
    return not (monitor.jobs or is_left_out or has_no_entry_by_design)


def _link(monitor: MonitorState, installation: Installation) -> Link:
    operator, options = installation.operator, installation.options
    if operator.is_running is False:
        details = ["every status is out of date; collectors that still run keep their last config"]
        fix = f"install promstage, or see why its operator is down: kubectl -n {options.operator_namespace} get pods"
        return Link("pipeline", "warning", operator.liveness, details, fix)
    caveat = [f"whether an operator runs is unknown: {operator.liveness}"] if operator.is_running is None else []
    status = operator.status
    if not status:
        return Link("pipeline", "unknown", operator.why_no_status, caveat)
    stage, message = status.get("stage"), status.get("lastMessage", "")
    if stage == PAUSED:
        resume = f"kubectl -n {options.public_namespace} annotate operatorconfig config {PAUSE_ANNOTATION}-"
        return Link("pipeline", "warning", "the operator is paused", caveat, f"let it go on: {resume}")
    others = [name for name in monitor.outputs if not OUTPUTS[name].is_main]
    for output in others:
        if (condition := operator.condition(OUTPUTS[output].condition)).get("status") == "False":
            cause = condition.get("message") or condition.get("reason")
            return Link("pipeline", "warning", f"the output {output} is not published: {cause}", caveat, _FAILING)
    is_in_others_alone = others and len(others) == len(monitor.outputs)
    if status.get("stageStatus") == "failed" and not is_in_others_alone:
        cause = (
            message or operator.condition("Stalled").get("reason") or operator.condition("Reconciling").get("reason")
        )
        fails = f"the stage {stage} fails: {cause}" if cause else f"the stage {stage} fails"
        return Link("pipeline", "warning", fails, caveat, "" if operator.is_ready else _FAILING)
    return Link("pipeline", "unknown" if caveat else "ok", message or "the operator runs, and no stage fails", caveat)


def _with_lag(link: Link, monitor: MonitorState, installation: Installation) -> Link:
    lag = monitor.lag or "the published config has no job of this monitor"
    if link.result == "warning":
        return replace(link, details=[*link.details, lag])
    look = f"see that the operator runs: kubectl -n {installation.options.operator_namespace} get pods"
    then = "run promstage status" if installation.operator.is_running else look
    return Link("pipeline", "warning", lag, link.details, f"try again in some seconds; if this lasts, {then}")
