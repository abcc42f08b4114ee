"""`promstage demo`."""

import signal
import sys
from typing import Annotated

import typer

from promstage.cli.terminal.flags import flag


def demo(keep: Annotated[bool, flag("keep", "Keep the demo running until Ctrl-C.", "--keep")] = False) -> None:
    """Run promstage against a real control plane on loopback. Your own cluster and kubeconfig are not touched."""
    from promstage.sandbox.demo import run_demo
    from promstage.sandbox.errors import SandboxError

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_demo(keep=keep)
    except SandboxError as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None
