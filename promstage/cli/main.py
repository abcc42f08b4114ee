"""The `promstage` command."""

from typing import Annotated

import typer

from promstage import __version__
from promstage.cli.alerts.commands import alerts, silence
from promstage.cli.crds import crds
from promstage.cli.demo import demo
from promstage.cli.diff.command import diff
from promstage.cli.explain.command import explain
from promstage.cli.query.command import query
from promstage.cli.render.command import render
from promstage.cli.run import run
from promstage.cli.status.command import status
from promstage.cli.top.command import top

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (run, status, explain, diff, top, query, alerts, render, crds, demo):
    app.command()(command)
app.add_typer(silence, name="silence")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"promstage {__version__}")
        raise typer.Exit


@app.callback()
def _promstage(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Turns monitors, such as PodMonitorings and ServiceMonitors, into the config of a collector on every node."""


def main() -> None:
    app()
