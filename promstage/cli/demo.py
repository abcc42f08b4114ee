"""`promstage demo`."""

import signal
import sys
from typing import Annotated

import typer

from promstage.cli.flags import flag


def demo(keep: Annotated[bool, flag("keep", "Leave it running for kubectl, until Ctrl-C.", "--keep")] = False) -> None:
    """Show the whole product on a real control plane on loopback. Your own cluster and kubeconfig are not touched."""
    from promstage.sandbox.demo import run_demo
    from promstage.sandbox.errors import SandboxError

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_demo(keep=keep)
    except SandboxError as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
