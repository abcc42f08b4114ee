"""`features.targetAllocator`: the allocator's own settings, and the receiver's settings for reaching it."""

import re

from monitoring.common.labels import LABEL_VALUE, is_label_key
from monitoring.common.models import Json
from monitoring.common.problems import Invalid
from monitoring.common.values import check_url
from monitoring.outputs.formats.base import COLLECTOR
from monitoring.outputs.formats.otel.escaping import check_expandable, escaped
from monitoring.settings.models import TargetAllocator

_AT = ("features", "targetAllocator")


def client_settings(allocator: TargetAllocator) -> Json:
    at = (*_AT, "endpoint")
    if not allocator.endpoint:
        raise Invalid(at, "is required; give the allocator's URL, such as http://targetallocator.gmp-system.svc")
    check_expandable(check_url(allocator.endpoint, at), at)
    if re.search("[?#]", allocator.endpoint):
        raise Invalid(at, "the collectors add a path to this URL; remove its query (?...) and fragment (#...)")
    return {"endpoint": escaped(allocator.endpoint.rstrip("/")), "interval": "30s", "collector_id": "${env:POD_NAME}"}


def allocator_settings(allocator: TargetAllocator, namespace: str) -> Json:
    """`per-node` skips targets on a node with no collector, so it is used only with the DaemonSet's pods."""
    labels = dict(sorted(allocator.collector_selector.items()))
    for key, value in labels.items():
        if not (is_label_key(key) and LABEL_VALUE.fullmatch(value)):
            raise Invalid((*_AT, "collectorSelector", key), "no pod can have this label; check the spelling")
    return {
        "collector_namespace": namespace,
        "collector_selector": {"matchLabels": labels or {"app.kubernetes.io/name": COLLECTOR}},
        "allocation_strategy": "consistent-hashing" if labels else "per-node",
    }
