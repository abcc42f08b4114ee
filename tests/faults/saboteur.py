"""Faults that only the operator's own process can have. The operator imports this module before it starts.

While the file $TEST_ORDERS holds "ACTION STAGE", that stage suffers the action.
"""

import asyncio
import os
import signal
from contextvars import ContextVar
from functools import wraps
from pathlib import Path

from kube.client import Client
from pipeline.machine import Stage
from promstage.operator import operator

ORDERS = Path(os.environ["TEST_ORDERS"])
_is_doomed = ContextVar("is_doomed", default=False)
_store = Client.store


def read_orders():
    try:
        return ORDERS.read_text()
    except FileNotFoundError:
        return ""


def cancel_orders():
    ORDERS.unlink()


async def write_and_die_if_doomed(*arguments, **options):
    written = await _store(*arguments, **options)
    if _is_doomed.get():
        os.kill(os.getpid(), signal.SIGKILL)
    return written


async def kill(stage, *arguments):
    """Just after the stage's first write, or at its end when it has none."""
    _is_doomed.set(True)
    await stage.run(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)


async def freeze(stage, *arguments):
    cancel_orders()
    os.kill(os.getpid(), signal.SIGSTOP)
    return await stage.run(*arguments)


async def hang(stage, *arguments):
    await asyncio.Event().wait()


async def throw(stage, *arguments):
    raise ZeroDivisionError


async def derail(stage, *arguments):
    """No outcome at all kills the loop that runs the passes."""
    return type("NoOutcome", (), {"result": "", "message": ""})


def sabotaged(stage):
    @wraps(stage.run)
    async def obey(*arguments):
        action, _, name = read_orders().partition(" ")
        return await (globals()[action](stage, *arguments) if name == stage.name else stage.run(*arguments))

    return Stage(stage.name, obey)


Client.store = write_and_die_if_doomed
operator.STAGES = [sabotaged(stage) for stage in operator.STAGES]
