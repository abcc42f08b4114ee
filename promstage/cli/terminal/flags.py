"""The flags of the commands that read a cluster. `--help` imports this module, so it imports little."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Any

import typer

from monitoring.settings.options import Options
from promstage.cli.flags import flag


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FormatFlag = Annotated[Format, typer.Option("--output", "-o", help="Print the answer as text or as JSON.")]
KubeContext = Annotated[str | None, flag("context", "The context of the kubeconfig to use.", "--context")]


def namespace_flag(help: str) -> Any:
    return flag("namespace", help, "--namespace", "-n")


def given_options(invocation: typer.Context, options: Options) -> dict[str, Any]:
    """The options that the user set. The others are read from the cluster."""
    sources = {name: invocation.get_parameter_source(name) for name in asdict(options)}
    return {name: getattr(options, name) for name, source in sources.items() if source and source.name != "DEFAULT"}
