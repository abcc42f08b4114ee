"""A relabel rule as a field of a resource.

The admission rules are those of Google's CRDs. They are never applied to prometheus-operator's kinds.
"""

from typing import Annotated

from pydantic import ConfigDict

from monitoring.common.models import LABEL_NAME, Admitted, Int64, Model, at_most, cel, no_longer_than, one_of, optional
from monitoring.relabel.rule import DEFAULT, RelabelRule

PROTECTED_LABELS = ("project_id", "location", "cluster", "namespace", "job", "instance", "__address__")
GOOGLE_ACTIONS = (
    *("replace", "lowercase", "uppercase", "keep", "drop"),
    *("keepequal", "dropequal", "hashmod", "labeldrop", "labelkeep"),
)
_UNWRITABLE = [*PROTECTED_LABELS, "top_level_controller", "top_level_controller_type"]
LabelName = Annotated[
    str,
    Admitted(
        {"pattern": f"^{LABEL_NAME.pattern}$"},
        LABEL_NAME.fullmatch,
        "{} is not a label name; use letters, digits and _, and no digit first",
    ),
]
TargetLabel = Annotated[
    LabelName,
    Admitted(
        cel((f"!(self in {_UNWRITABLE})", "this label is protected; choose another name")),
        lambda name: name not in _UNWRITABLE,
        "{} is a protected label; choose another name",
    ),
]


class RelabelConfig(Model):
    model_config = ConfigDict(
        json_schema_extra=cel(
            ("has(self.regex) || !has(self.action) || self.action != 'labeldrop'", "labeldrop needs a regex")
        )
    )

    action: Annotated[str, one_of(*GOOGLE_ACTIONS)] = optional("What the rule does; `replace` when left out.", "")
    source_labels: Annotated[list[LabelName], at_most(100)] = optional("Labels whose joined values are tested.", list)
    separator: str = optional("What joins the values; `;` when left out.", "")
    regex: Annotated[str, no_longer_than(10000)] = optional(
        "An RE2 expression that must match the whole value; `(.*)` when left out.", ""
    )
    target_label: TargetLabel = optional("The label that is written or, for the equal actions, compared.", "")
    replacement: str = optional("What `replace` writes, with `$1` for a group; `$1` when left out.", "")
    modulus: Int64 = optional("The number of buckets for `hashmod`.", 0)

    def rule(self, *, keeps_empty: bool) -> RelabelRule:
        """Fill in the defaults. With `keeps_empty`, a separator or a replacement that is given as "" stays empty."""
        given = self.model_fields_set if keeps_empty else ()
        return RelabelRule(
            self.action or DEFAULT.action,
            tuple(self.source_labels),
            self.separator if self.separator or "separator" in given else DEFAULT.separator,
            self.regex or DEFAULT.regex,
            self.target_label,
            self.replacement if self.replacement or "replacement" in given else DEFAULT.replacement,
            self.modulus,
        )
