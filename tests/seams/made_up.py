"""promstage with more kinds, one more output and more components, and no other change: made_up.py COMMAND FLAGS..."""

from dataclasses import dataclass

import orjson

from cluster.workloads.objects import Workload
from cluster.workloads.probe import Probe, get_page
from monitoring.common.models import Model, optional, required
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid
from monitoring.credentials.references import SecretRef, SecretUse
from monitoring.kinds.base import Crd, Kind, Renderer
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import MonitorStatus
from monitoring.outputs.base import Nouns, ObjectNames, Output
from monitoring.outputs.context import RenderContext
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.quotas import within_limits
from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.rendered_config import RenderedConfig
from promstage.cli.main import main
from status.components.base import Component
from status.components.registry import COMPONENTS


class NoteSpec(Model):
    text: str = required("The line to publish.")
    token: str = optional("A Secret whose key `token` goes with the line.", "")


def note_secrets(monitor, context):
    name = parse(NoteSpec, monitor.spec).token
    return [SecretUse(SecretRef(monitor.namespace, name, "token"), ("spec", "token"))] if name else []


def note_lines(monitor, context, notes):
    text = parse(NoteSpec, monitor.spec, ("spec",)).text
    if not text.isprintable():
        raise Invalid(("spec", "text"), "is not one line")
    notes.secrets += note_secrets(monitor, context)
    yield {"name": monitor.key, "text": text}


@dataclass(frozen=True)
class BoardContext(RenderContext):
    def texts(self, monitor, entries, notes):
        return ((each["name"], f"{each['name']}: {each['text']}\n") for each in entries)


class Board(Output):
    name = "board"
    objects = ObjectNames(app="board", config_maps=("board",), secret="board-keys")
    nouns = Nouns("the board", "note", "line")
    condition = "BoardReady"

    def __init__(self, options, settings):
        self.context = BoardContext(self.name, options)

    def assemble(self, cache, services, rejected):
        template = ConfigTemplate("board", "board.txt", head="Notes\n")
        return within_limits(RenderedConfig(cache, self.context.options, [template]), rejected)


class Display(Component):
    workload = Workload("Deployment", "board")
    outputs = (Board.name,)
    noun = "display"
    when_missing = "nobody sees the notes"


class Printer(Component):
    """It reads two outputs that other components read too."""

    workload = Workload("StatefulSet", "printer", port="http")
    outputs = (Board.name, "rules")
    condition = "PrinterReady"
    noun = "printer"
    when_missing = "nothing is printed"

    async def probe(self, session, pod):
        sheets = orjson.loads(await get_page(session, f"{pod.api_url}/paper"))["sheets"]
        return Probe(True, error="" if sheets else "out of paper")


class Archive(Component):
    """It reads no output."""

    workload = Workload("StatefulSet", "archive", port="http")
    condition = "ArchiveReady"
    noun = "archive"
    when_missing = "nothing is kept"


def kind(name, plural, **more):
    return Kind(
        name=name,
        group="example.com",
        plural=plural,
        namespaced=True,
        model=NoteSpec,
        renderers=(Renderer(Board.name, note_lines, note_secrets),),
        may_be_absent=True,
        crd=Crd("A line on the board.", "What it says.", MonitorStatus),
        **more,
    )


OUTPUTS[Board.name] = Board
COMPONENTS.extend([Display, Printer, Archive])
KINDS["Notes"] = kind("Notes", "notes")
KINDS["Memo"] = kind("Memo", "memoranda", verdict="event")

if __name__ == "__main__":
    main()
