"""An export's `queueConfig`, as far as the Collector's exporters have such settings."""

from pydantic.alias_generators import to_camel

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.problems import Problem
from monitoring.settings.export_queues import DEFAULTS
from monitoring.settings.exports import Destination

_BACKOFF = ("min_backoff", "max_backoff")
_SUPPORTED = {"remote-write": _BACKOFF, "otlp": (*_BACKOFF, "max_samples_per_send", "batch_send_deadline")}


def retry_settings(to: Destination) -> Json:
    """By default the Collector drops a request after five minutes. As in Prometheus, the retries never end here."""
    shortest, longest = (_go_duration((DEFAULTS | to.queue)[name]) for name in _BACKOFF)
    return {"initial_interval": shortest, "max_interval": longest, "max_elapsed_time": "0s"}


def otlp_queue(to: Destination) -> Json:
    size, wait = to.queue.get("max_samples_per_send", 2000), _go_duration(to.queue.get("batch_send_deadline", "1s"))
    batch = {"sizer": "items", "min_size": size, "max_size": size, "flush_timeout": wait}
    # One consumer keeps the samples in order after an outage. Many stores refuse a sample that is out of order.
    return {"num_consumers": 1, "sizer": "items", "queue_size": 2_000_000, "batch": batch}


def queue_warnings(destinations: list[Destination]) -> list[Problem]:
    cause = "has no effect with the OpenTelemetry Collector and this protocol; remove it"
    return [
        Problem(("exports", to.index, "queueConfig", _field(name)), cause)
        for to in destinations
        for name, value in to.queue.items()
        if name not in _SUPPORTED[to.protocol] and value is not True
    ]


def _field(name: str) -> str:
    return "retryOnRateLimit" if name == "retry_on_http_429" else to_camel(name)


def _go_duration(duration: str) -> str:
    """Go has no unit for days or weeks."""
    return f"{milliseconds(duration)}ms"
