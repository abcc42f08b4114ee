"""Reads the exports back from the config that the sidecar wrote. Each setting is one line there, with a JSON value."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from kube.mutual_tls import Identity
from monitoring.common.durations import milliseconds

Json = dict[str, Any]

# Reading stops at these lines, so that no text of a tenant is parsed.
_JOBS_BEGIN = ("scrape_configs:\n", "receivers:\n")
_SETTING = re.compile(r"(- |  )([-\w/]+): (.+)")
_EXPORTER_ID = re.compile(r"(?:prometheus_remote_write|otlp_http)/(\d+)(?:-(.*))?")
_VARIABLE = re.compile(r"\$\$|\$\{env:(\w+)(?::-)?\}")


@dataclass(frozen=True)
class Export:
    """`http` has the headers, credentials, TLS and proxy settings, under the keys that Prometheus has for them."""

    index: int
    name: str
    url: str
    http: Json = field(default_factory=dict)
    is_otlp: bool = False
    exporter_id: str = ""
    batch_seconds: float = 5

    @property
    def is_built_in_store(self) -> bool:
        return bool(self.http.get("tls_config", {}).get("server_name") == Identity.STORE)


@dataclass(frozen=True)
class ExportConfig:
    """`metrics_url` is set for the OpenTelemetry Collector, which serves its own metrics on a separate port."""

    exports: list[Export]
    metrics_url: str = ""


def read_exports(config: Path) -> ExportConfig:
    with config.open(encoding="utf-8") as file:
        sections = _sections(takewhile(lambda line: line not in _JOBS_BEGIN, file))
    if "exporters" not in sections:
        return ExportConfig([_remote_write(*each) for each in enumerate(_entries(sections.get("remote_write", [])))])
    names = ("exporters", "extensions", "service")
    exporters, extensions, service = (_expanded(_entries(sections[name])[0]) for name in names)
    exports = [_exporter(id, each, extensions) for id, each in exporters.items() if _EXPORTER_ID.fullmatch(id)]
    return ExportConfig(exports, _metrics_url(service))


def _sections(lines: Iterable[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    section: list[str] = []
    for line in lines:
        if line[0].isalpha():
            section = sections[line.partition(":")[0]] = []
        else:
            section.append(line)
    return sections


def _entries(section: list[str]) -> list[Json]:
    """The entries of a section that is a list. A section that is a map gives one entry."""
    entries: list[Json] = []
    for setting in filter(None, map(_SETTING.match, section)):
        if setting[1] == "- " or not entries:
            entries.append({})
        entries[-1][setting[2]] = json.loads(setting[3])
    return entries


def _remote_write(index: int, entry: Json) -> Export:
    deadline = entry.get("queue_config", {}).get("batch_send_deadline")
    return Export(index, entry.get("name", ""), entry["url"], entry, batch_seconds=_batch_seconds(deadline))


def _batch_seconds(duration: str | None) -> float:
    return max(Export.batch_seconds, milliseconds(duration or "0") / 1000)


def _exporter(id: str, settings: Json, extensions: Json) -> Export:
    index, _, name = id.partition("/")[2].partition("-")
    client, is_otlp = settings.get("http", settings), id.startswith("otlp")
    url = client.get("metrics_endpoint") or client["endpoint"]
    if is_otlp and "endpoint" in client:
        url = f"{url.rstrip('/')}/v1/metrics"
    tls = client.get("tls", {})
    http = {**client, "tls_config": {**tls, "server_name": tls.get("server_name_override")}}
    if authenticator := client.get("auth", {}).get("authenticator"):
        http |= _credentials(authenticator.partition("/")[0], extensions[authenticator])
    deadline = settings.get("sending_queue", {}).get("batch", {}).get("flush_timeout")
    return Export(int(index), name, url, http, is_otlp, id, _batch_seconds(deadline))


def _credentials(extension: str, settings: Json) -> Json:
    if extension == "bearertokenauth":
        return {"authorization": {"type": settings["scheme"], "credentials_file": settings["filename"]}}
    if extension == "basicauth":
        return {"basic_auth": settings["client_auth"]}
    return {"sigv4" if extension == "sigv4auth" else "oauth2": settings}


def _metrics_url(service: Json) -> str:
    readers = service.get("telemetry", {}).get("metrics", {}).get("readers")
    port = readers[0]["pull"]["exporter"]["prometheus"]["port"] if readers else 8888
    return f"http://127.0.0.1:{port}"


def _expanded(value: Any) -> Any:
    """A value as the OpenTelemetry Collector reads it."""
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: os.environ.get(match[1], "") if match[1] else "$", value)
    if isinstance(value, dict):
        return {key: _expanded(child) for key, child in value.items()}
    return value
