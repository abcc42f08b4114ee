"""Starts the operator, and ends it on a signal."""

import asyncio
import signal
from contextlib import suppress

from loguru import logger

from kube.client import connect
from kube.errors import NoCluster
from monitoring.settings.options import Options
from promstage import __version__
from promstage.operator.logs import configure_logs
from promstage.operator.memory import collect_garbage, configure_memory
from promstage.operator.operator import Operator
from promstage.operator.servers import CannotListen
from promstage.operator.settings import RunSettings


def operate(options: Options, settings: RunSettings) -> int:
    """Returns the exit code. A loop that dies ends the process, so that Kubernetes restarts it."""
    configure_logs(settings.log_level, settings.log_format)
    code = 0
    try:
        asyncio.run(_until_signalled(options, settings))
    except* (NoCluster, CannotListen) as group:
        logger.error("{}", group.exceptions[0])
        code = 2
    except* Exception:
        logger.exception("a loop died")
        code = 1
    return code


async def _until_signalled(options: Options, settings: RunSettings) -> None:
    task = asyncio.create_task(_run(options, settings))
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    with suppress(asyncio.CancelledError):
        await task
    logger.info("stopped")


async def _run(options: Options, settings: RunSettings) -> None:
    async with connect(settings.kubeconfig, f"promstage/{__version__}") as client, asyncio.TaskGroup() as tasks:
        logger.info("promstage {} for --collector={}", __version__, options.collector)
        configure_memory()  # `connect` has made the last of the imports.
        tasks.create_task(collect_garbage())
        await Operator(client, options, settings, tasks).run()
