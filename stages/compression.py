"""Stage 4: make the config fit a ConfigMap, by gzip and, failing that, by rejecting the monitors that use most."""

from functools import partial

from monitoring.common.problems import Invalid, Problem, format_bytes
from monitoring.limits.sizes import STORED_LIMIT, nearly_full
from monitoring.outputs.rendered_config import RenderedConfig
from pipeline.outcomes import Failed, Outcome
from stages.current_pass import Pass, succeeded_unless
from status.wording import counted

# A smaller config is gzipped in a fraction of a second, and a thread would cost every change more than it saves.
_IN_THREAD_ABOVE = 4 * 2**20


async def compress_config(run: Pass, config: RenderedConfig) -> Outcome:
    """Makes the `StoredConfig`."""
    is_large = sum(file.size for file in config.files) > _IN_THREAD_ABOVE
    compress = partial(run.output.compress, config)
    try:
        stored = await run.loop.in_thread(compress) if is_large else compress()
    except Invalid as invalid:
        return Failed("ConfigTooLarge", str(invalid), stalled=True)
    largest = stored.largest
    warnings = nearly_full("the stored config", largest.size, STORED_LIMIT)
    if too_many := stored.config.counts.rejected - config.counts.rejected:
        could_gzip = not largest.gzipped and any(each.file.template.reads_gzip for each in largest.files)
        advice = "; remove features.config.compression: none" if could_gzip else ""
        warnings.append(Problem((), f"{counted(too_many, run.output.nouns.object)} did not fit{advice}"))
    if services := sum(map(len, stored.config.services_left_out.values())):
        warnings.append(Problem((), f"monitors leave out {counted(services, 'Service')}; see status.rejectedObjects"))
    how = f"gzipped to {format_bytes(largest.size)}" if largest.gzipped else "not compressed"
    return succeeded_unless(warnings, f"{format_bytes(largest.unpacked_size)}, {how}", stored)
