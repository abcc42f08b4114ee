"""Sends alerts to every replica of every Alertmanager. Each has its own queue, so a slow one delays no other."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import islice
from pathlib import Path
from sys import intern

import aiohttp
import orjson
from prometheus_client import CollectorRegistry, Counter
from yarl import URL

from kube.mutual_tls import Identity
from monitoring.common.containers import grouped
from monitoring.common.models import Json
from monitoring.common.problems import format_bytes
from monitoring.outputs.rules.evaluator_config import AlertmanagerService, Tls
from promstage.sidecar.evaluator.alerts import Alerts, FiringAlerts, Labels
from promstage.sidecar.evaluator.discovery import Address, Discovery
from promstage.sidecar.evaluator.errors import LimitError
from promstage.sidecar.evaluator.files import RuleFolder
from promstage.sidecar.log import LoopProblem
from promstage.sidecar.tls import PodCertificate
from promstage.sidecar.trust import trusting
from promstage.web.relay import NO_ANSWER, cause_of

_BATCH, _BATCH_BYTES = 100, 2**20
_MOST_ALERT_BYTES = 4 * 2**20
_TOO_LARGE = f"an alert is larger than {format_bytes(_MOST_ALERT_BYTES)}; shorten its labels and annotations"
_MOST_QUEUED = 200_000
_DISCOVERY_SECONDS = 5
_RETRY_SECONDS = 2
# An empty list is sent this often, so that a dead Alertmanager shows before an alert needs it.
_IDLE_SECONDS = 15
_VERSIONS = {f"TLS1{minor}": ssl.TLSVersion(ssl.TLSVersion.TLSv1 + minor) for minor in range(4)}


class Replica:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        service: AlertmanagerService,
        address: Address,
        tls: Callable[[], ssl.SSLContext],
        sends: Counter,
        *,
        is_own: bool,
    ) -> None:
        self._session, self._service, self._tls, self._is_own = session, service, tls, is_own
        self.refused: dict[Labels, str] = {}
        """Why an alert was left out when it was last due."""
        self._url = URL.build(scheme=service.scheme, host=address[0], port=address[1], path=service.path)
        self._count = partial(sends.labels, f"{service.namespace}/{service.name}")
        self._queued, self._woken = Alerts(), asyncio.Event()
        self.problem = LoopProblem()
        self.task = asyncio.create_task(self._run())

    def send(self, alerts: Alerts) -> None:
        """A newer state of an alert replaces one that still waits."""
        self._queued |= alerts
        for labels in list(islice(self._queued, max(0, len(self._queued) - _MOST_QUEUED))):
            del self._queued[labels]
        if alerts:
            self._woken.set()

    async def _run(self) -> None:
        while True:
            self._woken.clear()
            batch = self._next_batch()
            cause = await self._post(batch)
            self._count("failed" if cause else "ok").inc()
            self.problem.set(cause and f"cannot send to {self._service.host} at {self._url.authority}: {cause}")
            if cause:
                self._queued = batch | self._queued
                await asyncio.sleep(_RETRY_SECONDS)
            elif not self._queued:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), _IDLE_SECONDS)

    def _next_batch(self) -> Alerts:
        batch, size = Alerts(), 0
        for labels in list(islice(self._queued, _BATCH)):
            alert = self._queued.pop(labels)
            if (own_size := len(orjson.dumps(alert))) > _MOST_ALERT_BYTES:
                self.refused[labels] = _TOO_LARGE
                continue
            batch[labels], size = alert, size + own_size
            if size > _BATCH_BYTES:
                break
        return batch

    async def _post(self, alerts: Alerts) -> str:
        """Returns why it failed. With its own 400, Alertmanager has kept all the alerts but the invalid ones."""
        service, is_tls = self._service, self._service.scheme == "https"
        try:
            async with self._session.post(
                self._url,
                data=orjson.dumps(list(alerts.values())),
                headers=self._headers(),
                ssl=self._tls() if is_tls else True,
                server_hostname=(service.tls.server_name or service.host) if is_tls else None,
                timeout=aiohttp.ClientTimeout(total=service.timeout_seconds),
                allow_redirects=False,
            ) as reply:
                if reply.status == HTTPStatus.OK:
                    self._note_refusals(alerts, await reply.json() if self._is_own else [""] * len(alerts))
                is_taken = reply.status // 100 == 2 or (reply.status, reply.content_type) == (400, "application/json")
                return "" if is_taken else f"it answers {reply.status}"
        except (*NO_ANSWER, ValueError) as error:
            return cause_of(error)

    def _note_refusals(self, alerts: Alerts, causes: list[str]) -> None:
        for labels, cause in zip(alerts, causes, strict=True):
            if cause:
                self.refused[labels] = intern(cause)
            else:
                self.refused.pop(labels, None)

    def _headers(self) -> dict[str, str]:
        service = self._service
        headers = {"Content-Type": "application/json", "Host": f"{service.host}:{service.port}"}
        if service.token_file:
            headers["Authorization"] = f"{service.token_type} {Path(service.token_file).read_text().strip()}"
        return headers


class Delivery:
    """`own` is the chart's Alertmanager, if it is installed. It requires the pod's `certificate`."""

    def __init__(
        self,
        folder: RuleFolder,
        firing: FiringAlerts,
        discovery: Discovery,
        own: AlertmanagerService | None,
        certificate: PodCertificate,
        registry: CollectorRegistry,
    ) -> None:
        self._folder, self._firing, self._discovery = folder, firing, discovery
        self._own, self._certificate = own, certificate
        self._replicas: dict[AlertmanagerService, dict[Address, Replica]] = {}
        name, labels = "promstage_evaluator_alert_sends", ["alertmanager", "result"]
        self._sends = Counter(name, "Requests to Alertmanagers.", labels, registry=registry)
        firing.on_send = self._send

    def report(self) -> list[Json]:
        """For each Alertmanager, its number of replicas, and the problem of each that takes no alerts."""
        return [
            {
                "name": f"{service.namespace}/{service.name}",
                "replicas": len(replicas),
                "errors": sorted(each.problem.text for each in replicas.values() if each.problem.text)[:10],
            }
            for service, replicas in self._replicas.items()
        ]

    def refusals(self) -> dict[str, LimitError]:
        """By rule id, why an Alertmanager does not get some of the rule's firing alerts."""
        refused = {labels: cause for each in self._all_replicas() for labels, cause in each.refused.items()}
        by_rule = grouped(filter(self._firing.rule_of, refused), self._firing.rule_of)
        return {
            rule_id: LimitError(f"Alertmanager has no room for {len(alerts)} of its alerts: {refused[alerts[0]]}")
            for rule_id, alerts in by_rule.items()
        }

    def _all_replicas(self) -> list[Replica]:
        return [each for replicas in self._replicas.values() for each in replicas.values()]

    async def run(self) -> None:
        # A connection for each request lets a renewed certificate take effect.
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True, limit=0)) as session:
            while True:
                services = {*self._folder.written.config.alertmanagers, *([self._own] if self._own else [])}
                for service in self._replicas.keys() - services:
                    self._follow(session, service, set())
                    del self._replicas[service]
                await asyncio.gather(*(self._discover(session, each) for each in services))
                for replica in self._all_replicas():
                    replica.refused = {key: each for key, each in replica.refused.items() if self._firing.rule_of(key)}
                await asyncio.sleep(_DISCOVERY_SECONDS)

    async def _discover(self, session: aiohttp.ClientSession, service: AlertmanagerService) -> None:
        try:
            addresses = await self._discovery.addresses(service)
        except OSError:  # While DNS fails, the replicas are probably where they were.
            addresses = set(self._replicas.get(service, ()))
        self._follow(session, service, addresses)

    def _follow(self, session: aiohttp.ClientSession, service: AlertmanagerService, addresses: set[Address]) -> None:
        replicas = self._replicas.setdefault(service, {})
        for address in replicas.keys() - addresses:
            replicas.pop(address).task.cancel()
        tls = (
            partial(self._certificate.client, Identity.ALERTMANAGER)
            if service is self._own
            else partial(_context, service.tls)
        )
        for address in addresses - replicas.keys():
            replicas[address] = Replica(session, service, address, tls, self._sends, is_own=service is self._own)
            replicas[address].send(self._firing.all())

    def _send(self, alerts: Alerts) -> None:
        for replica in self._all_replicas():
            replica.send(alerts)


def _context(tls: Tls) -> ssl.SSLContext:
    context = trusting(tls.ca_file)
    if tls.insecure_skip_verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if tls.cert_file:
        context.load_cert_chain(tls.cert_file, tls.key_file)
    if tls.min_version:
        context.minimum_version = _VERSIONS[tls.min_version]
    if tls.max_version:
        context.maximum_version = _VERSIONS[tls.max_version]
    return context
