"""Stage 4: make the config fit its ConfigMaps, by gzip and, failing that, by rejecting the monitors that use most."""

from functools import partial

from monitoring.common.problems import Invalid, Problem, format_bytes
from monitoring.limits.sizes import nearly_full
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.stored_config import StoredConfig
from pipeline.outcomes import Failed, Outcome
from stages.current_pass import Pass, succeeded_unless
from status.wording import counted

# A smaller config is gzipped in a fraction of a second, and a thread would cost every change more than it saves.
_IN_THREAD_ABOVE = 4 * 2**20


async def compress_config(run: Pass, config: RenderedConfig) -> Outcome:
    """Makes the `StoredConfig`."""
    compress = partial(run.output.compress, config)
    try:
        stored = await run.loop.in_thread(compress) if config.size > _IN_THREAD_ABOVE else compress()
    except Invalid as invalid:
        return Failed("ConfigTooLarge", str(invalid), stalled=True)
    sizes = stored.sizes
    warnings = nearly_full("the stored config", max(sizes.stored, stored.largest.size), sizes.limit)
    if too_many := stored.config.counts.rejected - config.counts.rejected:
        warnings.append(Problem((), f"{counted(too_many, run.output.nouns.object)} did not fit{_advice(stored)}"))
    if services := sum(map(len, stored.config.services_left_out.values())):
        warnings.append(Problem((), f"monitors leave out {counted(services, 'Service')}; see status.rejectedObjects"))
    how = f"gzipped to {format_bytes(sizes.stored)}" if sizes.gzipped else "not compressed"
    where = f", in the parts of {counted(sizes.parts, 'namespace')}" if stored.parts else ""
    return succeeded_unless(warnings, f"{format_bytes(sizes.unpacked)}, {how}{where}", stored)


def _advice(stored: StoredConfig) -> str:
    if stored.config.compression == "none" and any(each.file.template.reads_gzip for each in stored.largest.files):
        return "; remove features.config.compression: none"
    is_held_back = stored.config.parts_format and not stored.parts
    return "; it stays in one ConfigMap while a pod that reads it has no sidecar with --parts" if is_held_back else ""
