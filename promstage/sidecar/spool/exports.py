"""Reads the exports from the head of a config: the lines before its jobs. Each setting is one line, with JSON."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from kube.resources import Json
from monitoring.common.durations import milliseconds

Sections = dict[str, list[str]]
"""The lines of each top-level key, with the line of that key first."""

_SETTING = re.compile(r"(- |  )([-\w/]+): (.+)")
_EXPORTER_ID = re.compile(r"(?:prometheus_remote_write|otlp_http)/(\d+)(?:-(.*))?")
_VARIABLE = re.compile(r"\$\$|\$\{env:(\w+)(?::-)?\}")


@dataclass(frozen=True)
class Export:
    """`http` has the headers, credentials, TLS and proxy settings, and `queue` the `queueConfig`.

    Both have the keys that Prometheus has for them.
    """

    index: int
    name: str
    url: str
    http: Json = field(default_factory=dict)
    queue: Json = field(default_factory=dict)
    is_otlp: bool = False

    @property
    def samples_per_request(self) -> int:
        """Fewer requests cost less CPU, but the clouds' stores limit the size of each."""
        is_cloud = "sigv4" in self.http or "azuread" in self.http or ".monitor.azure." in self.url
        return int(self.queue.get("max_samples_per_send", 2000 if is_cloud else 10_000))

    def seconds(self, setting: str, default: str) -> float:
        return milliseconds(self.queue.get(setting, default)) / 1000


def sections_of(lines: Iterable[str]) -> Sections:
    """The comments before the first key are under the empty name."""
    section: list[str] = []
    sections = {"": section}
    for line in lines:
        if line[0].isalpha():
            section = sections[line.partition(":")[0]] = []
        section.append(line)
    return sections


def entries_of(section: list[str]) -> list[Json]:
    """The entries of a section that is a list. A section that is a map gives one entry."""
    entries: list[Json] = []
    for setting in filter(None, map(_SETTING.match, section)):
        if setting[1] == "- " or not entries:
            entries.append({})
        entries[-1][setting[2]] = json.loads(setting[3])
    return entries


def read_exports(sections: Sections) -> list[Export]:
    if "exporters" not in sections:
        entries = enumerate(entries_of(sections.get("remote_write", [])))
        return [
            Export(index, each.get("name", ""), each["url"], each, each.get("queue_config", {}))
            for index, each in entries
        ]
    exporters, extensions = (_expanded(entries_of(sections[name])[0]) for name in ("exporters", "extensions"))
    exports = (_exporter(id, each, extensions) for id, each in exporters.items() if _EXPORTER_ID.fullmatch(id))
    return sorted(exports, key=lambda each: each.index)


def _exporter(id: str, settings: Json, extensions: Json) -> Export:
    index, _, name = id.partition("/")[2].partition("-")
    client, is_otlp = settings.get("http", settings), id.startswith("otlp")
    url = client.get("metrics_endpoint") or client["endpoint"]
    if is_otlp and "endpoint" in client:
        url = f"{url.rstrip('/')}/v1/metrics"
    http = _client_settings(client)
    if authenticator := client.get("auth", {}).get("authenticator"):
        http |= _credentials(authenticator.partition("/")[0], extensions[authenticator])
    retries = settings["retry_on_failure"]
    queue = {"min_backoff": retries["initial_interval"], "max_backoff": retries["max_interval"]}
    if is_otlp:
        queue["max_samples_per_send"] = settings["sending_queue"]["batch"]["max_size"]
    return Export(int(index), name, url, http, queue, is_otlp)


def _client_settings(client: Json) -> Json:
    """The OpenTelemetry Collector takes a proxy from the environment, and Prometheus does not."""
    tls = client.get("tls", {})
    versions = {name: f"TLS1{tls[name][-1]}" for name in ("min_version", "max_version") if name in tls}
    tls_config = {**tls, **versions, "server_name": tls.get("server_name_override")}
    return {**client, "tls_config": tls_config, "proxy_from_environment": True}


def _credentials(extension: str, settings: Json) -> Json:
    if extension == "bearertokenauth":
        return {"authorization": {"type": settings["scheme"], "credentials_file": settings["filename"]}}
    if extension == "basicauth":
        return {"basic_auth": settings["client_auth"]}
    if extension == "sigv4auth":
        return {"sigv4": {"region": settings["region"], "role_arn": settings.get("assume_role", {}).get("arn")}}
    params = {name: value for name, [value] in settings.get("endpoint_params", {}).items()}
    return {"oauth2": _client_settings(settings) | {"endpoint_params": params}}


def _expanded(value: Any) -> Any:
    """A value as the OpenTelemetry Collector reads it."""
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: os.environ.get(match[1], "") if match[1] else "$", value)
    if isinstance(value, dict):
        return {key: _expanded(child) for key, child in value.items()}
    return [_expanded(child) for child in value] if isinstance(value, list) else value
