"""The command line of `promstage-sidecar --collector=evaluator`."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from functools import partial
from pathlib import Path

from promstage.sidecar import tls
from promstage.sidecar.evaluator.store import Credentials
from promstage.sidecar.options import PARTS_HELP, SERVICE_ACCOUNT, add_flag, address, count, object_name, url
from promstage.sidecar.quantities import byte_size, duration_seconds
from promstage.store.restart import GAP_SECONDS


def parse_options() -> Namespace:
    description = "Give Thanos Rule its rules, run its queries within limits, and deliver its alerts."
    parser = ArgumentParser("promstage-sidecar", description=description)
    add = partial(add_flag, parser)
    add("--collector", choices=["evaluator"], required=True, help="evaluator, for the rule evaluator's pod")
    add("--source", type=Path, default="/etc/secrets", help="the volume of rules, config and secrets")
    add("--output", type=Path, required=True, help="the folder of rule files that Thanos Rule reads")
    add("--pod", required=True, help="the name of this pod, which ends in its ordinal")
    add("--parts", PARTS_HELP, type=object_name, metavar="NAMESPACE/NAME")
    add("--shards", "the number of shards that divide the namespaces among them", 1, type=count)
    add("--replicas", "the pods of each shard, whose ordinals are in a row", 1, type=count)
    add("--listen", type=address, default=":19091", help="the address of the probes and the metrics")
    add("--listen-reports", type=address, default=":19095", help="the address of /status and /rules, over mutual TLS")
    add("--rule-url", type=url, required=True, help="the URL of Thanos Rule")
    add("--listen-http", type=address, required=True, help="where Thanos Rule sends its queries and alerts")
    add("--listen-grpc", required=True, help="where Thanos Rule fetches results that have native histograms")
    add("--external-url", required=True, help="the base of alerts' links, unless the OperatorConfig names one")
    add("--alertmanager", type=address, help="NAME.NAMESPACE:PORT of the headless Service of the chart's Alertmanager")
    add("--tls", type=Path, default=tls.FOLDER, help="the volume of this pod's certificate")
    add("--restart-gap", type=float, default=GAP_SECONDS, help="seconds between the replicas' restarts for a new CA")
    add("--service-account", type=Path, default=SERVICE_ACCOUNT, help="the folder of token and ca.crt")
    add("--outage-alert-after", default="1m", help="how long the store is down before an alert says so")
    add("--data", type=Path, help="the folder in which Thanos Rule keeps results, if it writes them to no store")
    add("--data-size", type=byte_size, default="10Gi", help="the size of that folder's volume")

    add("--query-url", required=True, help="the URL of the store, or of this pod's Thanos Query")
    add("--tenant", default="", help="the value of the header X-Scope-OrgID")
    for name in (each.name for each in fields(Credentials)):
        add(f"--{name.replace('_', '-')}", default="", help="a part of the credentials for --query-url")
    add("--store", action="append", default=[], help="the gRPC address of a Thanos Receive behind this pod's Query")
    add("--evaluator", action="append", default=[], help="the gRPC address of an evaluator behind it")
    add("--store-gateway", default="", help="the gRPC address of the store gateway behind it")
    add("--query-memory", type=byte_size, default=0, help="the memory limit of this pod's Query")

    add("--timeout", type=duration_seconds, required=True, help="the longest time for one query")
    add("--max-results", type=int, required=True, help="the most results of one rule, or 0")
    add("--max-series", type=int, required=True, help="the most series that one query may select")
    add("--max-samples", type=int, required=True, help="the most samples that one query may read")
    add("--namespace-share", type=float, required=True, help="a tenant's seconds of query time for each second")
    add("--namespace-series", type=int, required=True, help="the most series that a tenant's rules may make")
    return parser.parse_args()
