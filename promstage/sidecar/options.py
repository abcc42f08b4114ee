"""The sidecar's command line."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from promstage.sidecar.collectors import COLLECTORS


def parse_options() -> Namespace:
    parser = _parser()
    options = parser.parse_args()
    collector = options.collector = COLLECTORS[options.collector]
    options.collector_url = options.collector_url or collector.default_url
    options.node_name = os.environ.get("NODE_NAME", "")
    if (collector.needs_node_name or options.watch) and not re.fullmatch(r"[\w.-]+", options.node_name):
        parser.error(f"the variable NODE_NAME is {options.node_name!r}; set it from the pod's spec.nodeName")
    return options


def _parser() -> ArgumentParser:
    parser = ArgumentParser("promstage-sidecar", description="Unpack the collector's config, and reload it by SIGHUP.")
    add = parser.add_argument
    add("--collector", choices=list(map(str, COLLECTORS)), default="prometheus", help="default: %(default)s")
    add("--source", type=Path, default="/etc/secrets", help="the volume of config and secrets; default: %(default)s")
    add(
        "--output",
        type=lambda text: Path(text).absolute(),
        default="/var/run/promstage/config.yaml",
        help="the file to write; the process that names it as its config is reloaded; default: %(default)s",
    )
    add("--listen", type=address, default=":19091", help="the address of /status and /healthz; default: %(default)s")
    add(
        "--collector-url",
        type=url,
        help="the URL of Prometheus (default: port 19090) or of otel's health check (13133)",
    )
    add("--once", action="store_true", help="write the output and exit")
    add(
        "--min-reload-interval",
        type=_seconds,
        default=2,
        metavar="SECONDS",
        help="the shortest time between two reloads; default: %(default)s",
    )
    add(
        "--watch",
        type=_config_map,
        metavar="NAMESPACE/NAME",
        help="watch this ConfigMap and this node's pods, and write only the jobs that may have a target here",
    )
    add(
        "--keep-jobs",
        type=_seconds,
        default=600,
        metavar="SECONDS",
        help="with --watch, how long a job stays after its last pod; default: %(default)s",
    )
    add(
        "--service-account",
        type=Path,
        default="/var/run/secrets/kubernetes.io/serviceaccount",
        help="with --watch, the folder with the token and ca.crt; default: %(default)s",
    )
    add(
        "--wait-for-collector",
        type=_seconds,
        default=0,
        metavar="SECONDS",
        help="after SIGTERM, how long to keep serving /status while the collector still runs; default: %(default)s",
    )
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
