"""Reads the routes that an object's alerts meet, and the alerts that an object's routes meet."""

from base64 import b64decode
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from kube.resources import SECRETS, WORKLOADS, Json
from monitoring.common.problems import Invalid
from monitoring.credentials.references import ALERTMANAGER
from monitoring.manifests.bundle import Bundle
from monitoring.manifests.secrets import secrets_among
from monitoring.node.budgets import is_tenant
from monitoring.outputs.alertmanager.keys import CONFIG_KEY, DISCARD_ALL
from monitoring.outputs.alertmanager.output import AlertmanagerOutput
from monitoring.outputs.alertmanager.source import read_config
from monitoring.outputs.rules.context import RULES
from monitoring.settings.operator_config import settings_of
from monitoring.settings.options import Options
from promstage.cli.explain.observations import Observations
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.live_monitors import live_monitors
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.reader import Reader
from status.components.alertmanager import Alertmanager
from status.components.deliveries import DELIVERY_FAILED, DELIVERY_RECOVERED


def admin_config_among(bundle: Bundle, options: Options) -> bytes | None:
    ref = AlertmanagerOutput(options, settings_of(bundle.settings)).source
    with suppress(Invalid):
        return read_config(ref, secrets_among(bundle, [ref.source]))
    return None


async def with_routes(
    reader: Reader, installation: Installation, rules: MonitorState, seen: Observations
) -> Observations:
    """Only an administrator may read the Secret with the config that Alertmanager runs."""
    secret = await reader.quiet().get(SECRETS, installation.options.operator_namespace, ALERTMANAGER)
    config = b64decode(secret["data"].get(CONFIG_KEY, "")) if secret and secret.get("data") else None
    routes = await _neighbours(reader, installation, rules.namespace, ALERTMANAGER)
    failures = await _failed_deliveries(reader.quiet(), [each for each in routes if each.namespace == rules.namespace])
    admin_config = b"" if config == DISCARD_ALL else config
    return replace(seen, monitors=routes, admin_config=admin_config, failed_deliveries=failures)


async def observe_routes(reader: Reader, installation: Installation, routes: MonitorState) -> Observations:
    workload, namespace = Alertmanager.workload, installation.options.operator_namespace
    return Observations(
        installation,
        None,
        await _neighbours(reader, installation, routes.namespace, RULES),
        alertmanager=await reader.quiet().get(WORKLOADS[workload.kind], namespace, workload.name),
        failed_deliveries=await _failed_deliveries(reader, [routes]),
    )


async def _failed_deliveries(reader: Reader, routes: list[MonitorState]) -> dict[str, str]:
    events = {
        each.key: await reader.lasting_failure(each.obj, DELIVERY_FAILED, DELIVERY_RECOVERED)
        for each in routes
        if each.obj
    }
    return {key: f"{event.get('message')} (at {event.get('lastTimestamp')})" for key, event in events.items() if event}


async def _neighbours(reader: Reader, installation: Installation, namespace: str, output: str) -> list[MonitorState]:
    quiet = reader.quiet()
    return await live_monitors(quiet, installation, await neighbour_objects(quiet, installation, namespace, [output]))


async def neighbour_objects(
    quiet: Reader, installation: Installation, namespace: str, outputs: list[str]
) -> list[Json]:
    """The outputs' objects that can have to do with `namespace`, as far as the user may list them."""
    objects = list[Json]()
    for kind in (each for each in installation.kinds_in_use() if any(map(each.renderer, outputs))):
        found = await quiet.objects(kind, "")
        objects += (await quiet.objects(kind, namespace) or []) if found is None else found
    trusted: Collection[str] = (installation.operator.settings or {}).get("sources", {}).get("trustedNamespaces", ())
    if is_tenant(namespace, trusted):
        objects = [each for each in objects if each["metadata"].get("namespace", "") in ("", namespace, *trusted)]
    return objects
