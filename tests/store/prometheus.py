"""Prometheus as the store, with the flags and the config of the last release's chart."""

import subprocess

import yaml

from e2e.history import LAST_RELEASE, chart_of
from promstage.sandbox.ports import free_port
from tests.store.api import SECOND, StoreApi, page
from tests.support.programs import PROMETHEUS_3


def start_prometheus(processes, volume):
    """Returns the process and its API."""
    folder, address = processes.directory, f"127.0.0.1:{free_port()}"
    command = ["helm", "template", chart_of(LAST_RELEASE, folder), "--set=cluster=clu,store.enabled=true"]
    rendered = subprocess.check_output([*command, "--show-only=templates/store.yaml"])
    objects = {each["kind"]: each for each in yaml.safe_load_all(rendered)}
    (folder / "prometheus.yaml").write_text(objects["ConfigMap"]["data"]["config.yaml"])
    local = {
        "--config.file": folder / "prometheus.yaml",
        "--storage.tsdb.path": volume,
        "--web.listen-address": address,
    }
    arguments = objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]["args"]
    arguments = [each for each in arguments if each.partition("=")[0] not in local]
    arguments += [f"{flag}={value}" for flag, value in local.items()]
    child = processes.spawn("prometheus", [PROMETHEUS_3.server, *arguments])
    processes.await_ready("prometheus", child, lambda: page(f"http://{address}/-/ready")[0] == 200)
    return child, StoreApi(f"http://{address}")


def create_blocks(volume, samples):
    """Write samples, each of a name, a time and a value, as blocks of up to two hours."""
    volume.mkdir(parents=True, exist_ok=True)
    file = volume.with_name("samples.txt")
    file.write_text("".join(f"{name} {value} {at / SECOND}\n" for name, at, value in samples) + "# EOF\n")
    subprocess.run([PROMETHEUS_3.promtool, "tsdb", "create-blocks-from", "openmetrics", "-q", file, volume], check=True)


def block_files(volume):
    """The meta.json of each block."""
    return sorted(volume.glob("[0-9A-Z]" * 26 + "/meta.json"))
