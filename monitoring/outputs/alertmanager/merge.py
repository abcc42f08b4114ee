"""Adds the entries of AlertmanagerConfigs to the administrator's config. The sidecar and `render` both use this.

The administrator's config stays YAML nodes, which keep each value's spelling. PyYAML and Go resolve some differently.
"""

from collections.abc import Mapping, Sequence
from secrets import token_hex
from typing import Any

import yaml

from monitoring.common.text import inline

UNROUTED = "promstage-unrouted"
"""A receiver with no integration."""
_LISTS = ("receivers", "inhibit_rules", "time_intervals")
_SMTP_LOGIN = ("auth_username", "auth_identity", "auth_password", "auth_secret")
_TAG = "tag:yaml.org,2002:"
Fields = dict[str, yaml.Node]
Config = Mapping[str, Any]


class Unmergeable(Exception):
    """The administrator's config is not one that PyYAML reads. The message quotes nothing of it."""


class AdminConfig:
    def __init__(self, text: bytes) -> None:
        try:
            root = next(yaml.compose_all(text, yaml.CSafeLoader), None)  # Alertmanager reads the first document.
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise Unmergeable(f"it is not standard YAML{f' at line {mark.line + 1}' if mark else ''}") from None
        self.fields = fields_of(root)
        if not root or not fields_of(self.fields.get("route")):
            raise Unmergeable("it has no route")
        self.root: yaml.Node = root

    @property
    def receivers(self) -> list[str]:
        return [text_of(fields_of(each).get("name")) for each in items_of(self.fields.get("receivers"))]

    @property
    def group_by(self) -> tuple[str, ...]:
        return tuple(map(text_of, items_of(fields_of(self.fields["route"]).get("group_by"))))

    def merged(self, entries: Sequence[Config]) -> bytes:
        """The entries come first in each list, so that a single entry's items have their own indexes."""
        inserts, changes, route = _Inserts(), Fields(), self.fields["route"]
        settings = fields_of(self.fields.get("global"))
        added = {name: [item for entry in entries for item in entry.get(name, ())] for name in _LISTS}
        added["receivers"] = [_without_smtp_login(each, settings) for each in added["receivers"]]
        routes = [inserts.node(entry["route"]) for entry in entries if "route" in entry]
        children = items_of(fields_of(route).get("routes"))
        guards = [_guard(each, inserts) for each in children if continues(fields_of(each))]
        # The root's receiver gets only the alerts that no child matches, so this last child takes its place. It is
        # there with no entry too, or a tenant's first route would give the administrator's groups new keys.
        rest = _with(None, {"routes": _sequence(guards)} if guards else {})
        changes["route"] = _with(route, {"routes": _sequence([*routes, *children, rest])})
        added["receivers"] += [{"name": UNROUTED}] if guards else []
        for name, items in added.items():
            if items:
                changes[name] = _sequence([*map(inserts.node, items), *items_of(self.fields.get(name))])
        text = yaml.serialize(_with(self.root, changes), Dumper=yaml.CSafeDumper, allow_unicode=True, width=2**30)
        return inserts.filled(text).encode()


class _Inserts:
    """Stands in for values while the nodes are written, since nodes take a hundred times the memory of their text."""

    def __init__(self) -> None:
        self._mark = f"insert{token_hex(8)}"
        self._texts: list[str] = []

    def node(self, value: object) -> yaml.Node:
        self._texts.append(inline(value))
        return yaml.ScalarNode(f"{_TAG}str", f"{self._mark}{len(self._texts) - 1}{self._mark}")

    def filled(self, text: str) -> str:
        pieces = text.split(self._mark)
        pieces[1::2] = (self._texts[int(index)] for index in pieces[1::2])
        return "".join(pieces)


def _guard(route: yaml.Node, inserts: _Inserts) -> yaml.Node:
    """An alert that matched a child which continues reaches the last child too, and must not be sent from there."""
    return _with(route, {"receiver": inserts.node(UNROUTED), "routes": _sequence([])})


def _without_smtp_login(receiver: Config, settings: Fields) -> Config:
    emails = [_own_email(each, settings) for each in receiver.get("email_configs", ())]
    return {**receiver, "email_configs": emails} if emails else receiver


def _own_email(email: Config, settings: Fields) -> Config:
    """Keeps the administrator's login and TLS settings from another smarthost. An empty field would inherit them."""
    if email.get("smarthost", "") in ("", text_of(settings.get("smtp_smarthost"))):
        return email
    user, password = email.get("auth_username", "none"), email.get("auth_password") or email.get("auth_secret", "none")
    login = dict(zip(_SMTP_LOGIN, (user, user, password, password), strict=True))
    inherited = {
        name: value for name, value in login.items() if settings.keys() & {f"smtp_{name}", f"smtp_{name}_file"}
    }
    return {**inherited, "tls_config": {}, **email}


def continues(route: Fields) -> bool:
    return text_of(route.get("continue")).lower() in ("true", "yes", "y", "on")


def fields_of(node: yaml.Node | None) -> Fields:
    """A mapping's values with those of its merge keys. A later key replaces an earlier one."""
    fields: Fields = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.tag == f"{_TAG}merge":
            for other in reversed(items_of(value) or [value]):
                fields |= fields_of(other)
        else:
            fields[text_of(key)] = value
    return fields


def items_of(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def text_of(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) and node.tag != f"{_TAG}null" else ""


def _with(node: yaml.Node | None, changes: Fields) -> yaml.Node:
    """A copy of a mapping. Its merge keys stay, since Go combines some of their values with the mapping's own."""
    kept = [(key, value) for key, value in (node.value if node else ()) if text_of(key) not in changes]
    changed = [(yaml.ScalarNode(f"{_TAG}str", name), value) for name, value in changes.items()]
    return yaml.MappingNode(f"{_TAG}map", kept + changed)


def _sequence(items: list[yaml.Node]) -> yaml.Node:
    return yaml.SequenceNode(f"{_TAG}seq", items)
