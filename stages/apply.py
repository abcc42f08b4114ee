"""Stage 5: copy the keys that the config reads, publish the config, and only then remove what it no longer needs."""

from collections.abc import Iterator

from loguru import logger

from cluster.outputs.objects import OutputObjects
from kube.managed_object import ChangedByOthers
from kube.resources import ObjectReference
from monitoring.common.problems import Problem
from monitoring.outputs.stored_config import StoredConfig
from pipeline.outcomes import Failed, Outcome, Succeeded
from stages.current_pass import Pass, succeeded_unless
from status.record import Published
from status.wording import counted

# While old keys wait for the collectors to load the new config, a pass looks again this often.
_OLD_KEYS_SECONDS = 3


async def apply_outputs(run: Pass, stored: StoredConfig) -> Outcome:
    """Makes the `Published` record."""
    config_maps = run.objects.config_maps
    if run.output.objects.needs_chart and not config_maps.first.metadata:
        return Succeeded(f"{config_maps.first} does not exist, so nothing is written", Published.of(stored))
    if taken := config_maps.owned_by_another(stored.config_maps):
        return Failed("NameTaken", f"{taken} exists, and promstage did not make it; move or delete it")
    refs = {use.ref for use in run.output.own_secrets} | (set() if stored.parts else stored.config.secret_refs())
    keys = {ref.copied_key for ref in refs}
    try:
        await run.objects.copied_keys.add(run.output.name, keys)
        await _write_config_maps(run, stored)
        await _remove_unused(run, stored, keys)
        accepted = {version for reader in run.readers for version in reader.accepted_candidates()}
        warnings = await run.objects.generated_secrets.write(run.output.generated_secrets, accepted)
    except ChangedByOthers as error:
        return Failed(error.reason, str(error), retry_after=error.retry_after)
    for reader in run.readers:
        warnings += await reader.scale(replicas=1 if stored.config.cache.rendered else 0)
    warnings += _warnings_of_other_writers(run.objects)
    message = f"{config_maps.first} holds config {stored.hash[:12]}"
    return succeeded_unless(warnings, message, Published.of(stored, run.objects.refusals.among(stored.config)))


async def _write_config_maps(run: Pass, stored: StoredConfig) -> None:
    """Each object is written before the one that refers to it."""
    config_maps, jobs = run.objects.config_maps, stored.config.counts.jobs
    if not (run.builder.has_content or config_maps.first.metadata):
        return  # Helm has deleted it during this pass. To create it again would keep the output in use for ever.
    if stored.parts:
        has_keys = any(part.keys for part in stored.parts.by_namespace.values())
        sealing_key = await run.objects.copied_keys.sealing_key() if has_keys else b""
        await config_maps.write_parts(stored, stored.parts, sealing_key)
    for each in reversed(stored.config_maps):
        if await config_maps.write(each, stored.config.services) and not (stored.parts and each.holds_jobs):
            _announce(run, each.name, each.hash, jobs if each.holds_jobs else None)
    if not stored.parts:
        await config_maps.parts.delete()
    elif await config_maps.write_version(stored):
        _announce(run, config_maps.first.name, stored.hash, jobs)


async def _remove_unused(run: Pass, stored: StoredConfig, keys: set[str]) -> None:
    output, config_maps = run.output.name, run.objects.config_maps
    if not config_maps.inherited_keys:  # Another operator's file may read any key.
        loaded = {each for reader in run.readers for each in reader.loaded_configs(output)}
        old_keys_wait = await run.objects.copied_keys.remove_unused(output, keys, stored.hash, loaded)
        if old_keys_wait:
            run.loop.trigger.fire_within(_OLD_KEYS_SECONDS)
    await config_maps.delete_all_but(stored.config_maps)


def _warnings_of_other_writers(objects: OutputObjects) -> Iterator[Problem]:
    yield from (Problem((), each.conflict) for each in objects.written if each.conflict)
    if inherited := objects.config_maps.inherited_keys:
        yield Problem((), f"these files stay as another operator wrote them: {', '.join(inherited[:5])}")


def _announce(run: Pass, config_map: str, config_hash: str, jobs: int | None) -> None:
    written = run.objects.config_maps.objects[config_map]
    message = f"{written} now holds config {config_hash[:12]}"
    if jobs is not None:
        message += f", with {counted(jobs, run.output.nouns.entry)}"
    itself = ObjectReference(written.resource, written.namespace, written.name, written.metadata["uid"])
    run.events.normal(run.snapshot.config.reference if run.snapshot.config else itself, "ConfigUpdated", message)
    logger.info("{}", message)
