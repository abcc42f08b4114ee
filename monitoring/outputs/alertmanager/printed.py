"""The merged config as `render` prints it, with no secret value."""

import re
from collections.abc import Sequence

import yaml

from monitoring.common.problems import Invalid
from monitoring.outputs.alertmanager.entries import HIDDEN, Entry
from monitoring.outputs.alertmanager.merge import AdminConfig, Unmergeable, fields_of, items_of
from monitoring.outputs.alertmanager.source import FIELD

_NO_SECRETS = ("route", "inhibit_rules", "time_intervals", "mute_time_intervals", "templates")
_MAY_BE_SECRET = re.compile(r"(?!.*_file$).*(url|password|secret|token|key|credentials|header|payload|params|sasl)")


def printed_config(text: bytes, entries: Sequence[Entry] | None) -> bytes:
    """Raises `Invalid` when the administrator's `text` cannot be read. `entries` is None while no object is read."""
    try:
        admin = AdminConfig(text)
        for name, node in admin.fields.items():
            if name not in _NO_SECRETS:
                _hide(node, is_secret=False, seen=set())
        merged = admin.root
        if entries is not None:
            [merged] = yaml.compose_all(admin.merged([each.config for each in entries]), yaml.CSafeLoader)
    except (Unmergeable, RecursionError) as error:
        raise Invalid(FIELD, f"Alertmanager's config cannot be merged, as {error}; correct it") from None
    _lay_out(merged, set())
    return str(yaml.serialize(merged, Dumper=yaml.CSafeDumper, allow_unicode=True, width=2**30)).encode()


def _hide(node: yaml.Node, *, is_secret: bool, seen: set[tuple[int, bool]]) -> None:
    """`seen` keeps aliases from repeating the work."""
    if (id(node), is_secret) in seen:
        return
    seen.add((id(node), is_secret))
    if isinstance(node, yaml.ScalarNode) and is_secret:
        node.tag, node.value, node.style = "tag:yaml.org,2002:str", HIDDEN, None
    for item in items_of(node):
        _hide(item, is_secret=is_secret, seen=seen)
    for key, child in node.value if isinstance(node, yaml.MappingNode) else ():
        _hide(child, is_secret=is_secret or bool(_MAY_BE_SECRET.match(str(key.value))), seen=seen)


def _lay_out(node: yaml.Node, seen: set[int]) -> None:
    """Turns the JSON of the entries into block style."""
    if id(node) in seen or not isinstance(node, yaml.CollectionNode):
        return
    seen.add(id(node))
    node.flow_style = False
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        if re.fullmatch(r"[a-z_0-9]{2,}", str(key.value)):
            key.style = None
    for child in (*items_of(node), *fields_of(node).values()):
        _lay_out(child, seen)
