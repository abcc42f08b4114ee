"""Wires the parts of the gateway together, and serves them."""

import asyncio
import signal
from argparse import Namespace
from contextlib import AsyncExitStack

import aiohttp
from aiohttp import web

from kube.client import Client, connect
from kube.concurrently import until_one_ends
from kube.mutual_tls import Identity
from monitoring.promql.cost import Limits
from promstage import __version__
from promstage.gateway.access import Access
from promstage.gateway.alerts import Alertmanager
from promstage.gateway.call import MAX_BODY_BYTES
from promstage.gateway.errors import refusals_as_json
from promstage.gateway.guard import Guard
from promstage.gateway.options import parse_options
from promstage.gateway.peers import Peers
from promstage.gateway.queries import Queries
from promstage.gateway.reports import Reports, count
from promstage.gateway.routes import alertmanager_routes, guarded, store_routes
from promstage.gateway.rules import Rules
from promstage.gateway.store import Store
from promstage.gateway.targets import Targets
from promstage.gateway.writes import Writes
from promstage.operator.logs import configure_logs
from promstage.sidecar.tls import PodCertificate
from promstage.store.restart import CaRestart
from promstage.store.thanos import LoopbackThanos
from promstage.web.listening import application, listening, only_for

# Requests arrive until every node has taken the pod out of the Service.
_DRAIN_SECONDS = 2


def main() -> None:
    configure_logs("info", "json")
    asyncio.run(_run(parse_options()))


async def _run(options: Namespace) -> None:
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(connect=2),
        auto_decompress=False,
        skip_auto_headers=["Accept-Encoding", "Content-Type"],
        cookie_jar=aiohttp.DummyCookieJar(),
    )
    async with session, connect(None, f"promstage-gateway/{__version__}") as client:
        await _serve(options, session, client)


async def _serve(options: Namespace, session: aiohttp.ClientSession, client: Client) -> None:
    certificate = PodCertificate(options.tls)
    access = Access(client, takes_editor_tokens=options.editor_tokens)
    peers = Peers(client, options.namespace, session, certificate)
    store = Store(session, options.query_url, options.receive, options.query_memory) if options.query_url else None

    routes = list(alertmanager_routes(Alertmanager(peers))) if options.alertmanager else []
    if store:
        limits = Limits(options.max_subquery_points, options.max_expression_terms)
        queries = Queries(store, limits, options.max_series, options.max_points, options.timeout)
        writes = Writes(session, options.write_url, certificate)
        routes += store_routes(queries, writes, Rules(peers if options.evaluator else None), Targets(peers))

    async def authority(_: web.Request) -> web.Response:
        return web.Response(body=(options.tls / "ca.crt").read_bytes(), content_type="application/x-pem-file")

    def for_callers() -> web.Application:
        app = application(
            [web.get("/ca.crt", authority), *guarded(routes, guard)], refusals_as_json, max_bytes=MAX_BODY_BYTES
        )
        app.on_response_prepare.append(count)
        return app

    guard = Guard(access, options.concurrent_queries, options.timeout)
    installed = {Identity.ALERTMANAGER: options.alertmanager, Identity.EVALUATOR: options.evaluator}
    reports = Reports(access, peers, store, [each for each in installed if installed[each]])
    query = LoopbackThanos(session, store.url, CaRestart(options.tls, replica=None)) if store else None
    for_operator = application(reports.operator_routes(), only_for(Identity.OPERATOR), refusals_as_json)
    async with AsyncExitStack() as stack:
        for app, address, tls in (
            (for_callers(), options.listen_http, None),
            (for_callers(), options.listen_https, certificate.server(needs_client_certificate=False)),
            (for_operator, options.listen_reports, certificate.server()),
            (application(reports.open_routes(query)), options.listen, None),
        ):
            await stack.enter_async_context(listening(app, address, tls))
        await until_one_ends(_await_stop(), peers.watch.run(), *([store.memory.run()] if store else []))


async def _await_stop() -> None:
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    await stopping.wait()
    await asyncio.sleep(_DRAIN_SECONDS)
