"""`explain` on a cluster. It reads further objects only when the links checked so far need them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from cluster.observed import resource_of
from kube.errors import ApiError
from kube.resources import NODES, PODS, WORKLOADS, Json, Resource
from monitoring.common.labels import LabelSelector
from monitoring.common.problems import Invalid
from monitoring.common.service import Service
from monitoring.kinds.registry import KINDS
from monitoring.node.discovery import Candidate
from promstage.cli.explain.chain import explain_candidates, explain_monitor
from promstage.cli.explain.collector_reader import CollectorReader
from promstage.cli.explain.explanation import Explanation
from promstage.cli.explain.links import Chain
from promstage.cli.explain.observations import Observations
from promstage.cli.explain.routes_reader import observe_routes
from promstage.cli.explain.rules import check_rule_name
from promstage.cli.explain.rules_reader import observe_rules
from promstage.cli.explain.store import follow_to_store
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.gateway import Gateway
from promstage.cli.installation.installation import Installation, read_installation
from promstage.cli.installation.live_monitors import (
    live_monitors,
)
from promstage.cli.installation.monitors import MonitorState, key_of_object, listed_kinds, role_of
from promstage.cli.installation.reader import Reader
from promstage.cli.terminal.arguments import KindAndName
from promstage.cli.terminal.errors import CommandError
from status.findings import COLLECTION_FAILED, COLLECTION_RECOVERED
from status.targets.failures import TARGETS_FAILING, TARGETS_RECOVERED

Follow = Callable[[Observations], list[Chain]]
_STORE_SECONDS = 15


@dataclass(frozen=True)
class ClusterExplainer:
    """Monitors are read before the config, since the operator writes their status after it."""

    reader: Reader
    namespace: str
    flags: Mapping[str, Any]
    collector_urls: Sequence[str]
    rule: str = ""

    async def explain(self, subject: KindAndName) -> Explanation:
        installation, chains = await (self._monitor(subject) if subject.is_monitor else self._candidates(subject))
        if not installation.config and not installation.options.cluster and any(chain.targets for chain in chains):
            self.reader.note("the labels project_id, location and cluster: they are among the operator's settings")
        key = subject.key(self.namespace)
        return Explanation(key, chains, "published" if installation.config else "local", self.reader.unseen)

    async def _monitor(self, subject: KindAndName) -> tuple[Installation, list[Chain]]:
        kind = KINDS[subject.kind]
        obj = await self._named(resource_of(kind), subject)
        namespace = self.namespace if kind.namespaced else ""
        others, _ = await self._monitor_objects(self.reader.quiet(), role_of(kind), namespace)
        installation = await read_installation(self.reader, self.flags)
        services = await self._services(namespace, needs_all=kind.services is not None)
        objects = [obj, *(each for each in others if key_of_object(each) != key_of_object(obj))]
        monitors = await live_monitors(self.reader, installation, objects, services or [])
        monitors += _unlisted(installation, monitors, namespace)
        monitor = monitors[0]
        check_rule_name(self.rule, monitor)
        if monitor.holds_rules:
            seen = await observe_rules(self.reader, installation, monitor, self._gateways(installation), self.rule)
            return installation, [explain_monitor(monitor, seen)]
        if monitor.holds_routes:
            return installation, [explain_monitor(monitor, await observe_routes(self.reader, installation, monitor))]
        seen = await self._with_candidates(Observations(installation, None, monitors, _parsed(services)), monitor)
        if kind.verdict == "event":
            failure = await self.reader.quiet().lasting_failure(monitor.obj, TARGETS_FAILING, TARGETS_RECOVERED)
            finding = await self.reader.quiet().lasting_failure(monitor.obj, COLLECTION_FAILED, COLLECTION_RECOVERED)
            seen = replace(seen, failed_scrapes=failure, failed_collection=finding)
        if monitor.cluster_jobs:
            collector_reader = CollectorReader(self.reader, installation, [])
            seen = replace(seen, cluster_collectors=await collector_reader.ask_cluster_collector())
        is_direct = monitor.namespace and not monitor.uses_services
        if is_direct and seen.candidates and _selects_nothing([explain_monitor(monitor, seen)]):
            seen = replace(seen, candidates=CandidateIndex([*seen.candidates.all, *await self._elsewhere(monitor)]))
        chains = await self._with_collectors(installation, seen, lambda now: [explain_monitor(monitor, now)])
        return installation, await self._with_store(installation, seen, chains)

    async def _candidates(self, subject: KindAndName) -> tuple[Installation, list[Chain]]:
        candidates = await self._candidates_of(subject)
        role, namespace = candidates[0].role, candidates[0].namespace
        objects, is_partial = await self._monitor_objects(self.reader, role, namespace)
        installation = await read_installation(self.reader, self.flags)
        if is_partial and not objects and not installation.config:
            raise CommandError(f"you may read no monitor that could select {candidates[0]}, nor the published config")
        services = await self._services(namespace, needs_all=False) if namespace else None
        monitors = await live_monitors(self.reader, installation, objects, services or [])
        monitors += _unlisted(installation, monitors, namespace)
        seen = Observations(
            installation, None, monitors, _parsed(services), is_partial=is_partial and not installation.config
        )
        if namespace and _selects_nothing(explain_candidates(candidates, seen)):
            seen = replace(seen, monitors=[*monitors, *await self._monitors_elsewhere(role)])
        chains = await self._with_collectors(installation, seen, lambda now: explain_candidates(candidates, now))
        return installation, await self._with_store(installation, seen, chains)

    def _gateways(self, installation: Installation) -> Callable[[str], Gateway]:
        places = installation.options.operator_namespace, self.flags.get("operator_namespace")
        return cache(partial(Gateway, self.reader.client, *places, seconds=_STORE_SECONDS))

    async def _with_store(self, installation: Installation, seen: Observations, chains: list[Chain]) -> list[Chain]:
        gateway_for = self._gateways(installation)
        monitors = {each.key: each for each in seen.monitors}
        for chain in (each for each in chains if each.monitor):
            await follow_to_store(chain, monitors[chain.monitor], installation, gateway_for)
        return chains

    async def _with_collectors(self, installation: Installation, seen: Observations, follow: Follow) -> list[Chain]:
        chains = follow(seen)
        targets = [target for chain in chains for target, _ in chain.targets]
        if not targets:
            return chains
        collector_reader, urls = CollectorReader(self.reader, installation, targets), self.collector_urls
        collectors = await (collector_reader.ask_urls(urls) if urls else collector_reader.ask_daemonset())
        seen = replace(seen, collectors=collectors, samples=collector_reader.samples)
        working = [chain for chain in follow(seen) if not chain.broken]
        jobs = {job.name: job for monitor in seen.monitors for job in monitor.jobs}
        await collector_reader.read_pages(
            jobs, [each for chain in working for each, health in chain.targets if health.state != "down"]
        )
        return follow(seen)

    async def _named(self, resource: Resource, subject: KindAndName) -> Json:
        namespace, key = self.namespace if resource.namespaced else "", subject.key(self.namespace)
        obj = await self.reader.get(resource, namespace, subject.name)
        if obj is None:
            raise CommandError(f"you may not get {key}")
        if obj:
            return obj
        named = {"fieldSelector": f"metadata.name={subject.name}"}
        places = await self.reader.each(resource, "", lambda each: each["metadata"].get("namespace"), **named)
        raise CommandError(f"{key} does not exist" + (f"; try -n {places[0]}" if places else ""))

    async def _monitor_objects(self, reader: Reader, role: str, namespace: str) -> tuple[list[Json], bool]:
        """The monitors that may select a pod of `namespace`, or a node. Also whether a list was forbidden."""
        kinds = [kind for kind in listed_kinds() if role and role_of(kind) == role]
        kinds = [kind for kind in kinds if namespace or not kind.namespaced]
        lists = [(kind, await (reader.quiet() if kind.source else reader).objects(kind, namespace)) for kind in kinds]
        is_partial = any(found is None and not kind.source for kind, found in lists)
        return [obj for _, found in lists for obj in found or []], is_partial

    async def _services(self, namespace: str, *, needs_all: bool) -> list[Json] | None:
        """Unless the monitor selects Services, they only improve the advice."""
        everywhere = await self.reader.quiet().services("") if needs_all else None
        if everywhere is not None:
            return everywhere
        return await (self.reader if needs_all else self.reader.quiet()).services(namespace)

    async def _candidates_of(self, subject: KindAndName) -> list[Candidate]:
        if subject.kind == NODES.kind:
            return [Candidate.of_node(await self._named(NODES, subject))]
        if subject.kind == PODS.kind:
            return [Candidate.of_pod(await self._named(PODS, subject))]
        if subject.kind not in WORKLOADS:
            raise CommandError(f"name one of the pods of this {subject.kind}, or pass its manifest with -f")
        selector = LabelSelector.of((await self._named(WORKLOADS[subject.kind], subject))["spec"]["selector"])
        pods = await self.reader.each(PODS, self.namespace, Candidate.of_pod, labelSelector=str(selector))
        if not pods:
            cause = "you may not list its pods" if pods is None else "it has no pod; pass its manifest with -f"
            raise CommandError(f"cannot explain {subject.key(self.namespace)}: {cause}")
        return pods

    async def _with_candidates(self, seen: Observations, monitor: MonitorState) -> Observations:
        if monitor.role == "node":
            return replace(seen, candidates=_indexed(await self.reader.each(NODES, "", Candidate.of_node)))
        if monitor.role != "pod":
            return seen
        is_confined = monitor.namespace and all(job.only_namespace == monitor.namespace for job in monitor.jobs)
        pods = await self.reader.each(PODS, monitor.namespace if is_confined else "", Candidate.of_pod)
        if pods is not None or is_confined:
            return replace(seen, candidates=_indexed(pods))
        pods = await self.reader.each(PODS, self.namespace, Candidate.of_pod)
        return replace(seen, candidates=_indexed(pods), is_partial=True)

    async def _elsewhere(self, monitor: MonitorState) -> list[Candidate]:
        """The pods of other namespaces that have the labels which the monitor selects."""
        found = None
        with suppress(ApiError, Invalid, KeyError):  # A monitor's selector may be one that Kubernetes refuses.
            if selector := str(LabelSelector.of(monitor.obj["spec"]["selector"])):
                found = await self.reader.each(PODS, "", Candidate.of_pod, labelSelector=selector)
        return [each for each in found or [] if each.namespace != monitor.namespace]

    async def _monitors_elsewhere(self, role: str) -> list[MonitorState]:
        """The monitors of other namespaces, without their jobs. One of them may be in the wrong namespace."""
        kinds = [kind for kind in KINDS.values() if kind.target_role == role and kind.namespaced and not kind.services]
        objects = [
            obj
            for kind in kinds
            for obj in await (self.reader.quiet() if kind.source else self.reader).objects(kind, "") or []
        ]
        monitors = (MonitorState(key_of_object(obj), [], obj) for obj in objects)
        return [each for each in monitors if each.namespace != self.namespace]


def _unlisted(installation: Installation, listed: list[MonitorState], namespace: str) -> list[MonitorState]:
    """Monitors that were not listed, and the OperatorConfig's own jobs, are still known from the published config."""
    known = {each.key for each in listed}
    trusted = (installation.operator.settings or {}).get("sources", {}).get("trustedNamespaces", [])
    stubs = (MonitorState(key, []) for key in installation.published_keys() if key not in known)
    return [installation.published_monitor(each.key) for each in stubs if _may_reach(each, namespace, trusted)]


def _may_reach(monitor: MonitorState, namespace: str, trusted: list[str]) -> bool:
    is_trusted = monitor.kind and monitor.kind.source and (monitor.namespace in trusted or "*" in trusted)
    return monitor.namespace in ("", namespace) or bool(namespace and is_trusted)


def _parsed(services: list[Json] | None) -> list[Service] | None:
    return None if services is None else list(map(Service.of, services))


def _indexed(candidates: list[Candidate] | None) -> CandidateIndex | None:
    return None if candidates is None else CandidateIndex(candidates)


def _selects_nothing(chains: list[Chain]) -> bool:
    return all(chain.broken and chain.broken.name == "selector" for chain in chains)
