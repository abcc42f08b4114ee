"""Ends a command that cannot answer, with exit code 2."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from kube.errors import ApiError, NoCluster
from monitoring.manifests.bundle import Remark
from promstage.cli.installation.parsed_config import BadConfig
from status.wording import safe


class CommandError(Exception):
    """Each argument is one line for the user: a sentence, or a `Remark` about a file."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except (CommandError, ApiError, NoCluster, BadConfig) as error:
        about = "cannot use the published ConfigMap: " if isinstance(error, BadConfig) else ""
        for line in error.args:
            print(safe(str(line) if isinstance(line, Remark) else f"error: {about}{line}"), file=sys.stderr)
        raise typer.Exit(2) from None
