"""The commands of docs/migration.md, as they are written there, with each Helm program."""

import json
import re
import shutil
from pathlib import Path

from e2e.cluster import Cluster, Object, condition
from e2e.images import Images, image_value
from e2e.release import CHART, PUBLIC, SHORT_WAITS, SYSTEM, Release
from e2e.shop import NAMESPACE, Shop
from e2e.store import QUICK_EXPORTS, Stores
from e2e.waiting import eventually

PAGE = CHART.parent / "docs/migration.md"


def commands_under(heading: str) -> str:
    section = PAGE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))


def install_the_references_objects(cluster: Cluster) -> None:
    cluster.kubectl("create", "--filename", str(CHART / "crds"))
    cluster.kubectl("wait", "--for=condition=Established", "--filename", str(CHART / "crds"))
    cluster.apply_manifest("reference.yaml")
    for name in "operatorconfigs", "protected-labels", "unique-ports":
        cluster.apply_manifest("reference-policy.yaml", name=name)


def config_text(config_map: Object) -> str:
    return config_map.get("data", {}).get("config.yaml", "")


def test_taking_over_and_moving_to_stock_prometheus(
    empty_cluster: Cluster, helm: str, images: Images, shop: Shop, stores: Stores, tmp_path: Path
) -> None:
    cluster, release = empty_cluster, Release(empty_cluster, {})
    program, job = shutil.which(helm), f"migrated-with-{Path(helm).name}"
    values = {"image": image_value(images.promstage), "prometheus": {"image": image_value(images.prometheus3)}}
    values["prometheus"] |= SHORT_WAITS
    (tmp_path / "images.json").write_text(json.dumps(values))
    (tmp_path / "chart").symlink_to(CHART)

    def run(script: str) -> None:
        script = script.replace("--set image.repository=REGISTRY/promstage", "--values images.json")
        cluster.run("bash", "-ec", f'cd "{tmp_path}"; set -o pipefail; helm() {{ "{program}" "$@"; }}\n{script}')

    def has_the_job() -> None:
        assert f"PodMonitoring/{NAMESPACE}/{job}/" in config_text(cluster.get(SYSTEM, "configmap/collector"))

    install_the_references_objects(cluster)
    shop.monitor(job, {"port": "metrics"}, app="agent")
    googles_daemonset = cluster.get(SYSTEM, "daemonset/collector")["spec"]

    run(commands_under("Take over"))

    assert condition(release.config(), "Ready")["status"] == "True"
    assert cluster.get(SYSTEM, "daemonset/collector")["spec"] == googles_daemonset
    has_the_job()

    stores.give_credentials()
    exports = json.dumps({"exports": QUICK_EXPORTS})
    cluster.kubectl("patch", "operatorconfig/config", "--namespace", PUBLIC, "--type=merge", "--patch", exports)

    run(commands_under("Move to stock Prometheus"))

    arrived = f'up{{job="{job}", project_id="PROJECT", location="LOCATION", cluster="NAME"}} == 1'
    stores.prometheus.await_series(f"count({arrived}) == {len(shop.agents())}")

    # docs/install.md says that replacing objects empties the outputs until the operator has written them again.
    is_helm_3 = cluster.run(helm, "version", "--short").startswith("v3")
    replace = "--force" if is_helm_3 else "--force-replace --server-side=false"
    with cluster.recorded(SYSTEM, "configmap/collector") as events:
        run(f"helm upgrade promstage ./chart --reset-then-reuse-values {replace}")
        eventually(has_the_job)
        assert "" in [config_text(event["object"]) for event in events()]
