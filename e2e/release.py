"""The chart, installed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from e2e.cluster import Cluster, Object, condition
from e2e.images import Images, image_value
from e2e.waiting import eventually

CHART = Path(__file__).parents[1] / "chart"
SYSTEM = "gmp-system"
PUBLIC = "gmp-public"
OPERATOR_USER = f"system:serviceaccount:{SYSTEM}:promstage"
COLLECTORS = ("prometheus2", "prometheus3", "otel")
# By default Prometheus finds new targets every 5 s, and tries an export's old address for 40 s after a change.
SHORT_WAITS = {"extraArgs": ["--scrape.discovery-reload-interval=1s", "--storage.remote.flush-deadline=5s"]}
QUICK_POLLS = {"operator": {"extraArgs": ["--target-poll-interval=3s"]}}


def collector_values(collector: str, images: Images) -> Object:
    """The fewest values that run this collector. Replacing all collectors at once saves time."""
    own = {
        "prometheus2": {"prometheus": {"image": image_value(images.prometheus2)} | SHORT_WAITS},
        "prometheus3": {"prometheus": {"image": image_value(images.prometheus3)} | SHORT_WAITS},
        "otel": {"collector": "otel", "otel": {"image": image_value(images.otelcol)}},
    }[collector]
    return {"cluster": "e2e", "image": image_value(images.promstage), "daemonSet": {"maxUnavailable": "100%"}} | own


@dataclass
class Release:
    cluster: Cluster
    values: Object
    chart: Path = CHART

    def helm(self, verb: str, *arguments: str, stdin: str = "") -> str:
        return self.cluster.run("helm", verb, "promstage", *arguments, "--namespace=default", stdin=stdin)

    def is_installed(self) -> bool:
        return self.cluster.exists(SYSTEM, "deployment/promstage")

    def install(self, *flags: str) -> None:
        self.helm("install", str(self.chart), "--wait", "--values=-", *flags, stdin=json.dumps(self.values))

    def upgrade(self, *flags: str) -> None:
        self.helm("upgrade", str(self.chart), "--wait", "--values=-", *flags, stdin=json.dumps(self.values))

    def uninstall(self) -> None:
        self.helm("uninstall", "--wait", "--ignore-not-found")

    @contextmanager
    def changed(self, settings: Object) -> Iterator[None]:
        """Upgrade with some values changed, each named by its dotted path, and change them back afterwards."""
        try:
            self.upgrade(*(f"--set-json={path}={json.dumps(value)}" for path, value in settings.items()))
            yield
        finally:
            self.upgrade()

    @contextmanager
    def labelled(self, key: str, value: str) -> Iterator[None]:
        """Gives the operator's namespace a label for a while."""
        self.cluster.kubectl("label", f"namespace/{SYSTEM}", f"{key}={value}")
        try:
            yield
        finally:
            self.cluster.kubectl("label", f"namespace/{SYSTEM}", f"{key}-")

    def config(self) -> Object:
        return self.cluster.get(PUBLIC, "operatorconfig/config")

    def pods(self, name: str) -> list[Object]:
        """The pods of `promstage` or of `collector`."""
        return self.cluster.pods(SYSTEM, f"app.kubernetes.io/name={name}")

    def parts(self) -> list[Object]:
        """The ConfigMaps over which the nodes' config is spread."""
        return self.cluster.get(SYSTEM, "configmaps", "--selector=promstage/output=collector")["items"]

    def leader(self) -> str:
        holder = self.cluster.get(SYSTEM, "lease/promstage")["spec"]["holderIdentity"]
        names = [pod["metadata"]["name"] for pod in self.pods("promstage")]
        leaders = [name for name in names if holder.startswith(name)]
        assert leaders, f"the Lease is held by {holder!r}, not by one of {names}"
        return leaders[0]

    def await_rollout(self) -> None:
        for workload in "deployment/promstage", "daemonset/collector":
            self.cluster.await_rollout(SYSTEM, workload)
        eventually(self.leader)

    def await_loaded(self) -> Object:
        """Wait until every collector has loaded the published config, and return the status that says so."""

        def loaded() -> Object:
            config = self.config()
            assert condition(config, "Ready")["status"] == "True", config["status"]
            assert condition(config, "CollectorsReady")["status"] == "True", config["status"]
            return config["status"]

        return eventually(loaded)

    def logs(self) -> str:
        # The command fails if a pod that is being deleted disappears meanwhile.
        return eventually(lambda: _logs(self.cluster, lines=-1))


def installed_objects(cluster: Cluster) -> list[str]:
    """The namespaces and CRDs of an install that exist."""
    files = [f"--filename={CHART / name}" for name in ("crds", "files/prometheus-operator-crds.yaml")]
    crds = cluster.kubectl("create", "--dry-run=client", "--validate=false", "-o=name", *files)
    names = [f"namespace/{SYSTEM}", f"namespace/{PUBLIC}", *crds.split()]
    return cluster.kubectl("get", "--ignore-not-found", "--output=name", *names).split()


def remove_install(cluster: Cluster) -> None:
    """Remove the release, and also the namespaces and CRDs that Helm leaves."""
    Release(cluster, {}).helm("uninstall", "--ignore-not-found")
    if present := installed_objects(cluster):
        cluster.kubectl("delete", "--ignore-not-found", "--timeout=5m", *present)


def pod_report(cluster: Cluster) -> str:
    """What helps to explain a failed test."""
    pods = cluster.kubectl("get", "pods", "--all-namespaces", "--output=wide")
    warnings = cluster.kubectl("events", "--namespace", SYSTEM, "--types=Warning")
    try:
        return pods + warnings + _logs(cluster, lines=20)
    except OSError as error:
        return pods + warnings + str(error)


def _logs(cluster: Cluster, lines: int) -> str:
    selector = "--selector=app.kubernetes.io/part-of=promstage"
    return cluster.kubectl("logs", "-n", SYSTEM, selector, "--all-containers", "--prefix", f"--tail={lines}")
