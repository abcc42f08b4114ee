"""Checks that URLs, names and numbers are ones that Prometheus and Kubernetes accept."""

import re
from collections.abc import Collection, Iterable
from ipaddress import IPv6Address

from monitoring.common.models import LABEL_NAME
from monitoring.common.problems import Invalid, Path, quote

NODE_NAME = "$(NODE_NAME)"
DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
OBJECT_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")

_URL = re.compile(
    r"(?P<scheme>[a-zA-Z][a-zA-Z0-9]*)://(?:(?:[-\w.~!$&'()*+,;=:]|%[0-9a-fA-F]{2})*@)?"
    r"(?:[-\w.~]+|\[(?P<ipv6>[0-9a-fA-F:.]+)\])(?::[0-9]{0,5})?"
    r"(?:[/?#](?:[^\x00-\x1f\x7f%]|%[0-9a-fA-F]{2})*)?",
    re.ASCII,
)
_VARIABLE = re.compile(r"\$\((?!NODE_NAME\))\w+\)", re.ASCII)


def check_url(url: str, at: Path, schemes: tuple[str, ...] = ("http", "https")) -> str:
    """The message leaves the value out, since a URL may hold a password."""
    match = _URL.fullmatch(url.replace(NODE_NAME, "node"))
    if not match or match["scheme"].lower() not in schemes or (match["ipv6"] and not _is_ipv6(match["ipv6"])):
        raise Invalid(at, f"is not a URL of the form {'|'.join(schemes)}://HOST[:PORT][/PATH]")
    return url


def _is_ipv6(host: str) -> bool:
    try:
        IPv6Address(host)
    except ValueError:
        return False
    return True


def check_label_name(name: str, at: Path) -> str:
    if not LABEL_NAME.fullmatch(name):
        raise Invalid(at, f"{quote(name)} is not a label name; use letters, digits and _, and no digit first")
    return name


def check_one_of(value: str, choices: Collection[str], at: Path) -> str:
    if value not in choices:
        raise Invalid(at, f"{quote(value)} is not one of {', '.join(choices)}")
    return value


def check_not_negative(number: int, at: Path) -> int:
    if not 0 <= number < 2**63:
        raise Invalid(at, f"{quote(number)} is out of range; use 0 or more, below 2^63")
    return number


def check_keys(keys: Iterable[str], at: Path) -> None:
    """YAML bounds the length of a key, and two keys must not become one when the node's name is filled in."""
    for key in keys:
        if len(key) > 128 or NODE_NAME in key:
            raise Invalid(at, f"{quote(key)} cannot be a name here; use at most 128 characters, and no {NODE_NAME}")


def has_variable(text: str) -> bool:
    return "$(" in text and _VARIABLE.search(text) is not None


def refuse_variables(value: object, at: Path) -> None:
    """Refuses `$(VAR)` anywhere in a JSON value: a reloader would expand it, or exit on it."""
    if isinstance(value, str) and (match := _VARIABLE.search(value)):
        raise Invalid(at, f"{quote(match[0])} would be expanded on the collectors; only {NODE_NAME} may be used")
    if isinstance(value, dict):
        for key, child in value.items():
            refuse_variables(key, at)
            refuse_variables(child, (*at, key))
    if isinstance(value, list):
        for index, child in enumerate(value):
            refuse_variables(child, (*at, index))
