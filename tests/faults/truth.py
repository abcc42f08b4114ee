"""Whether the outputs and every status agree with a fresh render of what the cluster holds now."""

import json
import re
import time
from base64 import b64decode
from difflib import unified_diff

from monitoring.common.monitor import key_of
from monitoring.common.problems import Problem
from monitoring.kinds.google.kinds import GOOGLE_MONITORS
from monitoring.manifests.bundle import Bundle
from monitoring.manifests.offline import render_bundle
from monitoring.outputs.spreading import spread
from monitoring.outputs.stored_config import compress
from monitoring.settings.options import Options
from tests.support.invariants import condition
from tests.support.objects import API_VERSION, CONFIG_MAP, OPERATOR_CONFIG, daemonset, resource

OPTIONS = Options(collector="prometheus", project_id="proj", location="loc", cluster="clu")
STOCK = "--collector=prometheus"
ALONE = (STOCK, "--no-leader-elect")


def without_parts():
    """Workloads whose sidecars lack --parts, so that each output stays in one ConfigMap, with one Secret."""
    nodes = daemonset("prometheus")
    return nodes, resource("apps/v1", "Deployment", "gmp-system", "collector-cluster", spec=nodes["spec"])


def converge(world, seconds=60):
    """The deadline is there to end a failing test, not to time a passing one."""
    deadline = time.monotonic() + seconds
    while untrue := next(untruths(world), None):
        assert time.monotonic() < deadline, untrue
        time.sleep(0.15)


def untruths(world):
    status = world.status()
    if (status.get("stage"), status.get("stageStatus")) != ("complete", "success"):
        yield f"the status is {status}"
    monitors, secrets = _monitors(world), _secrets(world)
    lacking = [key for key, monitor in monitors.items() if not _keys_of(monitor) <= secrets.keys()]
    draft = _render(world, monitors.values(), dict.fromkeys(lacking, Problem((), "a Secret is missing"))).config
    metadata = (world.get(CONFIG_MAP) or {}).get("metadata", {})
    is_spread = "promstage/output" in metadata.get("labels", {})
    stored = (spread if is_spread else compress)(draft)
    draft, parts = stored.config, sorted(stored.parts.by_namespace.items()) if stored.parts else ()
    pages = [*stored.files[0].file.pages, *(page for _, part in parts for page in part.pages)]
    accepted = {key for key in draft.cache.rendered if not draft.rejection(key)}
    if (published := world.config_text()) != (
        fresh := b"".join(text for page in pages for text in page.parts).decode()
    ):
        yield "\n".join(unified_diff(published.split("\n"), fresh.split("\n"), "published", "fresh", n=0))[:3000]
    if world.copied() != {name: secrets[name] for key in accepted for name in _keys_of(monitors[key])}:
        yield f"the Secret holds {world.copied()}"
    counts = {**draft.counts._asdict(), "rejected": len(monitors) - len(accepted)}
    hash = metadata.get("annotations", {}).get("promstage/config-hash")
    if is_spread:
        hash = (
            (world.get(resource("v1", "ConfigMap", "gmp-system", "collector.version")) or {})
            .get("data", {})
            .get("hash")
        )
    if (status["monitors"], status["config"]["hash"], hash) != (counts, stored.hash, stored.hash):
        yield f"the status is {status}, not about {counts} and {stored.hash}"
    for key, monitor in monitors.items():
        if _verdict(monitor) != (str(key in accepted), monitor["metadata"]["generation"]):
            yield f"{key} has the status {monitor.get('status')}"


def files_of(config_text):
    """The keys of the collectors' Secret that a config reads."""
    return set(re.findall(r'/etc/secrets/([^"]+)', config_text))


def failures(world):
    """Every failed status that the OperatorConfig has had."""
    return [obj["status"] for obj in list(world.history) if obj["status"].get("stageStatus") == "failed"]


def _monitors(world):
    listed = (
        each
        for kind in GOOGLE_MONITORS
        for each in world.api.json("GET", f"/apis/{API_VERSION}/{kind.plural}")["items"]
    )
    return {key_of(m["kind"], m["metadata"].get("namespace", ""), m["metadata"]["name"]): m for m in listed}


def _secrets(world):
    return {
        f"secret_{each['metadata']['namespace']}_{each['metadata']['name']}_{key}": b64decode(value).decode()
        for each in world.api.json("GET", "/api/v1/secrets")["items"]
        for key, value in each.get("data", {}).items()
    }


def _keys_of(monitor):
    """These tests use Secrets as bearer tokens alone."""
    uses = (each["authorization"] for each in monitor["spec"]["endpoints"] if "authorization" in each)
    refs = (use["credentials"]["secret"] for use in uses)
    return {f"secret_{monitor['metadata']['namespace']}_{ref['name']}_{ref['key']}" for ref in refs}


def _render(world, monitors, rejected):
    bundle = Bundle("default", "gmp-public")
    for obj in (world.get(OPERATOR_CONFIG), *monitors):
        manifest = {**obj, "metadata": {**obj["metadata"], "managedFields": []}}
        manifest.pop("status", None)
        bundle.read(obj["metadata"]["name"], json.dumps(manifest).encode())
    return render_bundle(bundle, OPTIONS, "nodes", rejected).stored


def _verdict(monitor):
    status = monitor.get("status", {})
    return (condition(status, "ConfigurationCreateSuccess") or {}).get("status"), status.get("observedGeneration")
