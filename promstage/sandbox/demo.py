"""The steps of `promstage demo`. Everything that it prints comes from real programs."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distribution
from typing import Any

import typer

from promstage.sandbox.collector import Collector
from promstage.sandbox.errors import SandboxError
from promstage.sandbox.plane import ControlPlane
from promstage.sandbox.ports import free_port
from promstage.sandbox.programs import program
from promstage.sandbox.sample import create_pod, start_sample_server
from promstage.sandbox.store import Store

PROMSTAGE = [sys.executable, "-m", "promstage"]
NODE = "node-1"
_CONFIG = "/apis/monitoring.googleapis.com/v1/namespaces/gmp-public/operatorconfigs/config"
_WEB = "/apis/monitoring.googleapis.com/v1/namespaces/shop/podmonitorings/web"
_RULES = "/api/v1/namespaces/gmp-system/configmaps/rules-generated"
_SHOW_CONFIG = ("-n", "gmp-public", "get", "operatorconfig")
_TIMEOUT_SECONDS = 120


def run_demo(*, keep: bool) -> None:
    program("etcd")  # This fetches all programs, or says why it cannot, before anything has started.
    _heading("Starting etcd, kube-apiserver and two Prometheus servers on loopback")
    with ControlPlane() as plane, Collector(plane, NODE) as collector:
        demo = _Demo(plane, Store(plane))
        demo.install(start_sample_server())
        demo.start_operator(collector)
        demo.show_series()
        demo.show_status()
        demo.show_failure_and_recovery()
        demo.show_alert()
        if keep:
            demo.keep_running(collector)
    _heading("Done. Everything that the demo started has been stopped.")


class _Demo:
    def __init__(self, plane: ControlPlane, store: Store) -> None:
        self._plane, self._store = plane, store

    def install(self, port: int) -> None:
        _heading("Installing the CRDs and the examples")
        for flags, verb in (([], ["apply", "--server-side"]), (["--prometheus-operator"], ["create"])):
            _command(f"{shlex.join(['promstage', 'crds', *flags])} | {shlex.join(['kubectl', *verb])} -f -")
            crds = subprocess.run([*PROMSTAGE, "crds", *flags], capture_output=True, text=True, check=True).stdout
            typer.echo(self._plane.kubectl(*verb, "-f", "-", stdin=crds), nl=False)
        _wait("the CRDs", lambda: self._plane.kubectl("wait", "--for=condition=Established", "crd", "--all"))
        for namespace in ("gmp-system", "gmp-public"):
            self._plane.kubectl("create", "namespace", namespace)
        _command("kubectl apply --recursive -f examples/")
        examples = str(distribution("promstage").locate_file("promstage/examples"))
        typer.echo(self._plane.kubectl("apply", "--recursive", "-f", examples), nl=False)
        url = [{"op": "replace", "path": "/exports/0/url", "value": f"{self._store.url}/api/v1/write"}]
        self._plane.kubectl(
            "-n", "gmp-public", "patch", "operatorconfig", "config", "--type=json", "-p", json.dumps(url)
        )
        labels = {"app": "web", "app.kubernetes.io/version": "1.4.2"}
        create_pod(self._plane, port, name="web-0", namespace="shop", node=NODE, labels=labels)
        create_pod(self._plane, port, name="cart-0", namespace="shop", node=NODE, labels={"app": "cart"})
        typer.echo(f"The export now points at the second Prometheus, and the pods web-0 and cart-0 run on {NODE}.")

    def start_operator(self, collector: Collector) -> None:
        _heading("Starting the operator")
        run = ["run", "--collector=prometheus", f"--prometheus-version={collector.major_version()}", "--cluster=demo"]
        run.append(f"--collector-url={collector.url}")
        _command(shlex.join(["promstage", *run]))
        quiet = ["--probe-addr=0", "--metrics-addr=0", "--target-poll-interval=1s"]
        operator = self._plane.spawn("operator", [*PROMSTAGE, *run, *quiet], _without_settings())
        self._plane.await_ready("operator", operator, lambda: self._status().get("stage") == "complete")
        self._kubectl(*_SHOW_CONFIG)

    def show_series(self) -> None:
        _heading("The collector scrapes web-0 for the PodMonitoring and cart-0 for the ServiceMonitor. The store has:")
        for pod in ("web-0", "cart-0"):
            self._show_query(f'sample_requests_total{{pod="{pod}"}}')
        _wait("a healthy target", lambda: self._status(_WEB).get("targets") == {"active": 1, "unhealthy": 0})
        self._kubectl("get", "podmonitorings,clusterpodmonitorings", "--all-namespaces")

    def show_status(self) -> None:
        _heading("All six stages have succeeded")
        _wait("a complete pass", lambda: self._status().get("stage") == "complete")
        self._kubectl("-n", "gmp-public", "wait", "--for=condition=Healthy", "--timeout=2m", "operatorconfig/config")
        self._promstage_status()

    def show_failure_and_recovery(self) -> None:
        _heading("Deleting the export's Secret: the first stage fails and retries, and the last good config stays")
        self._kubectl("-n", "gmp-public", "delete", "secret", "metrics-store")
        _wait("three attempts", lambda: self._status().get("attempts", 0) >= 3)
        self._kubectl(*_SHOW_CONFIG)
        self._promstage_status()
        _heading("Creating the Secret again")
        self._kubectl("-n", "gmp-public", "create", "secret", "generic", "metrics-store", "--from-literal=token=new")
        self._kubectl("-n", "gmp-public", "wait", "--for=condition=Ready", "operatorconfig/config")
        _wait("the event", lambda: "StageRecovered" in self._plane.kubectl("-n", "gmp-public", "get", "events"))
        self._kubectl(*_SHOW_CONFIG)
        self._kubectl("-n", "gmp-public", "get", "events")

    def show_alert(self) -> None:
        _heading("The operator has published the rule of examples/rules.yaml, and limited it to its namespace")
        rules = _wait("the rule", lambda: self._plane.api.json("GET", _RULES)["data"].get("rules__shop__web.yaml"))
        typer.echo(rules, nl=False)
        self._store.load_rules(rules)
        _heading("Adding the pod web-1, which does not answer. The store's Prometheus evaluates that file")
        create_pod(self._plane, free_port(), name="web-1", namespace="shop", node=NODE, labels={"app": "web"})
        for alert in _wait("the alert", self._store.firing_alerts):
            typer.echo(f"firing: {_series(alert['labels'].pop('alertname'), alert['labels'])}")
            typer.echo(f"  summary: {alert['annotations']['summary']}")
        typer.echo(
            "The demo ends here. In a cluster, Thanos Rule evaluates the file and sends the alert to Alertmanager."
        )

    def keep_running(self, collector: Collector) -> None:
        _heading("Still running. In another terminal:")
        typer.echo(f"  export KUBECONFIG={shlex.quote(str(self._plane.admin_kubeconfig))}")
        typer.echo(f'  export PATH={shlex.quote(str(program("kubectl").parent))}:"$PATH"')
        typer.echo(f"The collector is at {collector.url}, the store at {self._store.url}. Ctrl-C stops everything.")
        with suppress(KeyboardInterrupt):
            signal.pause()

    def _show_query(self, selector: str) -> None:
        for series in _wait(selector, lambda: self._store.query(selector)):
            typer.echo(f"{_series(series['metric'].pop('__name__'), series['metric'])} {series['value'][1]}")

    def _status(self, path: str = _CONFIG) -> Any:
        return self._plane.api.json("GET", path).get("status", {})

    def _promstage_status(self) -> None:
        _command("promstage status")
        environment = os.environ | _without_settings() | {"KUBECONFIG": str(self._plane.admin_kubeconfig)}
        subprocess.run([*PROMSTAGE, "status"], env=environment, check=False)

    def _kubectl(self, *args: str) -> None:
        _command(shlex.join(["kubectl", *args]))
        typer.echo(self._plane.kubectl(*args), nl=False)


def _series(name: str, labels: dict[str, str]) -> str:
    pairs = ", ".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
    return f"{name}{{{pairs}}}"


def _without_settings() -> dict[str, str]:
    """Empty the user's PROMSTAGE_ variables, since PROMSTAGE_KUBECONFIG would point the demo at their own cluster."""
    return {name: "" for name in os.environ if name.startswith("PROMSTAGE_")}


def _wait(what: str, probe: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(SandboxError):
            if result := probe():
                return result
        time.sleep(0.2)
    raise SandboxError(f"timed out after waiting {_TIMEOUT_SECONDS} s for {what}")


def _heading(text: str) -> None:
    typer.secho(f"\n== {text}", bold=True)


def _command(text: str) -> None:
    typer.secho(f"\n$ {text}", fg="cyan")
