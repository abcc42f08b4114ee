"""Each namespace's series on the collector where it is nearest its budget, as the sidecars count them."""

from dataclasses import dataclass

import orjson

from cluster.workloads.objects import ObservedPod
from kube.concurrently import for_each
from promstage.cli.installation import collector_api
from promstage.cli.installation.installation import Installation, scrape_outputs
from promstage.cli.installation.reader import Reader
from status.targets.poll import has_reports

_AT_ONCE = 8


@dataclass(frozen=True)
class BudgetUse:
    namespace: str
    collector: str
    node: str
    series: int
    budget: int
    paused: bool

    @property
    def share(self) -> float:
        return self.series / self.budget


async def read_budgets(reader: Reader, installation: Installation, namespace: str) -> list[BudgetUse]:
    """The nearest to its budget comes first. An empty `namespace` stands for all."""
    system = installation.options.operator_namespace
    proxy, found = collector_api.PodProxy(reader, system), list[BudgetUse]()

    async def ask(pod: ObservedPod) -> None:
        try:
            uses = orjson.loads(await proxy.fetch(pod, pod.sidecar_url)("/budgets"))
            found.extend(BudgetUse(**each, collector=pod.name, node=pod.node) for each in uses if each["budget"])
        except collector_api.FAILED_CALL as error:
            reader.note(f"the budgets of some collectors: {proxy.lacking_right(error) or 'they do not answer'}")

    for output in scrape_outputs(installation.options):
        pods = await collector_api.collector_pods(reader.quiet(), system, output) or []
        await for_each((each for each in pods if each.ready and has_reports(each)), ask, _AT_ONCE)
    nearest: dict[str, BudgetUse] = {}
    for use in sorted(found, key=lambda each: (not each.paused, -each.share, each.namespace, each.collector)):
        nearest.setdefault(use.namespace, use)
    return [each for each in nearest.values() if namespace in ("", each.namespace)]
