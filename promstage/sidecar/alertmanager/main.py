"""The command line of `promstage-sidecar --collector=alertmanager`."""

import asyncio
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from kube.mutual_tls import Identity
from promstage.sidecar import tls
from promstage.sidecar.alertmanager.api import AlertmanagerApi
from promstage.sidecar.alertmanager.checker import Checker
from promstage.sidecar.alertmanager.claim import await_sole_use
from promstage.sidecar.alertmanager.files import CONFIG_FILE, Config
from promstage.sidecar.alertmanager.gossip import has_ready_peer
from promstage.sidecar.alertmanager.loader import Loader
from promstage.sidecar.alertmanager.memory import AlertMemory
from promstage.sidecar.alertmanager.monitor import Monitor
from promstage.sidecar.alertmanager.server import Addresses, Server
from promstage.sidecar.alertmanager.tls_config import write_tls_configs
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.loop import Loop
from promstage.sidecar.options import SERVICE_ACCOUNT, add_flag, address
from promstage.sidecar.quantities import byte_size
from promstage.store.restart import CaRestart

_LOAD_SECONDS, _MONITOR_SECONDS = 0.25, 2
_LONGEST_WAIT_FOR_PEER = 300


def main() -> int:
    options = _parser().parse_args()
    options.replica = options.first_replica + int(options.pod.rpartition("-")[2])
    certificate = tls.PodCertificate(options.tls)
    api = AlertmanagerApi("checker", options.checker_url, certificate.client(Identity.ALERTMANAGER))
    checker = Checker(api, options.checker_output)
    checker.reset()
    _await_certificate(certificate)
    write_tls_configs(options.tls, options.tls_output)
    return _prepare(options) if options.once else _serve(options, checker, certificate)


def _parser() -> ArgumentParser:
    parser = ArgumentParser("promstage-sidecar", description="Check and load Alertmanager's config, and take alerts.")
    add = partial(add_flag, parser)
    add("--collector", choices=["alertmanager"], required=True, help="alertmanager, for Alertmanager's pod")
    add("--pod", required=True, help="the name of this pod, which ends in its ordinal")
    add("--first-replica", type=int, default=0, help="the number of the replica whose ordinal is 0")
    add("--peers", type=address, required=True, help="the Service of all replicas, and the port of their sidecars")
    add("--source", type=Path, required=True, help="the volume of the operator's Secret")
    add("--output", type=Path, required=True, help="the folder of Alertmanager's config")
    add("--checker-output", type=Path, required=True, help="the folder of the checker's config")
    add("--tls-output", type=Path, required=True, help="the folder in which to write Alertmanager's TLS settings")
    add("--data", type=Path, required=True, help="the folder of Alertmanager's silences")
    add("--tls", type=Path, default=tls.FOLDER, help="the volume of this pod's certificate")
    add("--alertmanager-url", default="https://127.0.0.1:9093", help="the URL of Alertmanager")
    add("--memory", type=byte_size, default=0, help="the memory limit of Alertmanager")
    add("--checker-url", default="https://127.0.0.1:9096", help="the URL of the one that only checks configs")
    add("--listen", type=address, default=":19091", help="the address of /metrics and the probes")
    add("--listen-reports", type=address, default=":19095", help="the address of /status, over mutual TLS")
    add("--listen-alerts", type=address, default=":9095", help="the address of Alertmanager's API, over mutual TLS")
    add("--claim", help="with --once, wait until no other pod uses the claim NAMESPACE/NAME")
    add("--service-account", type=Path, default=SERVICE_ACCOUNT, help="with --claim, the folder of token and ca.crt")
    add("--once", action="store_true", help="wait until Alertmanager may start, write its first files, and exit")
    return parser


def _await_certificate(certificate: tls.PodCertificate) -> None:
    problem = LoopProblem()
    while not certificate.is_issued:
        problem.set("waiting for the operator to issue this pod's certificate")
        time.sleep(_LOAD_SECONDS)


def _prepare(options: Namespace) -> int:
    """Alertmanager starts with a config that cannot fail, and gets the real one once the checker has passed it."""
    if not (options.output / CONFIG_FILE).exists():
        Config().write(options.output)
    if options.claim:
        namespace, _, claim = options.claim.partition("/")
        await_sole_use(options.service_account, namespace, claim, options.pod)
    if options.replica and not (options.data / "silences").exists():
        _await_peer(options.peers)
    return 0


def _await_peer(peers: tuple[str, int]) -> None:
    """A new replica that started alone would send the notifications that the others have silenced or sent."""
    log("info", "this replica is new, and waits for another from which to learn the silences")
    deadline = time.monotonic() + _LONGEST_WAIT_FOR_PEER
    while not has_ready_peer(peers):
        if time.monotonic() > deadline:
            log("warning", "no other replica is ready, so this one starts without their silences")
            return
        time.sleep(1)


def _serve(options: Namespace, checker: Checker, certificate: tls.PodCertificate) -> int:
    api = AlertmanagerApi("alertmanager", options.alertmanager_url, certificate.client(Identity.ALERTMANAGER))
    loader = Loader(options.source, options.output, api, checker, AlertMemory(options.memory))
    monitor = Monitor(api, CaRestart(options.tls, options.replica))
    loops = [Loop(loader.step, _LOAD_SECONDS), Loop(monitor.step, _MONITOR_SECONDS)]
    for loop in loops:
        loop.start()
    addresses = Addresses(options.listen, options.listen_reports, options.listen_alerts)
    try:
        asyncio.run(Server(api.url, loader, monitor, loops).run(addresses, certificate))
    except OSError as error:
        log("error", f"cannot listen: {error}")
    return 1
