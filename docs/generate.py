"""Writes the generated blocks of the docs: `python docs/generate.py`.

A block lies between the lines `<!-- generated: NAME -->` and `<!-- end: NAME -->` of its page.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from monitoring.common.models import Json, Model
from monitoring.kinds.crds import CONFIG_DESCRIPTION, KubernetesSchema
from monitoring.kinds.operator_status import OperatorStatus
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import MonitorStatus, RulesStatus
from monitoring.settings.models import OperatorConfig
from monitoring.settings.operator_config import OPERATOR_CONFIG
from pipeline.machine import BETWEEN_PASSES, IDLE, transition_table
from stages.order import STAGE_NAMES

DOCS = Path(__file__).parent
ROOTS: dict[str, tuple[str, type[Model]]] = {
    **{
        name: (f"{kind.crd.description} These fields go under `spec`.", kind.model)
        for name, kind in KINDS.items()
        if kind.crd
    },
    OPERATOR_CONFIG.name: (f"{CONFIG_DESCRIPTION} These fields go at the top level.", OperatorConfig),
    "Status of a monitor": ("Written by the operator, under `status`.", MonitorStatus),
    "Status of a rule object": ("Written by the operator, under `status`.", RulesStatus),
    "Status of the OperatorConfig": ("Written by the operator, under `status`.", OperatorStatus),
}


def field_reference() -> str:
    sections = []
    types: Json = {}
    for title, (lead, model) in ROOTS.items():
        schema = model.model_json_schema(schema_generator=KubernetesSchema)
        types |= schema.get("$defs", {})
        sections.append(f"## {title}\n\n{lead}\n\n{_table(schema)}")
    return "\n".join([*sections, "## Types\n", *(f"### {name}\n\n{_table(types[name])}" for name in sorted(types))])


def _table(schema: Json) -> str:
    rows = ["| Field | Type | Meaning |", "|---|---|---|"]
    for name, field in schema["properties"].items():
        notes = " ".join([field["description"], *_notes(field, required=name in schema.get("required", ()))])
        rows.append(f"| `{name}` | {_type(field)} | {notes} |")
    rules = "; ".join(rule["message"] for rule in schema.get("x-kubernetes-validations", ()))
    return "\n".join(rows) + (f"\n\nAdmission checks: {rules}.\n" if rules else "\n")


def _type(field: Json) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    if "items" in field:
        return f"list of {_type(field['items'])}"
    if "additionalProperties" in field:
        return f"map of {_type(field['additionalProperties'])}"
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    return {"duration": "duration", "date-time": "time", "uri": "URL"}.get(field.get("format", ""), str(field["type"]))


def _notes(field: Json, *, required: bool) -> Iterator[str]:
    if field.get("default"):
        yield f"Default: `{json.dumps(field['default'])}`."
    elif required:
        yield "**Required.**"
    for keyword, unit in (("maxItems", "entries"), ("maxLength", "characters")):
        if keyword in field:
            yield f"At most {field[keyword]:,} {unit}."


def state_diagram() -> str:
    ids = {name: name.replace(" ", "_") for name in (*BETWEEN_PASSES, *STAGE_NAMES)}
    arrows: dict[tuple[str, str], list[str]] = {}
    for trigger, source, destination in transition_table(STAGE_NAMES):
        arrows.setdefault((ids[source], ids[destination]), []).append(trigger)
    lines = [f"{id}: {name}" for name, id in ids.items() if id != name]
    lines += [f"[*] --> {IDLE}", *(f"{a} --> {b}: {', '.join(triggers)}" for (a, b), triggers in arrows.items())]
    return "```mermaid\nstateDiagram-v2\n" + "".join(f"    {line}\n" for line in lines) + "```"


BLOCKS: list[tuple[str, str, Callable[[], str]]] = [
    ("fields.md", "fields", field_reference),
    ("architecture.md", "states", state_diagram),
]


def with_block(page: str, name: str, block: str) -> str:
    start, end = f"<!-- generated: {name} -->\n", f"<!-- end: {name} -->"
    before, _, after = re.split(f"({start}.*{end})", page, flags=re.DOTALL)
    return f"{before}{start}\n{block.strip()}\n\n{end}{after}"


if __name__ == "__main__":
    for file, name, make in BLOCKS:
        (DOCS / file).write_text(with_block((DOCS / file).read_text("utf-8"), name, make()), "utf-8")
