"""Compares by their specs the objects that give neither jobs nor rules. Their output is a Secret, which is not read."""

from collections.abc import Iterator, Mapping
from typing import Any

from monitoring.common.problems import Path, format_path
from monitoring.kinds.registry import KINDS
from monitoring.manifests.bundle import Bundle, Manifest
from monitoring.outputs.rules.context import RULES
from monitoring.settings.options import Options
from promstage.cli.diff.changes import Difference, differences
from promstage.cli.installation.installation import scrape_outputs


def compare_specs(options: Options, stored: Mapping[str, Manifest], files: Bundle) -> list[Difference]:
    compared_as_rendered, found = {RULES, *scrape_outputs(options)}, []
    for key, manifest in files.manifests.items():
        kind = KINDS.get(manifest.obj["kind"])
        if kind and not compared_as_rendered.issuperset(each.output for each in kind.renderers):
            specs = (each.obj.get("spec") if each else None for each in (stored.get(key), manifest))
            sides = ({f"{key}: {path}": value for path, value in _leaves(spec, ("spec",))} for spec in specs)
            found += differences(*sides)
    return found


def _leaves(node: Any, at: Path) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict | list):
        for name, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, (*at, name))
    elif node is not None:
        yield format_path(at), node
