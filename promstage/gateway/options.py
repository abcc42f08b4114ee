"""The command line of `python3 -m promstage.gateway`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from monitoring.limits.sizes import MAX_EXPRESSION_TERMS, MAX_SUBQUERY_POINTS
from promstage.sidecar import tls
from promstage.sidecar.options import add_flag, address
from promstage.sidecar.quantities import byte_size, duration_seconds


def parse_options() -> Namespace:
    parser = ArgumentParser(
        "promstage-gateway", description="Serve each caller the metrics and alerts that it may see."
    )
    add = partial(add_flag, parser)
    add("--listen-http", type=address, required=True, help="the address for callers, without TLS")
    add("--listen-https", type=address, required=True, help="the address for callers, with TLS")
    add("--listen", type=address, required=True, help="the address of the probes and of /metrics")
    add("--listen-reports", type=address, required=True, help="the address for the operator, with mutual TLS")
    add("--tls", type=Path, default=tls.FOLDER, help="the volume of this pod's certificate")
    add("--namespace", required=True, help="the namespace of promstage's pods")
    add("--editor-tokens", action="store_true", help="take the tokens that only a namespace's editors can make")
    add("--alertmanager", action="store_true", help="Alertmanager is installed")
    add("--evaluator", action="store_true", help="the rule evaluator is installed")

    add("--query-url", help="the URL of this pod's Thanos Query, if the store is installed")
    add("--query-memory", type=byte_size, default=0, help="the memory limit of that Query")
    add("--receive", action="append", default=[], help="Query's address for a replica of Thanos Receive")
    add("--write-url", help="the whole URL to which writes go")

    add("--timeout", type=duration_seconds, required=True, help="the longest time for a namespace's request")
    add("--concurrent-queries", type=int, required=True, help="the most requests of a namespace that run at once")
    add("--max-series", type=int, required=True, help="the most series that a namespace's query may select")
    add("--max-points", type=int, required=True, help="the most points that it may make of those series")
    add("--max-subquery-points", type=int, default=MAX_SUBQUERY_POINTS, help="as for promstage run")
    add("--max-expression-terms", type=int, default=MAX_EXPRESSION_TERMS, help="as for promstage run")
    return parser.parse_args()
