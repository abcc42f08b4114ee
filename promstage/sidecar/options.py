"""The sidecar's command line."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from kube.mutual_tls import Identity
from promstage.sidecar.collectors import COLLECTORS
from promstage.sidecar.local_http import LocalServer
from promstage.sidecar.quantities import byte_size
from promstage.sidecar.reports import READER
from promstage.sidecar.spool.redirect import Inlet
from promstage.sidecar.tls import FOLDER, PodCertificate

_OUTPUT = "/var/run/promstage/config.yaml"
SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_WATCH_HELP = "watch this ConfigMap and this node's pods, and write only the jobs that may have a target here"
PARTS_HELP = "when this ConfigMap is spread over parts, read those from the API server"
_KEYS_HELP = "write the keys of the volume and of the parts here; the collector must have this folder at /etc/secrets"
_WEB_CONFIG_HELP = "Prometheus's --web.config.file; --once writes it, with a certificate that only this pod has"
_WAIT_HELP = "after SIGTERM, the longest wait for the collector to exit and for the spool to be sent"
_REMOVED_HELP = "how long Prometheus keeps a removed job without targets, so that it can mark the job's series stale"
_SCRAPE_ACCOUNT_HELP = "the ServiceAccount whose token scrapes send in place of the pod's"


def parse_options() -> Namespace:
    parser = _parser()
    options = parser.parse_args()
    collector = options.collector = COLLECTORS[options.collector]
    if not collector.has_api and (options.web_config or options.metrics_listen):
        parser.error("--web-config and --metrics-listen are for Prometheus; remove them")
    if options.parts and not options.keys:
        parser.error("--parts needs --keys, a folder for the keys that the parts hold")
    if not 0 <= options.shard < options.shards:
        parser.error(f"--shard must be from 0 to {options.shards - 1}, as --shards is {options.shards}")
    tls = options.web_config and PodCertificate(options.web_config.parent).client(Identity.COLLECTOR)
    options.collector_server = LocalServer(options.collector_url or collector.default_url, tls)
    if options.collector_server.url.startswith("https:") != bool(tls) and not options.once:
        parser.error("--collector-url must be https with --web-config, and http without it")
    options.output = options.output.absolute()
    options.spool = options.spool or options.output.with_name("spool")
    options.inlet = Inlet(options.spool_listen, options.output.with_name("spool-token"))
    options.node_name = os.environ.get("NODE_NAME", "")
    if (collector.needs_node_name or options.watch) and not re.fullmatch(r"[\w.-]+", options.node_name):
        parser.error(f"the variable NODE_NAME is {options.node_name!r}; set it from the pod's spec.nodeName")
    return options


def add_flag(parser: ArgumentParser, name: str, help: str, default: object = None, **more: Any) -> None:
    parser.add_argument(name, default=default, help=help if default is None else f"{help}; default: {default}", **more)


def _parser() -> ArgumentParser:
    parser = ArgumentParser("promstage-sidecar", description="Give the collector its config, and send its samples.")
    add = partial(add_flag, parser)
    add_seconds = partial(add, type=_seconds, metavar="SECONDS")
    add("--collector", choices=list(map(str, COLLECTORS)), default="prometheus", help="the kind of collector")
    add("--source", type=Path, default="/etc/secrets", help="the volume of config and secrets")
    add("--output", type=Path, default=_OUTPUT, help="the file to write; the process that has it as config is reloaded")
    add("--listen", type=address, default=":19091", help="the address of /status, /healthz and /readyz")
    add("--metrics-listen", type=address, help="an address for Prometheus's probes, and its metrics that name no job")
    add("--reports-listen", type=address, help="an address with TLS for all that names a tenant, such as the targets")
    add("--tls", type=Path, default=FOLDER, help="with --reports-listen, the folder of the collectors' certificate")
    add("--reader-namespace", help=f"with --reports-listen, accept tokens of ServiceAccount {READER} of this namespace")
    add("--web-config", _WEB_CONFIG_HELP, type=Path, metavar="FILE")
    add("--scrape-account", _SCRAPE_ACCOUNT_HELP, type=object_name, metavar="NAMESPACE/NAME")
    add("--collector-url", "the URL of Prometheus if not on 19090, or of otel's check if not on 13133", type=_any_url)
    add("--once", action="store_true", help="write the output and exit")
    add_seconds("--min-reload-interval", default=2, help="the shortest time between two reloads")
    add_seconds("--wait-for-collector", _WAIT_HELP, default=30)
    add("--spool", type=Path, help="the folder for samples that wait for a store; default: spool, beside the output")
    add("--spool-size", type=_spool_size, default="1Gi", help="past this size the spool drops its oldest samples")
    add("--spool-is-kept", action="store_true", help="the spool's folder outlives the pod, as a host path does")
    add("--spool-listen", type=address, default="127.0.0.1:19093", help="the address at which the collector writes")
    add("--last-words", type=Path, metavar="FILE", help="the container's termination message, for what the spool left")
    add("--wal", type=Path, help="Prometheus's uncompressed write-ahead log, in which each tenant's series are counted")
    add("--collector-memory", type=byte_size, default="0", help="the collector's limit, near which a tenant is paused")
    add("--watch", _WATCH_HELP, type=object_name, metavar="NAMESPACE/NAME")
    add("--parts", PARTS_HELP, type=object_name, metavar="NAMESPACE/NAME")
    add("--keys", _KEYS_HELP, type=Path, metavar="DIR")
    add("--shards", "the number of collectors that divide the jobs among them", 1, type=count)
    add("--shard", "which of them this is, from 0", 0, type=int)
    add_seconds("--keep-jobs", default=600, help="with --watch, how long a job stays after its last pod")
    add_seconds("--keep-removed-jobs", _REMOVED_HELP, default=150)
    add("--service-account", type=Path, default=SERVICE_ACCOUNT, help="the folder of the pod's token and ca.crt")
    return parser


def object_name(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([-a-z0-9]+)/([-.a-z0-9]+)", text)
    if not match:
        raise ArgumentTypeError(f"{text!r} is not like gmp-system/collector")
    return match[1], match[2]


def count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ArgumentTypeError(f"{text!r} is not like :19091 or 127.0.0.1:19091")
    return host.strip("[]"), int(port)


def url(text: str) -> str:
    if not re.fullmatch(r"http://[^/\s]+\S*", text):
        raise ArgumentTypeError(f"{text!r} is not like http://127.0.0.1:19090")
    return text.rstrip("/")


def _any_url(text: str) -> str:
    return text.rstrip("/") if re.fullmatch(r"https://[^/\s]+\S*", text) else url(text)


def _spool_size(text: str) -> int:
    if byte_size(text) < 2**20:
        raise ArgumentTypeError(f"{text!r} is too small for a spool; use 1Mi or more")
    return byte_size(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, like 2 or 0.5")
    return float(text)
