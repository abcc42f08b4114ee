"""Reads what `status` shows."""

from functools import partial

from cluster.observed import resource_of
from kube.client import METADATA_LIST
from kube.errors import ApiError
from kube.resources import Json
from monitoring.kinds.base import Kind
from monitoring.settings.operator_config import CONFIG_NAME
from monitoring.settings.options import Options
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.live_monitors import live_monitors
from promstage.cli.installation.monitors import current_condition, key_of_object, listed_kinds
from promstage.cli.installation.operator_state import OperatorState, read_operator
from promstage.cli.installation.reader import Reader
from promstage.cli.status.overview import Overview
from promstage.cli.terminal.errors import CommandError


async def read_overview(reader: Reader, options: Options, namespace: str | None) -> Overview:
    """`namespace` narrows the rejected objects to one tenant's."""
    operator = await read_operator(reader, options)
    installation = Installation(options, operator, {})
    kinds = [kind for kind in listed_kinds() if kind.namespaced or not namespace]
    in_use = [kind for kind in installation.kinds_in_use() if kind in kinds]
    rejected = [] if _rejects_nothing(operator) else await _rejected(reader, installation, in_use, namespace)
    hints = [_hint(kind) for kind in kinds if kind not in in_use and await _has_objects(reader, kind, namespace or "")]
    name = f"{options.public_namespace}/{CONFIG_NAME}"
    return Overview(name, operator, options.operator_namespace, rejected, hints, reader.unseen)


def _rejects_nothing(operator: OperatorState) -> bool:
    """If the status counts no rejection, the monitors need not be listed, which takes seconds on a large cluster."""
    status = operator.status
    counts = [each.get("monitors", {}) for each in (status, *status.get("outputs", []))]
    return operator.is_ready and "monitors" in status and not any(each.get("rejected") for each in counts)


async def _rejected(reader: Reader, installation: Installation, kinds: list[Kind], namespace: str | None) -> list[Json]:
    operator, rejected, is_any_listed = installation.operator, [], False
    for kind in (each for each in kinds if each.verdict == "condition"):
        resource, keep = resource_of(kind), partial(_rejection, kind)
        own = reader.quiet() if kind.may_be_absent else reader
        found = await (
            own.each(resource, namespace, keep) if namespace else own.widest(resource, reader.client.namespace, keep)
        )
        rejected += [each for each in found or [] if each]
        is_any_listed |= found is not None
    if not is_any_listed and operator.operator_config is None and operator.is_running is None:
        raise CommandError(f"you may read neither the status nor any monitor: {operator.liveness}")
    if not operator.operator_config:
        others = [kind for kind in kinds if kind.verdict == "event"]
        return rejected + await _rendered_rejections(reader, installation, others, namespace or reader.client.namespace)
    for each in operator.status.get("rejectedObjects", []):
        is_in_scope = not namespace or each["object"].split("/")[1:-1] == [namespace]
        if is_in_scope and all(other["monitor"] != each["object"] for other in rejected):
            rejected.append(
                {"monitor": each["object"], "reason": each.get("reason", ""), "message": each.get("message", "")}
            )
    return rejected


async def _rendered_rejections(
    reader: Reader, installation: Installation, kinds: list[Kind], namespace: str
) -> list[Json]:
    """Render the objects that have no status of ours, for a user who cannot read the OperatorConfig's list."""
    objects = [obj for kind in kinds for obj in await reader.quiet().objects(kind, namespace) or []]
    services = await reader.quiet().services(namespace) if objects else None
    monitors = await live_monitors(reader, installation, objects, services or [])
    return [
        {"monitor": each.key, "reason": "Rejected", "message": each.rejection} for each in monitors if each.rejection
    ]


def _rejection(kind: Kind, obj: Json) -> Json | None:
    condition = current_condition(obj)
    if not condition or condition["status"] != "False":
        return None
    key = key_of_object({**obj, "kind": kind.name})
    return {"monitor": key, "reason": condition.get("reason", ""), "message": condition.get("message", "")}


async def _has_objects(reader: Reader, kind: Kind, namespace: str) -> bool:
    try:
        page = await reader.client.request("GET", f"{resource_of(kind).path(namespace)}?limit=1", accept=METADATA_LIST)
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return False
    return bool(page["items"])


def _hint(kind: Kind) -> str:
    return f"there are {kind.name} objects; to read them, set sources.{kind.source}.enabled in the OperatorConfig"
