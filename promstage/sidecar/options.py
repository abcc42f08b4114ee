"""The sidecar's command line."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from promstage.sidecar.collectors import COLLECTORS

_OUTPUT = "/var/run/promstage/config.yaml"
SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_WATCH_HELP = "watch this ConfigMap and this node's pods, and write only the jobs that may have a target here"


def parse_options() -> Namespace:
    parser = _parser()
    options = parser.parse_args()
    collector = options.collector = COLLECTORS[options.collector]
    options.collector_url = options.collector_url or collector.default_url
    options.output = options.output.absolute()
    options.node_name = os.environ.get("NODE_NAME", "")
    if (collector.needs_node_name or options.watch) and not re.fullmatch(r"[\w.-]+", options.node_name):
        parser.error(f"the variable NODE_NAME is {options.node_name!r}; set it from the pod's spec.nodeName")
    return options


def add_flag(parser: ArgumentParser, name: str, help: str, default: object = None, **more: Any) -> None:
    parser.add_argument(name, default=default, help=help if default is None else f"{help}; default: {default}", **more)


def _parser() -> ArgumentParser:
    parser = ArgumentParser("promstage-sidecar", description="Unpack the collector's config, and reload it by SIGHUP.")
    add = partial(add_flag, parser)
    add_seconds = partial(add, type=_seconds, metavar="SECONDS")
    add("--collector", choices=list(map(str, COLLECTORS)), default="prometheus", help="the kind of collector")
    add("--source", type=Path, default="/etc/secrets", help="the volume of config and secrets")
    add("--output", type=Path, default=_OUTPUT, help="the file to write; the process that has it as config is reloaded")
    add("--listen", type=address, default=":19091", help="the address of /status and /healthz")
    add("--collector-url", type=url, help="the URL of Prometheus if not on 19090, or of otel's check if not on 13133")
    add("--once", action="store_true", help="write the output and exit")
    add_seconds("--min-reload-interval", default=2, help="the shortest time between two reloads")
    add_seconds("--wait-for-collector", default=0, help="after SIGTERM, the longest wait for the collector to exit")
    add("--watch", _WATCH_HELP, type=_config_map, metavar="NAMESPACE/NAME")
    add_seconds("--keep-jobs", default=600, help="with --watch, how long a job stays after its last pod")
    add("--service-account", type=Path, default=SERVICE_ACCOUNT, help="with --watch, the folder of token and ca.crt")
    return parser


def _config_map(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([-a-z0-9]+)/([-.a-z0-9]+)", text)
    if not match:
        raise ArgumentTypeError(f"{text!r} is not like gmp-system/collector")
    return match[1], match[2]


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ArgumentTypeError(f"{text!r} is not like :19091 or 127.0.0.1:19091")
    return host.strip("[]"), int(port)


def url(text: str) -> str:
    if not re.fullmatch(r"http://[^/\s]+\S*", text):
        raise ArgumentTypeError(f"{text!r} is not like http://127.0.0.1:19090")
    return text.rstrip("/")


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, like 2 or 0.5")
    return float(text)
