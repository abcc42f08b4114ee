"""One pass of one output, as the stages see it. A stage gets the results of earlier stages as parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

from cluster.certificates.secrets import CertificateSecrets
from cluster.inputs import Snapshot
from cluster.outputs.objects import OutputObjects
from cluster.referenced import ReferencedObjects
from monitoring.build.builder import Builder
from monitoring.common.problems import Problem
from monitoring.outputs.base import Output
from pipeline.loop import PassLoop
from pipeline.outcomes import Outcome, Succeeded, Warned
from status.components.base import Component
from status.events import Events
from status.verdicts import Verdicts


@dataclass(frozen=True)
class Pass:
    """`readers` are the components that read the output."""

    snapshot: Snapshot
    builder: Builder
    referenced: ReferencedObjects
    objects: OutputObjects
    certificates: CertificateSecrets
    readers: Sequence[Component]
    verdicts: Verdicts
    events: Events
    loop: PassLoop

    @property
    def output(self) -> Output:
        return self.builder.output


def succeeded_unless(warnings: list[Problem], message: str, made: object) -> Outcome:
    return Warned("; ".join(map(str, warnings)), made) if warnings else Succeeded(message, made)
