"""The status of a monitor, and of an object that holds rules."""

from typing import Annotated

from monitoring.common.models import Admitted, Int64, Model, Timestamp, optional, required

ACCEPTED = "ConfigurationCreateSuccess"
"""The type of the condition that says whether a monitor is in the config."""
COLLECTED = "CollectionSuccess"
"""The type of the condition that a monitor has only while it is paused, or a store does not take its samples."""
EVALUATED = "EvaluationSuccess"
"""The type of the condition that says whether an object's rules ran without an error."""

Int32 = Annotated[int, Admitted({"format": "int32"})]


class Condition(Model):
    type: str = required("What the condition is about.")
    status: str = required("`True`, `False` or `Unknown`.")
    reason: str = optional("The cause in one word, for programs.")
    message: str = optional("The cause and the fix, for people.")
    last_transition_time: Timestamp = optional("When `status` last changed.")


class MonitorCondition(Condition):
    last_update_time: Timestamp = optional("When the condition was last written.")


class SampleTarget(Model):
    health: str = optional("`up`, `down` or `unknown`.")
    labels: dict[str, str] = optional("The target's labels.")
    last_error: str = optional("Why its last scrape failed.")
    last_scrape_duration_seconds: str = optional("How long a recent scrape took.")


class SampleGroup(Model):
    count: Int32 = optional("How many targets are in this state.")
    sample_targets: list[SampleTarget] = optional("Up to five of them.")


class EndpointStatus(Model):
    name: str = required("The endpoint's job.")
    active_targets: Int64 = optional("How many targets the collectors have for it.")
    unhealthy_targets: Int64 = optional("How many of them are not up.")
    collectors_fraction: str = optional("The share of collectors that answered, from 0 to 1.")
    sample_groups: list[SampleGroup] = optional("The targets, grouped by error.")
    message: str = optional("Present when the endpoint has no target, or is past a limit.")
    last_update_time: Timestamp = optional("When this last changed.")


class TargetTotals(Model):
    active: Int64 = optional("Targets of all endpoints.")
    unhealthy: Int64 = optional("How many of them are not up.")


class MonitorStatus(Model):
    observed_generation: Int64 = optional("The generation that the conditions are about.")
    conditions: list[MonitorCondition] = optional(
        "First `ConfigurationCreateSuccess`: is it in the config? While paused or refused, also `CollectionSuccess`."
    )
    endpoint_statuses: list[EndpointStatus] = optional("Target health, with `features.targetStatus.enabled`.")
    targets: TargetTotals = optional("The sums of `endpointStatuses`.")


class RulesStatus(Model):
    observed_generation: Int64 = optional("The generation that the conditions are about.")
    conditions: list[MonitorCondition] = optional(
        "First `ConfigurationCreateSuccess`: is it published? With the chart's evaluator, also `EvaluationSuccess`."
    )
