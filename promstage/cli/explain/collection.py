"""The links `collector` and `config`: a collector runs on the target's node, and has loaded the job."""

from monitoring.scrape.targets import Target
from promstage.cli.explain.links import Link, LinkResult
from promstage.cli.explain.observations import CollectorState, CollectorStates
from promstage.cli.terminal.printing import first_few


def check_collectors(targets: list[Target], collectors: CollectorStates | None) -> tuple[Link, list[Target]]:
    if collectors is None:
        return Link("collector", "unknown", "the collectors could not be seen"), targets
    kept = [target for target in targets if serving(target, collectors)]
    lost = {target.candidate.node for target in targets} - {target.candidate.node for target in kept}
    if not lost:
        names = (each.name for target in kept for each in serving(target, collectors))
        return Link("collector", "ok", f"ready: {', '.join(first_few(names))}"), kept
    down = [each for each in collectors.all if each.down and each.node in lost | {""}]
    details = first_few(f"{each.name} {each.down}" for each in down)
    if not collectors.namespace:
        return Link("collector", "broken", "no collector answers", details, "check --collector-url"), kept
    describe = f"kubectl -n {collectors.namespace} describe"
    if down:
        fix = f"see why: {describe} pod {down[0].name}"
    else:
        fix = f"compare the DaemonSet's tolerations and node selector with the node: {describe} daemonset collector"
    message = f"no ready collector on {', '.join(first_few(sorted(lost)))}"
    return Link("collector", _result(kept), message, details, fix), kept


def check_config(targets: list[Target], collectors: CollectorStates | None) -> tuple[Link, list[Target]]:
    """A collector with an older config still scrapes the targets that it has. On a busy cluster some always lag."""
    asked = {each.name: each for target in targets for each in serving(target, collectors)}.values()
    kept, lags = [], [f"{each.name} {each.behind}" for each in asked if each.behind]
    for target in targets:
        own = serving(target, collectors)
        if own and all(_lacks(each, target) for each in own):
            lags += (_missing_job(each, target.job) for each in own if not each.behind)
        else:
            kept.append(target)
    errors = [f"{each.name} cannot watch its node's pods: {each.pods_error}" for each in asked if each.pods_error]
    if errors:
        fix = "read the log of the collector's sidecar, and check its permission to watch pods"
        return Link("config", _result(kept), "new pods get no job", first_few([*errors, *lags]), fix), kept
    if lags:
        fix = "a change takes up to a minute or two to reach a node; if this lasts, read the log of the collector's pod"
        return Link("config", _result(kept), "the published config is not loaded", first_few(lags), fix), kept
    if asked and all(each.has_config for each in asked):
        details = first_few(f"{each.name} loads every job: {each.unfiltered}" for each in asked if each.unfiltered)
        return Link("config", "ok", "the collectors have the published config", details), kept
    if asked and all(each.targets is not None for each in asked):
        return Link("config", "ok", "the collectors have loaded the jobs"), kept
    return Link("config", "unknown", "it could not be seen what the collectors have loaded"), kept


def serving(target: Target, collectors: CollectorStates | None) -> list[CollectorState]:
    return collectors.serving(target.candidate.node) if collectors else []


def _result(kept: list[Target]) -> LinkResult:
    return "warning" if kept else "broken"


def _lacks(collector: CollectorState, target: Target) -> bool:
    if collector.targets is None:
        return collector.refused_config
    if target.key in collector.targets:
        return False
    loaded = collector.loaded
    if not loaded:
        return bool(collector.behind or collector.pods_error)
    made = loaded.job(target.job).targets(target.candidate) if target.job in loaded.sources else []
    return target.key not in {each.key for each in made}


def _missing_job(collector: CollectorState, job: str) -> str:
    has_older = collector.loaded and job in collector.loaded.sources
    return f"{collector.name} has {'an older' if has_older else 'no'} job {job}"
