"""The specs of Google's rule kinds, and of PrometheusRule."""

import re
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict

from monitoring.common.models import Admitted, Duration, Model, cel, defaulted, optional, required

METRIC_NAME = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:]*")
NOT_A_METRIC_NAME = "is not a metric name; use letters, digits, _ and :, and no digit first"
ONE_OF_TWO = "set either record or alert"
ALERTS_ONLY = "only an alert can have this; remove it"

MetricName = Annotated[
    str, Admitted({"pattern": f"^{METRIC_NAME.pattern}$"}, METRIC_NAME.fullmatch, f"{{}} {NOT_A_METRIC_NAME}")
]


class Rule(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            ("has(self.record) != has(self.alert)", ONE_OF_TWO),
            ("!has(self.annotations) || has(self.alert)", f"annotations: {ALERTS_ONLY}"),
        )
    )

    record: MetricName = optional("The name of the series that the results are written to.", "")
    alert: str = optional("The name of the alert, which fires for each result.", "")
    expr: str = required("The PromQL expression.")
    hold_for: Duration = optional("How long a result must last before the alert fires.", "", alias="for")
    labels: dict[str, str] = optional("Labels set on each result. An alert's values are templates.", dict)
    annotations: dict[str, str] = optional("Text sent with the alert. The values are templates.", dict)


class Group(Model):
    name: str = required("The group's name, unique in this object.")
    interval: Duration = defaulted("How often its rules are evaluated.", "1m")
    rules: Annotated[list[Rule], Admitted({"minItems": 1}, len, "is empty; add a rule")] = required(
        "Its rules, which are evaluated in order."
    )


class RulesSpec(Model):
    groups: list[Group] = required("The groups of rules.")


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


class PrometheusRule(Rule):
    """Its CRD allows a whole number as the expression."""

    expr: Annotated[str, BeforeValidator(_as_text)] = required("The PromQL expression.")
    keep_firing_for: str = optional("How long the alert fires after its last result.", "", alias="keep_firing_for")


class PrometheusGroup(Model):
    name: str = required("The group's name, unique in this object.")
    interval: str = optional("How often its rules are evaluated.", "")
    rules: list[PrometheusRule] = optional("Its rules, which are evaluated in order.", list)
    labels: dict[str, str] = optional("Labels set on the results of all its rules.", dict)
    limit: int = optional("A rule with more results than this fails.", 0)
    query_offset: str = optional("How far in the past its rules are evaluated.", "", alias="query_offset")
    partial_response_strategy: str = optional("Has no effect.", "", alias="partial_response_strategy")


class PrometheusRuleSpec(Model):
    groups: list[PrometheusGroup] = optional("The groups of rules.", list)
