"""What every tenant may know of the operator. It is an annotation of the Lease, which is renewed anyway.

Tenants may not read the OperatorConfig, since its exports can hold credentials. Messages can quote it, so the summary
has no messages.
"""

import orjson

from kube.resources import Json
from monitoring.common.text import non_empty
from monitoring.settings.options import Options
from status.record import Record

LEASE = "promstage"
SUMMARY_ANNOTATION = "promstage/status"
# The API server refuses a Lease with too many bytes of annotations, and the operator would then stop leading.
_MAX_BYTES = 32 * 2**10


def summary(options: Options, main: Record | None, stored_status: Json) -> str:
    """JSON with `settings` and `status` in the shape that they have in the OperatorConfig."""
    flags = {"collector": options.collector, "prometheusVersion": options.prometheus_version}
    if main is None:
        return orjson.dumps(flags).decode()
    conditions = {"Ready": {"type": "Ready", "status": str(main.published is not None)}}
    for each in stored_status.get("conditions", []):
        conditions.setdefault(each["type"], {name: each.get(name, "") for name in ("type", "status", "reason")})
    status = {"stage": main.report.stage, "stageStatus": main.report.stage_status, "conditions": [*conditions.values()]}
    settings = _public_settings(orjson.loads(main.config.settings) if main.config else {})
    whole = orjson.dumps({**flags, "status": status, "settings": settings})
    return (whole if len(whole) <= _MAX_BYTES else orjson.dumps({**flags, "status": status})).decode()


def _public_settings(settings: Json) -> Json:
    """The settings that decide what becomes of a tenant's monitor."""
    return non_empty(
        collection=non_empty(limits=settings.get("collection", {}).get("limits")),
        features=non_empty(targetStatus=settings.get("features", {}).get("targetStatus")),
        sources=settings.get("sources"),
    )
