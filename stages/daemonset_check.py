"""Stage 2: report on the workloads that read the output. Some clusters run none on purpose, so a fault only warns."""

from cluster.workloads.watcher import WorkloadWatcher
from monitoring.outputs.base import Output
from pipeline.outcomes import Outcome, Succeeded, Warned
from stages.current_pass import Pass
from status.components.base import Component


async def check_daemonset(run: Pass) -> Outcome:
    checks = [await _check(reader, run.output) for reader in run.readers]
    message = "; ".join(each.message for each in checks)
    return Warned(message) if any(isinstance(each, Warned) for each in checks) else Succeeded(message)


async def _check(reader: Component, output: Output) -> Outcome:
    if reader.watcher.outside:
        return await _check_urls(reader.watcher, reader.noun)
    watch = reader.watcher.workload_watch
    if watch.error:
        raise watch.error
    workload = watch.one
    if workload is None:
        return Warned(reader.absence)
    if reader.workload in reader.scaled and not workload.desired:
        return Succeeded(f"{watch.subject} is scaled to 0, which lasts while there is no {output.nouns.object}")
    if mismatch := next(reader.mismatches(workload, output), None):
        return Warned(f"{watch.subject} {mismatch}")
    readiness = f"{workload.ready} of {workload.desired} {reader.noun}s ready"
    return Succeeded(readiness) if 0 < workload.desired <= workload.ready else Warned(readiness)


async def _check_urls(watcher: WorkloadWatcher, noun: str) -> Outcome:
    await watcher.probed.wait()
    probes = {each.name: watcher.probes[each.name] for each in watcher.outside}
    faults = [f"{url} is not ready ({probe.error})" for url, probe in probes.items() if not probe.answers]
    readiness = f"{len(probes) - len(faults)} of {len(probes)} {noun}s ready"
    return Warned("; ".join([readiness, *faults])) if faults else Succeeded(readiness)
