"""A ScrapeConfig's discovery through HTTP, DNS and Kubernetes, checked as Prometheus checks it."""

import re

from pydantic import Field

from monitoring.common.durations import milliseconds
from monitoring.common.labels import LabelSelector
from monitoring.common.models import Json, Model
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import DNS_LABEL, check_url
from monitoring.kinds.coreos.job import JobMaker
from monitoring.kinds.coreos.models import AttachMetadata, HttpClient, Proxy
from monitoring.kinds.coreos.spec import choice
from monitoring.kinds.coreos.tenancy import require_trust

_ROLES = ("Pod", "Endpoints", "EndpointSlice", "Service", "Ingress", "Node")
_SELECTOR_ROLES = {"endpoints": ("pod", "service"), "endpointslice": ("pod", "service")}
_FIELD_TERM = re.compile(r"[-\w.]+(?:==?|!=)[-\w.:/]*", re.ASCII)
_LABEL_TERM = re.compile(
    r" *(?:(?P<absent>!) *)?(?P<key>[-\w./]+)"
    r"(?: *(?:==?|!=) *(?P<value>[-\w.]*)| +(?:in|notin) *\((?P<values>[-\w., ]+)\))? *",
    re.ASCII,
)
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")
_MAX_SELECTOR_LENGTH = 4096


class SdClient(HttpClient, Proxy):
    enable_http2: bool | None = Field(None, alias="enableHTTP2")


class HttpSd(SdClient):
    url: str
    refresh_interval: str = ""


class DnsSd(Model):
    names: tuple[str, ...]
    type: str = ""
    port: int = 0
    refresh_interval: str = ""


class Namespaces(Model):
    own_namespace: bool = False
    names: tuple[str, ...] = ()


class RoleSelector(Model):
    role: str
    label: str = ""
    field: str = ""


class KubernetesSd(SdClient):
    role: str
    api_server: str = ""
    namespaces: Namespaces | None = None
    attach_metadata: AttachMetadata | None = None
    selectors: tuple[RoleSelector, ...] = ()


def http_sd(config: HttpSd, maker: JobMaker, at: Path) -> Json:
    url = check_url(config.url, (*at, "url"))
    return {"url": url, **_refresh(config.refresh_interval, at), **_client(config, maker, at)}


def dns_sd(config: DnsSd, at: Path) -> Json:
    record = choice(config.type, ("SRV", "A", "AAAA", "MX", "NS"), (*at, "type")) or "SRV"
    if not config.names or not all(config.names):
        raise Invalid((*at, "names"), "needs at least one name, and no empty one")
    if not 0 <= config.port < 2**16 or (record != "SRV" and not config.port):
        raise Invalid((*at, "port"), f"must be a number from 1 to 65535 for records of type {record}")
    return non_empty(names=list(config.names), type=record, port=config.port, **_refresh(config.refresh_interval, at))


def kubernetes_sd(config: KubernetesSd, maker: JobMaker, at: Path) -> Json:
    require_trust(maker.monitor, at[:2])
    role, client = _role(config.role, (*at, "role")), _client(config, maker, at)
    if client and not config.api_server:
        raise Invalid(at, "Prometheus takes HTTP settings here only with apiServer; set it, or remove them")
    with_nodes = bool(config.attach_metadata and config.attach_metadata.node)
    if with_nodes and role not in ("pod", *_SELECTOR_ROLES):
        maker.notes.warn((*at, "attachMetadata"), f"has no effect with the role {config.role}; remove it")
        with_nodes = False
    discovery = non_empty(
        role=role,
        api_server=config.api_server and check_url(config.api_server, (*at, "apiServer")),
        namespaces=config.namespaces and _namespaces(config.namespaces, config.api_server, (*at, "namespaces")),
        selectors=_selectors(config.selectors, role, (*at, "selectors")),
        attach_metadata=with_nodes and {"node": True},
    )
    return discovery | client


def _client(config: SdClient, maker: JobMaker, at: Path) -> Json:
    return maker.http.client(config, at) | maker.http.proxy(config, at)


def _refresh(interval: str, at: Path) -> Json:
    """Prometheus crashes on an interval of zero."""
    if interval and milliseconds(interval, (*at, "refreshInterval")) < 1000:
        raise Invalid((*at, "refreshInterval"), f"{interval} is too short; use 1s or more")
    return non_empty(refresh_interval=interval)


def _role(role: str, at: Path) -> str:
    if not role:
        raise Invalid(at, "is required")
    return choice(role, _ROLES, at).lower()


def _namespaces(namespaces: Namespaces, api_server: str, at: Path) -> Json:
    if namespaces.own_namespace and api_server:
        raise Invalid((*at, "ownNamespace"), "cannot go with apiServer; list the namespace in names")
    for name in namespaces.names:
        if not DNS_LABEL.fullmatch(name):
            raise Invalid((*at, "names"), f"{quote(name)} is not a namespace; give each name in full")
    return non_empty(own_namespace=namespaces.own_namespace, names=list(namespaces.names))


def _selectors(selectors: tuple[RoleSelector, ...], role: str, at: Path) -> list[Json]:
    allowed, written = (role, *_SELECTOR_ROLES.get(role, ())), dict[str, Json]()
    for index, selector in enumerate(selectors):
        own = _role(selector.role, (*at, index, "role"))
        if own not in allowed or own in written:
            raise Invalid((*at, index, "role"), f"use each of {', '.join(allowed)} at most once, and no other role")
        if selector.field and not all(map(_FIELD_TERM.fullmatch, selector.field.split(","))):
            raise Invalid((*at, index, "field"), f"{quote(selector.field)} is not a selector such as spec.nodeName=a")
        if selector.label:
            _check_label_selector(selector.label, (*at, index, "label"))
        written[own] = non_empty(role=own, label=selector.label, field=selector.field)
    return list(written.values())


def _check_label_selector(text: str, at: Path) -> None:
    if len(text) > _MAX_SELECTOR_LENGTH:
        raise Invalid(at, f"is longer than {_MAX_SELECTOR_LENGTH} characters; shorten it")
    for term in _COMMA_OUTSIDE_BRACKETS.split(text):
        match = _LABEL_TERM.fullmatch(term)
        has_values = match and (match["value"] is not None or match["values"])
        if not match or (match["absent"] and has_values) or match["key"] in ("in", "notin"):
            raise Invalid(at, f"{quote(term)} is not a selector such as app=web, or tier in (a,b)")
        for value in (match["value"] or match["values"] or "").split(","):
            try:
                LabelSelector.of({"matchLabels": {match["key"]: value.strip()}})
            except Invalid as invalid:
                raise Invalid(at, invalid.problem.cause) from None
