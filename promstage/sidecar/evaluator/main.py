"""The command line and the loops of `promstage-sidecar --collector=vmalert`."""

import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from promstage.sidecar.evaluator.alertmanager import Alertmanager
from promstage.sidecar.evaluator.vmalert import CHECK_SECONDS, Vmalert
from promstage.sidecar.local_http import NotReadyError
from promstage.sidecar.loop import TICK, Loop
from promstage.sidecar.options import add_flag, address, url
from promstage.sidecar.server import serve


def main() -> int:
    options = _parser().parse_args()
    vmalert = Vmalert(options.source, options.output.absolute(), options.evaluator_url, options.alertmanager_url)
    alertmanager = options.alertmanager_url and Alertmanager(
        options.alertmanager_source, options.alertmanager_output, options.alertmanager_url
    )
    return _write_once(vmalert, alertmanager) if options.once else _serve(options, vmalert, alertmanager)


def _parser() -> ArgumentParser:
    parser = ArgumentParser("promstage-sidecar", description="Unpack the rules, and reload vmalert and Alertmanager.")
    add = partial(add_flag, parser)
    add("--collector", choices=["vmalert"], required=True, help="vmalert, for the rule evaluator's pod")
    add("--source", type=Path, default="/etc/secrets", help="the volume of rules, config and secrets")
    add("--output", type=Path, default="/var/run/promstage", help="the folder that vmalert reads")
    add("--evaluator-url", type=url, default="http://127.0.0.1:8880", help="the URL of vmalert")
    add("--alertmanager-url", type=url, help="the URL of an Alertmanager in this pod, if there is one")
    add("--alertmanager-source", type=Path, default="/etc/alertmanager/config.yaml", help="its config in the volume")
    add("--alertmanager-output", type=Path, default="/var/run/alertmanager/config.yaml", help="the copy that it reads")
    add("--listen", type=address, default=":19091", help="for /status, /rules, /healthz and /readyz")
    add("--once", action="store_true", help="write the files and exit")
    return parser


def _write_once(vmalert: Vmalert, alertmanager: Alertmanager | None) -> int:
    if alertmanager:
        alertmanager.write()
    while not (vmalert.written or vmalert.write_problem.text):
        vmalert.write()
        time.sleep(TICK)
    return 0 if vmalert.written else 1


def _serve(options: Namespace, vmalert: Vmalert, alertmanager: Alertmanager | None) -> int:
    loops = [Loop(each.step, CHECK_SECONDS) for each in (vmalert, alertmanager) if each]
    problems = [vmalert.write_problem, vmalert.load_problem, *([alertmanager.problem] if alertmanager else [])]

    def status() -> dict[str, str | None]:
        written, loaded = (each.hash if each else None for each in (vmalert.written, vmalert.loaded))
        error = "; ".join(each.text for each in problems if each.text)
        return {"written": written, "loaded": loaded, "version": None, "error": error or None}

    def readiness() -> tuple[int, object]:
        current = status()
        return 200 if current["loaded"] and not current["error"] else 503, current

    def results() -> tuple[int, object]:
        try:
            return 200, vmalert.results()
        except NotReadyError as error:
            return 503, {"error": str(error)}

    return serve(options.listen, loops, status, {"/readyz": readiness, "/rules": results})
