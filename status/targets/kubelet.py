"""`status.kubeletTargets` and the condition KubeletsScraped: the health of the jobs of `kubeletScraping`."""

import asyncio
from collections.abc import Callable

from cluster.workloads.watcher import WorkloadWatcher
from kube.resources import Json
from monitoring.common.text import non_empty
from monitoring.outputs.nodes.output import ScrapeConfig
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.settings.kubelet import KUBELET_JOBS
from status.sections import Condition, Section, SectionValues
from status.targets.poll import poll
from status.targets.tally import Tally

KUBELETS_SCRAPED = "KubeletsScraped"
_FIELD = "kubeletTargets"
_FIXES = {
    "x509:": "the cluster's CA has not signed this kubelet's certificate for its address; set "
    "collection.kubeletScraping.tlsInsecureSkipVerify to true, or turn on the kubelets' serverTLSBootstrap",
    "status 401": "the kubelet does not accept service account tokens; turn on its authentication.webhook.enabled",
    "status 403": "let the service account for scrapes, in the chart promstage-scraper, get nodes/metrics",
    "deadline exceeded": "let the collectors' pods reach the kubelet's port, or raise the interval if it is under 10s",
    "dial tcp": "let the collectors' pods reach the kubelet's port",
}


class KubeletSection(Section):
    """It asks for these two jobs alone, so it works with `features.targetStatus` off too."""

    fields = (_FIELD,)
    conditions = (KUBELETS_SCRAPED,)
    health = "unrelated"  # A kubelet is a target, and not a component.

    def __init__(self, collectors: WorkloadWatcher, seconds: float, on_change: Callable[[], None]) -> None:
        self._collectors, self._seconds, self._on_change = collectors, seconds, on_change
        self._values: SectionValues | None = None
        self._polls = False

    def current(self) -> SectionValues | None:
        return self._values

    def follow(self, config: RenderedConfig) -> None:
        """`config` is the published one. A monitor that replaces one of these jobs reports its own failures."""
        jobs = {job["job_name"] for job in config.own_jobs} if isinstance(config, ScrapeConfig) else set()
        if not (isinstance(config, ScrapeConfig) and jobs.issuperset(KUBELET_JOBS)):
            self._polls, self._values = False, SectionValues({}, [])
        elif not config.collector.serves_targets:
            message = 'this collector does not report its targets; query up{job="kubelet"} in your store'
            self._polls, self._values = False, _values([], "Unknown", "NotReported", message)
        elif not self._polls:
            self._polls, self._values = True, None

    async def run(self) -> None:
        self._polls, self._values = False, None
        while True:
            await asyncio.sleep(self._seconds)
            if not self._polls:
                continue
            values = _verdict({job: await poll(self._collectors, job) for job in KUBELET_JOBS})
            if self._polls and values and values != self._values:
                self._values = values
                self._on_change()


def _verdict(tallies: dict[str, Tally]) -> SectionValues | None:
    """None while the targets wait for their first scrape."""
    jobs = [_health(name, tally) for name, tally in tallies.items()]
    if failing := next((each for each in jobs if each["unhealthyTargets"]), None):
        error = failing["lastError"]
        fix = next((f"; {fix}" for sign, fix in _FIXES.items() if sign in error), "")
        count = f"{failing['unhealthyTargets']} of {failing['activeTargets']}"
        message = f"{failing['name']} fails on {count} nodes{fix}; on {failing.get('node')}: {error}"
        return _values(jobs, "False", "ScrapeFailed", message)
    if not all(each["activeTargets"] for each in jobs):
        message = "no collector reports a kubelet; see CollectorsReady, and let the collectors list and watch nodes"
        return _values(jobs, "Unknown", "NoTargets", message)
    if not all(tally.has_healthy_target(name) for name, tally in tallies.items()):
        return None
    return _values(jobs, "True", "Scraped", f"both jobs are up on {min(each['activeTargets'] for each in jobs)} nodes")


def _health(name: str, tally: Tally) -> Json:
    status = tally.endpoint_status(name, "")
    groups = [each for each in status.get("sampleGroups", []) if "lastError" in each["sampleTargets"][0]]
    sample = groups[0]["sampleTargets"][0] if groups else {"labels": {}}
    health = {"name": name, "activeTargets": status["activeTargets"], "unhealthyTargets": tally.failed(name)}
    return health | non_empty(node=sample["labels"].get("node"), lastError=sample.get("lastError"))


def _values(jobs: list[Json], status: str, reason: str, message: str) -> SectionValues:
    return SectionValues({_FIELD: jobs} if jobs else {}, [Condition(KUBELETS_SCRAPED, status, reason, message)])
