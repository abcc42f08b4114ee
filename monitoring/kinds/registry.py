"""Every kind that the operator reads besides the OperatorConfig, by its name."""

from monitoring.common.resource_type import ResourceType
from monitoring.kinds.base import Kind
from monitoring.kinds.coreos.kinds import COREOS_MONITORS
from monitoring.kinds.google.kinds import GOOGLE_MONITORS
from monitoring.kinds.routes.kinds import ALERTMANAGER_CONFIG
from monitoring.kinds.rules.kinds import RULE_KINDS
from monitoring.settings.operator_config import OPERATOR_CONFIG

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (*GOOGLE_MONITORS, *COREOS_MONITORS, *RULE_KINDS, ALERTMANAGER_CONFIG)
}


def resource_types() -> dict[str, ResourceType]:
    return {**KINDS, OPERATOR_CONFIG.name: OPERATOR_CONFIG}
