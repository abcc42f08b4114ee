"""An export's `queueConfig`, checked and spelled as Prometheus's `queue_config`."""

from pydantic.alias_generators import to_camel

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path
from monitoring.settings.export_models import QueueConfig

DEFAULTS: Json = {"min_shards": 1, "max_shards": 50, "min_backoff": "30ms", "max_backoff": "5s"}
# A collector allocates its queues up front, so a typing error here could exhaust the memory of every node.
_LARGEST = {"capacity": 1_000_000, "max_samples_per_send": 1_000_000, "min_shards": 1000, "max_shards": 1000}


def queue_settings(config: QueueConfig, at: Path) -> Json:
    """Return only the fields that are set."""
    settings = config.model_dump(exclude_none=True)
    for name, value in settings.items():
        field = (*at, to_camel(name))
        if name in _LARGEST and not 1 <= value <= _LARGEST[name]:
            raise Invalid(field, f"{value} is out of range; use 1 to {_LARGEST[name]}")
        if isinstance(value, str) and not milliseconds(value, field) and name != "sample_age_limit":
            raise Invalid(field, "must be longer than 0; leave it out to use the default")
    _check_order(DEFAULTS | settings, at)
    if "retry_on_rate_limit" in settings:
        settings["retry_on_http_429"] = settings.pop("retry_on_rate_limit")
    return settings


def _check_order(settings: Json, at: Path) -> None:
    fewest, most = settings["min_shards"], settings["max_shards"]
    if fewest > most:
        raise Invalid((*at, "minShards"), f"{fewest} is above maxShards {most}; lower it, or raise maxShards")
    shortest, longest = settings["min_backoff"], settings["max_backoff"]
    if milliseconds(shortest, at) > milliseconds(longest, at):
        raise Invalid((*at, "maxBackoff"), f"{longest} is shorter than minBackoff {shortest}; raise it")
