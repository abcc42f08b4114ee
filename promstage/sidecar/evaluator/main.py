"""Wires the parts of the evaluator's sidecar together, and serves them."""

import asyncio
from argparse import Namespace
from dataclasses import fields

import aiohttp
from aiohttp import web
from prometheus_client import CollectorRegistry

from kube.mutual_tls import Identity
from monitoring.common.shards import Shard
from monitoring.outputs.rules.evaluator_config import AlertmanagerService, Tls
from promstage.sidecar.evaluator.alerts import FiringAlerts
from promstage.sidecar.evaluator.delivery import Delivery
from promstage.sidecar.evaluator.discovery import Discovery
from promstage.sidecar.evaluator.files import RuleFolder
from promstage.sidecar.evaluator.limits import LimitedQueries, Limits
from promstage.sidecar.evaluator.options import parse_options
from promstage.sidecar.evaluator.outage import Outages
from promstage.sidecar.evaluator.probes import NAMESPACED_GROUPS, Probes
from promstage.sidecar.evaluator.queries import QueryApi
from promstage.sidecar.evaluator.reports import Reports
from promstage.sidecar.evaluator.retention import keep_within
from promstage.sidecar.evaluator.ruler import Ruler
from promstage.sidecar.evaluator.saved_alerts import SavedAlerts
from promstage.sidecar.evaluator.store import Credentials, Endpoints, Store
from promstage.sidecar.parts import PartsReader
from promstage.sidecar.tls import PodCertificate
from promstage.store.memory import MemoryGuard
from promstage.store.restart import CaRestart
from promstage.store.thanos import LoopbackThanos
from promstage.web.listening import application, listening, only_for

_MAX_REQUEST_BYTES = 256 * 2**20


def main() -> int:
    asyncio.run(_run(parse_options()))
    return 0


async def _run(options: Namespace) -> None:
    # Each caller sets its own time limit.
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session, asyncio.TaskGroup() as tasks:
        registry, limits, store = CollectorRegistry(), _limits(options), _store(session, options)
        pod = options.pod if options.data else ""
        shard = Shard.of_ordinal(options.pod, options.shards, options.replicas)
        parts = options.parts and PartsReader(
            options.service_account, options.parts, options.output.with_name(".parts")
        )
        folder = RuleFolder(options.output.absolute(), options.external_url, options.outage_alert_after, pod, shard)
        ruler, outages = Ruler(session, options.rule_url, options.source, folder, parts), Outages(store, pod)
        memory = MemoryGuard(session, options.query_url, options.query_memory)
        limited = LimitedQueries(store, memory, limits)
        queries = QueryApi(folder, store, outages, limited, limits, registry, keeps_results=bool(options.data))
        saved = SavedAlerts(options.data) if options.data else None
        firing = FiringAlerts(folder, queries.lacks_store, options.external_url if options.store else "", saved)
        certificate = PodCertificate(options.tls)
        discovery, own = Discovery(options.service_account), _own_alertmanager(options)
        delivery = Delivery(folder, firing, discovery, own, certificate, registry)
        reports = Reports(ruler, queries, outages, delivery)
        probes = Probes(ruler, registry, *_programs(session, options))

        # Rule starts once the sidecar's port answers, and restores `for` only for the rules that it finds then.
        await ruler.first_write()
        grpc_server = await queries.histograms.serve(options.listen_grpc)
        for_rule = [
            web.post("/api/v1/query", queries.instant),
            web.get("/api/v1/query_range", queries.range),
            web.post("/api/v2/alerts", firing.receive),
        ]
        for_operator = application(reports.routes(), only_for(Identity.OPERATOR, Identity.GATEWAY))
        async with (
            listening(application(for_rule, max_bytes=_MAX_REQUEST_BYTES), options.listen_http),
            listening(for_operator, options.listen_reports, certificate.server()),
            listening(application(probes.routes()), options.listen),
        ):
            for part in ruler, outages, memory, queries, firing, delivery:
                tasks.create_task(part.run())
            if options.data:
                tasks.create_task(keep_within(options.data, options.data_size))
            await grpc_server.wait_for_termination()


def _programs(session: aiohttp.ClientSession, options: Namespace) -> tuple[LoopbackThanos, LoopbackThanos | None]:
    """Rule and Query. A Rule that keeps no results serves no other pod, and its remote write follows a new CA."""
    turn = 1 + int(options.pod.rpartition("-")[2])  # The store's first replica has the first turn.
    restart = CaRestart(options.tls, turn, options.restart_gap)
    rule = LoopbackThanos(session, options.rule_url, restart if options.data else None, NAMESPACED_GROUPS)
    return rule, LoopbackThanos(session, options.query_url, restart) if options.store else None


def _limits(options: Namespace) -> Limits:
    return Limits(
        timeout=options.timeout,
        results=options.max_results,
        series=options.max_series,
        samples=options.max_samples,
        namespace_share=options.namespace_share,
        namespace_series=options.namespace_series,
    )


def _store(session: aiohttp.ClientSession, options: Namespace) -> Store:
    credentials = Credentials(*(getattr(options, each.name) for each in fields(Credentials)))
    endpoints = (
        Endpoints(options.store, options.evaluator, options.store_gateway, options.replicas) if options.store else None
    )
    return Store(session, options.query_url.rstrip("/"), credentials, options.tenant, endpoints)


def _own_alertmanager(options: Namespace) -> AlertmanagerService | None:
    if not options.alertmanager:
        return None
    host, port = options.alertmanager
    name, _, namespace = host.partition(".")
    return AlertmanagerService(namespace=namespace, name=name, port=port, scheme="https", tls=Tls(server_name=name))
