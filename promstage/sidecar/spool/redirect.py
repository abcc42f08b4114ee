"""Rewrites the head of a config, so that the collector sends each sample once, to the spool.

All exports have the same filter, so one queue in the collector serves them all.
"""

import json
import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kube.resources import Json
from promstage.sidecar.files import replace_text
from promstage.sidecar.spool.exports import Export, Sections, entries_of

REMOTE_WRITE_PATH, OTLP_PATH = "/api/v1/write", "/v1/metrics"
# A collector that is killed loses the samples that it has gathered for its next request.
_BATCH_DEADLINE = "3s"
_LARGEST_BATCH = 10_000
_RETRIES = {"initial_interval": "30ms", "max_interval": "1s", "max_elapsed_time": "0s"}


@dataclass(frozen=True)
class Inlet:
    """Where the collector writes. It needs a token, because a monitor can make the collector call loopback."""

    address: tuple[str, int]
    token_file: Path

    @property
    def url(self) -> str:
        host, port = self.address
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host or '127.0.0.1'}:{port}"

    @cached_property
    def authorization(self) -> str:
        """The init container makes the token, and it lasts as long as the pod."""
        if not self.token_file.exists():
            replace_text(self.token_file, secrets.token_hex(16))
        return f"Bearer {self.token_file.read_text()}"


def redirected(sections: Sections, exports: list[Export], inlet: Inlet) -> Sections:
    if not exports:
        return sections
    if "exporters" in sections:
        return sections | _of_otel(sections, inlet)
    return sections | {"remote_write": _remote_write(sections["remote_write"], exports, inlet)}


def _remote_write(section: list[str], exports: list[Export], inlet: Inlet) -> list[str]:
    """Prometheus drops the scrapes that run while these settings change, so an export's address must not shape them."""
    deadline = min(each.seconds("batch_send_deadline", _BATCH_DEADLINE) for each in exports)
    batch = min(_LARGEST_BATCH, *(each.samples_per_request for each in exports))
    queue = {"max_shards": 1, "max_samples_per_send": batch, "batch_send_deadline": f"{round(deadline * 1000)}ms"}
    settings: Json = {
        "name": "spool",
        "authorization": {"credentials": inlet.authorization.removeprefix("Bearer ")},
        "queue_config": queue | {"max_backoff": "1s"},
    }
    if exports[0].http.get("send_native_histograms"):
        settings["send_native_histograms"] = True
    rules = [line for line in section if line.startswith("  - ")]
    own_rules = rules and ["  write_relabel_configs:\n", *rules[: len(rules) // len(exports)]]
    return [section[0], f'- url: "{inlet.url}{REMOTE_WRITE_PATH}"\n', *_lines(settings), *own_rules]


def _of_otel(sections: Sections, inlet: Inlet) -> Sections:
    [exporters], [extensions], [service] = (entries_of(sections[key]) for key in ("exporters", "extensions", "service"))
    own = {}
    for pipeline in service["pipelines"].values():
        name = pipeline["exporters"][0].partition("/")[0] + "/spool"
        own[name] = _exporter([exporters[each] for each in pipeline["exporters"]], inlet)
        pipeline["exporters"] = [name]
    health = {"health_check": extensions["health_check"]}
    changed = {"exporters": own, "extensions": health, "service": service | {"extensions": list(health)}}
    return {name: [f"{name}:\n", *_lines(settings)] for name, settings in changed.items()}


def _exporter(exporters: list[Json], inlet: Inlet) -> Json:
    """One exporter in place of all those of one protocol."""
    first, client = exporters[0], {"headers": {"Authorization": inlet.authorization}, "timeout": "30s"}
    if "http" in first:
        return first | {"http": {"endpoint": inlet.url + REMOTE_WRITE_PATH, **client}, "retry_on_failure": _RETRIES}
    queue = min((each["sending_queue"] for each in exporters), key=lambda each: each["batch"]["max_size"])
    return {"metrics_endpoint": inlet.url + OTLP_PATH, **client, "sending_queue": queue, "retry_on_failure": _RETRIES}


def _lines(settings: Json) -> list[str]:
    return [f"  {name}: {json.dumps(value, separators=(',', ':'))}\n" for name, value in settings.items()]
