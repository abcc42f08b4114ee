"""Whether an operator runs, and what it reports. A tenant learns both from the operator's Lease."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import orjson

from cluster.observed import resource_of
from cluster.outputs.config_maps import HASH_ANNOTATION
from kube.resources import CONFIG_MAPS, LEASES, Json
from monitoring.outputs.formats.base import COLLECTOR
from monitoring.settings.operator_config import CONFIG_NAME, OPERATOR_CONFIG, settings_of
from monitoring.settings.options import Options
from promstage.cli.installation.reader import Reader
from status.summary import LEASE, SUMMARY_ANNOTATION

TARGET_STATUS_SETTING = "features.targetStatus.enabled"
_LONGEST_WAIT_SECONDS = 5


@dataclass(frozen=True)
class OperatorState:
    """`operator_config` is None when the caller may not read it, and empty when there is none.

    `is_running` is None when that is unknown. `liveness` explains a value of None or False.
    `summary` is the Lease's annotation.
    """

    operator_config: Json | None
    summary: Json
    is_running: bool | None
    liveness: str = ""

    @property
    def status(self) -> Json:
        """Empty when the status is about an earlier generation. The Lease's summary has no messages."""
        config = self.operator_config
        if not config:
            return dict(self.summary.get("status", {}))
        status: Json = config.get("status", {})
        return status if status.get("observedGeneration") == config["metadata"]["generation"] else {}

    @property
    def settings(self) -> Json | None:
        """None when the settings cannot be read. The Lease's summary has only those that concern a tenant."""
        if self.operator_config is None:
            return self.summary.get("settings")
        return dict(orjson.loads(settings_of(self.operator_config)))

    @property
    def collector(self) -> str:
        return str(self.summary.get("collector", ""))

    @property
    def is_ready(self) -> bool:
        return self.condition("Ready").get("status") == "True"

    @property
    def has_target_status(self) -> bool | None:
        if (settings := self.settings) is not None:
            return bool(settings.get("features", {}).get("targetStatus", {}).get("enabled"))
        return None

    @property
    def why_no_status(self) -> str:
        if self.operator_config is None:
            return "the OperatorConfig could not be seen"
        if not self.operator_config:
            return "there is no OperatorConfig for the stages to report on"
        return "promstage has not reported on the OperatorConfig as it is now"

    def condition(self, type: str) -> Json:
        return next((each for each in self.status.get("conditions", []) if each["type"] == type), {})


async def read_operator(reader: Reader, options: Options) -> OperatorState:
    """The collectors' ConfigMap may be large, and is read only when there is no Lease."""
    namespace, quiet = options.operator_namespace, reader.quiet()
    operator_config = await reader.get(resource_of(OPERATOR_CONFIG), options.public_namespace, CONFIG_NAME)
    lease = await quiet.get(LEASES, namespace, LEASE)
    if lease is None:
        cause = f"you may not get Lease {namespace}/{LEASE}, which the chart allows, so promstage may not be installed"
        return OperatorState(operator_config, {}, None, f"{cause}; if it is elsewhere, pass --operator-namespace")
    if not lease:
        return _without_lease(operator_config, namespace, await quiet.get(CONFIG_MAPS, namespace, COLLECTOR))
    if await _is_held(quiet, lease):
        return OperatorState(operator_config, _summary(lease), True)
    since = lease.get("spec", {}).get("renewTime", "")[:19]
    liveness = f"no operator has held the lease since {since}Z" if since else "no operator holds the lease"
    settings = {name: value for name, value in _summary(lease).items() if name != "status"}
    return OperatorState(operator_config, settings, False, liveness)


def _without_lease(operator_config: Json | None, namespace: str, config_map: Json | None) -> OperatorState:
    """An operator with --no-leader-elect has no Lease, and neither has Google's. Both publish a config."""
    no_lease = f"Lease {namespace}/{LEASE} does not exist"
    is_empty = config_map is not None and not config_map.get("data") and not config_map.get("binaryData")
    if is_empty:
        return OperatorState(operator_config, {}, False, f"no operator runs: {no_lease}, and no config is published")
    is_foreign = config_map and HASH_ANNOTATION not in config_map["metadata"].get("annotations", {})
    cause = "another operator wrote the config" if is_foreign else "as with --no-leader-elect"
    return OperatorState(operator_config, {}, None, f"{no_lease} ({cause})")


async def _is_held(reader: Reader, lease: Json) -> bool:
    """This machine's clock may differ from the operator's. So when the Lease looks old, wait for one renewal."""
    spec = lease.get("spec", {})
    duration = spec.get("leaseDurationSeconds", 0)
    if not spec.get("holderIdentity") or not spec.get("renewTime"):
        return False
    if abs((datetime.now(UTC) - datetime.fromisoformat(spec["renewTime"])).total_seconds()) < duration:
        return True
    await asyncio.sleep(min(duration / 5, _LONGEST_WAIT_SECONDS))
    later = (await reader.get(LEASES, lease["metadata"]["namespace"], LEASE) or {}).get("spec", {})
    return bool(later.get("holderIdentity") and later != spec)


def _summary(lease: Json) -> Json:
    with suppress(KeyError, ValueError, TypeError):
        return dict(orjson.loads(lease["metadata"]["annotations"][SUMMARY_ANNOTATION]))
    return {}
