"""Stage 1: renew the pods' certificates, read the Secrets that the config names, and refresh their mounted copies."""

from cluster.certificates.names import DNS_NAMES
from pipeline.outcomes import Failed, Outcome
from stages.current_pass import Pass, succeeded_unless
from status.wording import counted


async def copy_credentials(run: Pass) -> Outcome:
    """Makes the `Credentials`. A monitor's key is first copied in `apply`, once the monitor is known to be accepted."""
    warnings = await run.certificates.renew() if run.output.is_main else []  # The other outputs may have no passes.
    if not run.output.is_main and any(use.ref.name in DNS_NAMES for use in run.output.own_secrets):
        await run.certificates.renew()  # After an install, the certificate must be issued before it is copied.
    references, copied_keys = run.builder.references, run.objects.copied_keys
    await run.loop.in_slices(run.builder.read_references())
    granted_before = await copied_keys.inherited(run.output.name, references.request.uses())
    secrets = await run.referenced.secrets(references.request.names, granted_before)
    await run.loop.in_slices(references.check(secrets))
    credentials = references.credentials
    await copied_keys.refresh(run.output.name, credentials)
    await run.objects.config_maps.parts.refresh(credentials.values)
    if credentials.problem:
        return Failed(credentials.problem.reason, str(credentials.problem))
    return succeeded_unless(warnings, f"read {counted(len(credentials.values), 'key')} for {copied_keys}", credentials)
