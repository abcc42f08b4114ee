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
    return replace(seen, monitors=routes, admin_config=b"" if config == DISCARD_ALL else config)


async def observe_routes(reader: Reader, installation: Installation, routes: MonitorState) -> Observations:
    workload, namespace = Alertmanager.workload, installation.options.operator_namespace
    event = await reader.lasting_failure(routes.obj, DELIVERY_FAILED, DELIVERY_RECOVERED)
    return Observations(
        installation,
        None,
        await _neighbours(reader, installation, routes.namespace, RULES),
        alertmanager=await reader.quiet().get(WORKLOADS[workload.kind], namespace, workload.name),
        failed_delivery=f"{event.get('message')} (at {event.get('lastTimestamp')})" if event else "",
    )


async def _neighbours(reader: Reader, installation: Installation, namespace: str, output: str) -> list[MonitorState]:
    """The output's objects that can have to do with `namespace`, as far as the user may list them."""
    quiet, objects = reader.quiet(), list[Json]()
    for kind in (each for each in installation.kinds_in_use() if each.renderer(output)):
        found = await quiet.objects(kind, "")
        objects += (await quiet.objects(kind, namespace) or []) if found is None else found
    trusted: Collection[str] = (installation.operator.settings or {}).get("sources", {}).get("trustedNamespaces", ())
    if is_tenant(namespace, trusted):
        objects = [each for each in objects if each["metadata"].get("namespace", "") in ("", namespace, *trusted)]
    return await live_monitors(quiet, installation, objects)
