"""Refuses the addresses that plainly lead to promstage's own pods, or to the node.

A DNS name or a redirect can still lead there, so every port of those pods that does anything asks for a certificate.
"""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any
from urllib.parse import urlsplit

from monitoring.common.problems import Invalid, Path
from monitoring.common.values import NODE_NAME, check_url
from monitoring.kinds.coreos.tenancy import how_to_trust
from monitoring.kinds.routes.fields import Conversion, template, text

_WEB, _PROXIES = ("http", "https"), ("http", "https", "socks5", "socks5h")
_OUR_SERVICE = r"(?:[-\w]+\.)?(?:promstage(?:-[-\w]+)?|rule-evaluator)"
_OUR_LOOPBACK_PORTS = (9093, 9094, 9095, 9096, 19091, 19095)
# A C library reads a name that ends in a number, such as 127.1 or 0x7f000001, as an IPv4 address.
_NUMERIC_NAME = re.compile(r"(.*\.)?(0x[0-9a-f]*|[0-9]+)")
_METADATA_SERVERS = ("metadata", "metadata.google.internal", "fd00:ec2::254", "100.100.100.200")


def url(value: Any, at: Path, conversion: Conversion) -> str | None:
    return _checked(value, at, conversion, _WEB)


def templated_url(value: Any, at: Path, conversion: Conversion) -> str | None:
    """A URL's host cannot have braces, so a template can change only its path and its query."""
    return url(value, at, conversion) and template(value, at, conversion)


def proxy_url(value: Any, at: Path, conversion: Conversion) -> str | None:
    return _checked(value, at, conversion, _PROXIES)


def host_and_port(value: Any, at: Path, conversion: Conversion) -> str | None:
    if not text(value, at, conversion):
        return None
    if not re.fullmatch(r"([-\w.]+|\[[0-9a-fA-F:.]+\]):[0-9]{1,5}", value, re.ASCII):
        raise Invalid(at, "is not of the form HOST:PORT; write it as in smtp.example.com:587")
    _checked(f"smtp://{value}", at, conversion, ("smtp",))
    return str(value)


def secret_url_fault(conversion: Conversion, value: str) -> str:
    """Why a URL from a Secret is refused, in words that quote no part of it. Empty for a good one."""
    if "{{" in value:
        return "has a template, which only a URL in the object itself may have"
    try:
        _check(value, (), conversion, _WEB)
    except Invalid as invalid:
        return invalid.problem.cause.partition(";")[0]
    return ""


def _checked(value: Any, at: Path, conversion: Conversion, schemes: tuple[str, ...]) -> str | None:
    if not text(value, at, conversion):
        return None
    host = _check(value, at, conversion, schemes)
    if not re.search("[.:]|^localhost$", host):
        own = f"{host}.{conversion.obj.namespace}.svc"
        conversion.notes.warn(at, f"this name is looked up in Alertmanager's namespace; for your Service, write {own}")
    return str(value)


def _check(value: str, at: Path, conversion: Conversion, schemes: tuple[str, ...]) -> str:
    """Returns the host."""
    try:
        parts = urlsplit(check_url(value.replace(NODE_NAME, "$"), at, schemes))
        host, port = (parts.hostname or "").rstrip("."), parts.port
        address = _address(host)
    except ValueError:
        raise Invalid(at, "has a host or a port that is not valid; correct it") from None
    is_loopback = address.is_loopback or address.is_unspecified if address else f".{host}".endswith(".localhost")
    namespace = re.escape(conversion.options.operator_namespace)
    is_our_service = re.fullmatch(rf"{_OUR_SERVICE}(?:\.{namespace}(?:\.svc(?:\..*)?)?)?", host)
    if is_our_service or (is_loopback and port in _OUR_LOOPBACK_PORTS):
        raise Invalid(at, "names promstage itself, which takes no notification; name a server of your own", "Forbidden")
    is_local = is_loopback or (address and address.is_link_local) or str(address or host) in _METADATA_SERVERS
    if is_local and not conversion.obj.trusted:
        cause = "names a loopback, link-local or metadata address, which needs a trusted namespace"
        raise Invalid(at, f"{cause}; name a server of your own, or {how_to_trust(conversion.obj)}", "Forbidden")
    return host


def _address(host: str) -> IPv4Address | IPv6Address | None:
    """None for a name. Raises `ValueError` for an address in an unusual form."""
    if ":" not in host and not _NUMERIC_NAME.fullmatch(host):
        return None
    address = ip_address(host)
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
