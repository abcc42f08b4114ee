"""The OperatorConfig's exports: checked, and their Services resolved to DNS names and ports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import inline
from monitoring.common.values import DNS_LABEL, NODE_NAME, check_keys, check_url
from monitoring.credentials.references import ObjectName
from monitoring.scrape.http import HttpSettings
from monitoring.settings.cloud_auth import cloud_auth
from monitoring.settings.export_models import Export, ServiceRef
from monitoring.settings.export_queues import queue_settings

SERVICE_MISSING = "ServiceNotFound"
Services = Mapping[ObjectName, Json | None]
"""The spec of each Service: None where it does not exist, and no entry where there is no cluster to ask."""

_PASSWORD = re.compile(r'(://[^:/@"]*):[^/@"]*@')
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-zA-Z]+")
_RESERVED_HEADER = re.compile(
    r"host|user-agent|connection|keep-alive|(proxy-)?authorization|(proxy|www)-authenticate|accept-encoding"
    r"|content-(encoding|length|type)|x-prometheus-remote-(write|read)-version"
    r"|x-amz-(date|security-token|content-sha256)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Destination:
    """An export, checked and resolved. `http` has its auth, TLS and proxy settings in Prometheus's format."""

    index: int
    name: str
    url: str
    protocol: str
    headers: dict[str, str]
    http: Json
    queue: Json


def destination(export: Export, index: int, http: HttpSettings) -> Destination:
    """Check an export. If it names a Service, its URL stays empty until `resolve`."""
    at = ("exports", index)
    if bool(export.url) == bool(export.service_ref):
        raise Invalid(at, "set either url or serviceRef")
    if export.service_ref and not all(map(DNS_LABEL.fullmatch, service_name(export.service_ref, http.namespace))):
        raise Invalid((*at, "serviceRef"), "no Service can have this name and namespace; check the spelling")
    if NODE_NAME in export.name:
        raise Invalid((*at, "name"), f"must be the same on every node; remove {NODE_NAME}")
    _check_headers(export.headers, (*at, "headers"))
    url = export.url and check_url(export.url, (*at, "url"))
    client = http.of(export, at) | cloud_auth(export, http, at)
    queue = queue_settings(export.queue_config, (*at, "queueConfig"))
    return Destination(index, export.name, url, export.protocol, export.headers, client, queue)


def service_name(ref: ServiceRef, own_namespace: str) -> ObjectName:
    return ObjectName(ref.namespace or own_namespace, ref.name)


def resolve(to: Destination, ref: ServiceRef, name: ObjectName, services: Services) -> Destination:
    """The URL has no cluster IP, so it stays the same when the Service is created again.

    That matters because a collector drops its backlog when a URL changes.
    """
    at = ("exports", to.index, "serviceRef")
    if name not in services and isinstance(ref.port, int):
        spec, port = {}, ref.port
    elif (found := services.get(name)) is None:
        raise Invalid(at, f"Service {name} does not exist; create it, or correct the reference", SERVICE_MISSING)
    else:
        spec, port = found, _port(found, ref.port, name, (*at, "port"))
    host = spec.get("externalName") or f"{name.name}.{name.namespace}.svc"
    return replace(to, url=check_url(f"{ref.scheme or 'http'}://{host}:{port}/{ref.path.removeprefix('/')}", at))


def refuse_duplicates(destinations: list[Destination]) -> None:
    """Prometheus loads no config with two remote writes that are equal, or that have the same name."""
    seen: dict[str, int] = {}
    for to in destinations:
        earlier = seen.setdefault(f"named {to.name}" if to.name else _comparison_key(to), to.index)
        if earlier != to.index and to.name:
            raise Invalid(("exports", to.index, "name"), f"exports[{earlier}] has this name; choose another")
        if earlier != to.index:
            raise Invalid(("exports", to.index), f"repeats exports[{earlier}]; remove one of them, or give each a name")


def _comparison_key(to: Destination) -> str:
    """Prometheus compares URLs without their passwords, and after it has normalized their spelling."""
    text = inline([to.protocol, to.url, sorted(to.headers.items()), to.http])
    return unquote(_PASSWORD.sub(r"\1@", text).replace("#", "")).lower()


def shown_url(url: str) -> str:
    """`url` without the parts in which people put secrets."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _port(spec: Json, wanted: int | str, name: ObjectName, at: Path) -> int:
    ports = spec.get("ports", [])
    if spec.get("externalName") and isinstance(wanted, int):
        return wanted
    port = next((port for port in ports if wanted in (port.get("name"), port.get("port"))), None)
    if port is None:
        has = ", ".join(f"{port.get('name', '')} {port.get('port')}".strip() for port in ports) or "none"
        raise Invalid(at, f"Service {name} has no port {quote(wanted)} (it has: {has})", SERVICE_MISSING)
    # A headless Service's name resolves to its pods, so the port must be the pods' port.
    is_headless, target = spec.get("clusterIP") == "None", port.get("targetPort")
    return target if is_headless and isinstance(target, int) else int(port["port"])


def _check_headers(headers: dict[str, str], at: Path) -> None:
    check_keys(headers, at)
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
            raise Invalid((*at, name), "is not an HTTP header; remove spaces from the name, and line breaks")
        if _RESERVED_HEADER.fullmatch(name):
            raise Invalid((*at, name), "the collector sets this header itself; for credentials use authorization")
