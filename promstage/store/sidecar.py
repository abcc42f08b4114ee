"""Serves the probes and the metrics of a pod's Thanos, whose own HTTP port is on loopback."""

import asyncio
import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path

import aiohttp
from aiohttp import web

from promstage.sidecar.options import address
from promstage.store.restart import GAP_SECONDS, CaRestart
from promstage.store.thanos import LoopbackThanos
from promstage.web.listening import application, listening


async def healthy(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _serve(options: Namespace) -> None:
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    replica = options.first_replica + int(options.pod.rpartition("-")[2]) if options.pod else None
    restart = CaRestart(options.tls, replica, options.restart_gap) if options.tls else None
    async with aiohttp.ClientSession() as session:
        thanos = LoopbackThanos(session, options.thanos_url, restart)
        async with listening(application([*thanos.routes(), web.get("/healthz", healthy)]), options.listen):
            await stopping.wait()
            # A pod that is being replaced gets requests for as long as it is ready, so this process ends last.
            while await thanos.is_running():  # noqa: ASYNC110
                await asyncio.sleep(0.2)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--listen", type=address, required=True, help="The address for the probes and the metrics, as HOST:PORT.")
    add("--thanos-url", required=True, help="The URL of Thanos's HTTP port.")
    add("--tls", type=Path, help="The folder of the CAs that Thanos reads at its start, if it reads any.")
    add("--pod", help="The name of a StatefulSet's pod, which ends in its ordinal.")
    add("--first-replica", type=int, default=0, help="The number of the replica whose ordinal is 0.")
    add("--restart-gap", type=float, default=GAP_SECONDS, help="Seconds between the replicas' restarts for a new CA.")
    asyncio.run(_serve(parser.parse_args()))


if __name__ == "__main__":
    main()
