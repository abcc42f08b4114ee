"""The rule file of each object."""

from weakref import WeakKeyDictionary

import orjson

from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.pages import Page
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedFile
from monitoring.outputs.rules.context import GROUP_START, escaped
from monitoring.outputs.rules.documents import SEPARATOR, file_name

RULES_GENERATED = "rules-generated"

_files: WeakKeyDictionary[Rendered, RenderedFile] = WeakKeyDictionary()


def rule_file(rendered: Rendered) -> RenderedFile:
    if rendered not in _files:
        template = ConfigTemplate(RULES_GENERATED, file_name(rendered.monitor.key), _head(rendered))
        _files[rendered] = RenderedFile(template, [Page(template.head.encode(), rendered.text)])
    return _files[rendered]


def document(rendered: Rendered) -> tuple[bytes, ...]:
    """Its file as a part holds it."""
    return SEPARATOR + _head(rendered).encode(), rendered.text


def _head(rendered: Rendered) -> str:
    """The first line names the object, so that the ConfigMap's hash changes when only a name does."""
    return f"# {rendered.monitor.key}\ngroups:{'' if rendered.text else ' []'}\n"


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
