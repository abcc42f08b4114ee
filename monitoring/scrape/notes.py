"""What a renderer collects besides the jobs."""

from dataclasses import dataclass, field

from monitoring.common.notes import CheckNotes
from monitoring.credentials.references import SecretUse


@dataclass
class Notes(CheckNotes):
    secrets: list[SecretUse] = field(default_factory=list)
