"""The link `store`: the built-in store has recent series of the targets. It is asked through the gateway."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

from monitoring.common.durations import milliseconds
from monitoring.common.regexes import literal
from monitoring.common.text import inline
from monitoring.node.meta_labels import Labels
from promstage.cli.explain.links import Chain, Link, TargetHealth
from promstage.cli.installation.gateway import Gateway, GatewayError
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.terminal.printing import first_few
from promstage.cli.terminal.times import short_duration
from status.components.store import Receive
from status.wording import counted

_MOST_TARGETS = 100
_MOST_TARGETS_WITHOUT_UP = 5
# A sample is sent, and stored, within this time of its scrape.
_DELAY_SECONDS = 60
_DOWN = "its series `up` in the store is 0"


class Instance(NamedTuple):
    """The labels by which a target's series are found."""

    job: str
    instance: str
    namespace: str

    @classmethod
    def of(cls, labels: Labels) -> Self:
        return cls(*(labels.get(name, "") for name in cls._fields))

    def __str__(self) -> str:
        return f"{{job={inline(self.job)}, instance={inline(self.instance)}}}"


async def follow_to_store(
    chain: Chain, monitor: MonitorState, installation: Installation, gateway_for: Callable[[str], Gateway]
) -> None:
    """`gateway_for` takes a namespace, or an empty one for the whole cluster."""
    if chain.broken or not (chain.targets or monitor.cluster_jobs):
        return
    operator = installation.operator
    if operator.status and not operator.condition(Receive.condition):
        chain.add(Link("store", "unknown", "not asked, as this cluster has no built-in store"))
        return
    try:
        instances = [Instance.of(target.labels) for target, _ in chain.targets]
        instances = instances or await _cluster_instances(monitor, installation, gateway_for)
        namespaces = {each.namespace for each in instances}
        gateway = gateway_for(namespaces.pop() if len(namespaces) == 1 else "")
        chain.add(await _ask(chain, list(dict.fromkeys(instances)), _recent_seconds(monitor), gateway))
    except GatewayError as error:
        chain.add(Link("store", "unknown", f"could not be asked: {error}"))


async def _cluster_instances(
    monitor: MonitorState, installation: Installation, gateway_for: Callable[[str], Gateway]
) -> list[Instance]:
    """Only the cluster collector knows its targets. Those of a trusted namespace may be in any other."""
    trusted = (installation.operator.settings or {}).get("sources", {}).get("trustedNamespaces", [])
    is_trusted = "*" in trusted or monitor.namespace in trusted
    try:
        reply = await gateway_for("" if is_trusted else monitor.namespace).get("/api/v1/targets", state="active")
    except GatewayError:
        if not is_trusted:
            raise
        reply = await gateway_for(monitor.namespace).get("/api/v1/targets", state="active")
    jobs = {job.name for job in monitor.cluster_jobs}
    return [Instance.of(each["labels"]) for each in reply["data"]["activeTargets"] if each["scrapePool"] in jobs]


def _recent_seconds(monitor: MonitorState) -> int:
    intervals = (job.fields.get("scrape_interval") or "1m" for job in (*monitor.jobs, *monitor.cluster_jobs))
    return max(map(milliseconds, intervals), default=0) // 1000 + _DELAY_SECONDS


async def _ask(chain: Chain, instances: list[Instance], seconds: int, gateway: Gateway) -> Link:
    if not instances:
        return Link("store", "unknown", "not asked, as no collector lists a target of this monitor to you")
    asked = instances[:_MOST_TARGETS]
    up = await _values(gateway, f"max by (job, instance, namespace) ({_latest('up', asked, seconds)})")
    missing = [each for each in asked if each not in up]
    # A filter may drop `up` and keep other series. Those are many, so only a few targets are searched for them.
    if missing:
        few = missing[:_MOST_TARGETS_WITHOUT_UP]
        others = await _values(gateway, f"count by (job, instance, namespace) ({_latest('', few, seconds)})")
        if not others.keys().isdisjoint(few):
            asked = [each for each in asked if each in up or each in few]
            missing = [each for each in few if each not in others]
    _add_health(chain, {each: up[each] for each in asked if each in up})
    down = [each for each in asked if up.get(each) == 0]
    targets = counted(len(asked), "target") + (f" that were looked for, of {len(instances)}" * (asked != instances))
    message = f"has series of {len(asked) - len(missing)} of {targets}, from the last {short_duration(seconds)}"
    return _link(chain, message, asked, missing, down, f"-n {gateway.namespace}" if gateway.namespace else "-A")


def _link(
    chain: Chain, message: str, asked: list[Instance], missing: list[Instance], down: list[Instance], flag: str
) -> Link:
    if not missing and not down:
        return Link("store", "ok", message)
    details = first_few([*(f"up{each} is 0" for each in down), *(f"no series has {each}" for each in missing)])
    if down:
        fix = "the scrape fails; check the endpoint's port, path and credentials"
    else:
        fix = (
            "a new target's series can take a minute; if this lasts, see whether the OperatorConfig's "
            f"collection.filter drops them or its exports lack this store; promstage query up {flag} shows the rest"
        )
    # A collector that has just seen a target up knows more than a 0 from before.
    is_broken = len(missing) == len(asked) or (len(missing) + len(down) == len(asked) and not chain.has_target_up)
    return Link("store", "broken" if is_broken else "warning", message, details, fix)


def _add_health(chain: Chain, up: dict[Instance, float]) -> None:
    """The store tells the health of the targets that no collector and no status has told."""
    stored = {each: TargetHealth("up") if value else TargetHealth("down", _DOWN) for each, value in up.items()}
    chain.targets = [
        (target, stored.get(Instance.of(target.labels), health) if health.state == "unknown" else health)
        for target, health in chain.targets
    ]
    if not chain.targets:
        chain.has_other_target_up |= any(up.values())
    chain.is_stored = bool(up)


def _latest(metric: str, instances: Sequence[Instance], seconds: int) -> str:
    jobs, names = _any_of(each.job for each in instances), _any_of(each.instance for each in instances)
    return f"last_over_time({metric}{{job=~{jobs}, instance=~{names}}}[{seconds}s])"


def _any_of(values: Iterable[str]) -> str:
    return inline("|".join(map(literal, dict.fromkeys(values))))


async def _values(gateway: Gateway, expression: str) -> dict[Instance, float]:
    reply = await gateway.call("POST", "/api/v1/query", form={"query": expression})
    if reply.get("warnings") and not reply["data"]["result"]:  # A part of the store is away, and may have the series.
        raise GatewayError(reply["warnings"][0])
    return {Instance.of(each["metric"]): float(each["value"][1]) for each in reply["data"]["result"]}
