"""Stage 6: tell each monitor whether it is in the config. Any change interrupts the writing of a backlog."""

from pipeline.outcomes import Failed, Outcome, Succeeded, Unfinished
from stages.current_pass import Pass
from status.record import Published
from status.wording import counted

SLICE_SECONDS = 0.9


async def patch_statuses(run: Pass, published: Published) -> Outcome:
    absences = (reader.absence for reader in run.readers if not reader.may_run_outside)
    run.verdicts.update(published.config, "; ".join(filter(None, absences)))
    conditions = run.verdicts.conditions
    failed = await conditions.write(published.config, until=run.loop.trigger.due(SLICE_SECONDS))
    if failed:
        key, error = min(failed.items())
        others = f" (and of {counted(len(failed) - 1, 'other')})" if len(failed) > 1 else ""
        message = f"cannot write the status of {key}{others}: {error}"
        return Failed("StatusNotWritten", message, retry_after=max(each.retry_after for each in failed.values()))
    if conditions.backlog:
        return Unfinished(f"writing the conditions of the {run.output.nouns.object}s")
    return Succeeded(f"every {run.output.nouns.object} has its condition")
