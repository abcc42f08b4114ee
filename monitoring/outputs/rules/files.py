"""The rule file of each object."""

from hashlib import sha256
from weakref import WeakKeyDictionary

import orjson

from monitoring.common.monitor import Monitor
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.pages import Page
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedFile
from monitoring.outputs.rules.context import GROUP_START, escaped

RULES_GENERATED = "rules-generated"
_LONGEST_KEY = 253

_files: WeakKeyDictionary[Rendered, RenderedFile] = WeakKeyDictionary()


def file_name(obj: Monitor) -> str:
    """A name that is too long for a ConfigMap's key is cut, and ends in a hash."""
    name = "__".join(filter(None, (obj.kind.lower(), obj.namespace, obj.name)))
    if len(f"{name}.yaml") > _LONGEST_KEY:
        name = f"{name[:200]}__{sha256(name.encode()).hexdigest()[:32]}"
    return f"{name}.yaml"


def rule_file(rendered: Rendered) -> RenderedFile:
    """The first line names the object, so that the ConfigMap's hash changes when only a name does."""
    if rendered not in _files:
        head = f"# {rendered.monitor.key}\ngroups:{'' if rendered.text else ' []'}\n"
        template = ConfigTemplate(RULES_GENERATED, file_name(rendered.monitor), head)
        _files[rendered] = RenderedFile(template, [Page(head.encode(), rendered.text)])
    return _files[rendered]


def joined(objects: list[Rendered]) -> bytes:
    """All rules as one file. Group names must be unique, so a repeated one gets its object's key as a prefix."""
    lines, names = [], set()
    for rendered in objects:
        lines.append(f"# {rendered.monitor.key}")
        for line in rendered.text.decode().splitlines():
            if line.startswith(GROUP_START):
                name = orjson.loads(line.removeprefix(GROUP_START))
                while name in names:
                    name = f"{rendered.monitor.key}/{name}"
                names.add(name)
                line = GROUP_START + escaped(name)
            lines.append(line)
    return "\n".join(["groups:" if names else "groups: []", *lines, ""]).encode()
