"""Stage 3: validate and render. A bad monitor is rejected alone, and a bad OperatorConfig fails the stage."""

from monitoring.common.problems import Invalid, Problem
from monitoring.credentials.gather import Credentials
from monitoring.settings.collection import IDENTITY_MISSING
from monitoring.settings.exports import SERVICE_MISSING
from pipeline.outcomes import Failed, Outcome
from stages.current_pass import Pass, succeeded_unless
from status.wording import counted

_GONE = "no longer exists, so the collectors keep its samples; create it again, or remove the export"


async def render_config(run: Pass, credentials: Credentials) -> Outcome:
    """Makes the `RenderedConfig`."""
    if run.snapshot.unreadable_input:  # The cache may lack monitors, or hold deleted ones.
        raise run.snapshot.unreadable_input
    await run.loop.in_slices(run.builder.render_changed())
    found, published = await run.referenced.services(run.output.services), run.objects.config_maps.services
    gone = {name: spec for name, spec in published.items() if name in found and found[name] is None}
    try:
        config = run.builder.assemble({**found, **gone}, credentials.rejected)
    except Invalid as invalid:
        return _failure(invalid.problem)
    if all(reader.watcher.reads_parts for reader in run.readers):
        config = config.spread_if_large(credentials)
    copied_keys = run.objects.copied_keys
    config = config.without(copied_keys.claim(run.output.name, credentials, config))
    accepted, rejected, _ = config.counts
    summary = f"{counted(accepted, run.output.nouns.object)} accepted, {rejected} rejected"
    missing = [Problem(("exports",), f"Service {name} {_GONE}") for name in gone]
    return succeeded_unless(missing + config.warnings + copied_keys.warnings, summary, config)


def _failure(problem: Problem) -> Failed:
    """A new Service may yet be created. Any other fault needs a change of the OperatorConfig or the flags."""
    if problem.reason == SERVICE_MISSING:
        return Failed(problem.reason, str(problem))
    reason = IDENTITY_MISSING if problem.reason == IDENTITY_MISSING else "InvalidOperatorConfig"
    return Failed(reason, str(problem), stalled=True)
