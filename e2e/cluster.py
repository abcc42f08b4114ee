"""Commands against one cluster."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from e2e.waiting import eventually

Object = dict[str, Any]

MANIFESTS = Path(__file__).parent / "manifests"


class CommandError(OSError):
    pass


@dataclass(frozen=True)
class Cluster:
    kubeconfig: Path

    @property
    def environment(self) -> dict[str, str]:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return os.environ | {"KUBECONFIG": str(self.kubeconfig), "PATH": path}

    def run(self, *command: str, stdin: str = "") -> str:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=self.environment)
        if done.returncode:
            raise CommandError(f"{' '.join(command)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin)

    def get(self, namespace: str, *what: str) -> Object:
        return json.loads(self.kubectl("get", "--namespace", namespace, *what, "--output=json"))

    def pods(self, namespace: str, selector: str) -> list[Object]:
        """The pods that match, except those that are being deleted."""
        pods = self.get(namespace, "pods", f"--selector={selector}")["items"]
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def exists(self, namespace: str, name: str) -> bool:
        return bool(self.kubectl("get", "--namespace", namespace, name, "--ignore-not-found", "--output=name"))

    def apply(self, *objects: Object) -> None:
        self.kubectl("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def apply_manifest(self, file: str, **variables: str) -> None:
        """Apply a file of manifests/, with each `$variable` filled in."""
        text = Template((MANIFESTS / file).read_text()).substitute(variables)
        self.kubectl("apply", "--filename=-", stdin=text)

    def await_rollout(self, namespace: str, workload: str) -> None:
        self.kubectl("rollout", "status", "--namespace", namespace, workload, "--timeout=5m")

    @contextmanager
    def recorded(self, namespace: str, name: str) -> Iterator[Callable[[], list[Object]]]:
        """Watch an object, and give a function that returns every event from its present version to its latest."""
        command = [
            "kubectl",
            "get",
            "-n",
            namespace,
            name,
            "--watch",
            "--output-watch-events",
            r"-o=jsonpath={@}{'\n'}",
        ]

        with self._background(command) as (_, output):

            def events() -> list[Object]:
                latest = self.get(namespace, name)["metadata"]["resourceVersion"]
                seen = [json.loads(line) for line in output.read_text().split("\n")[:-1]]
                assert latest in [event["object"]["metadata"]["resourceVersion"] for event in seen]
                return seen

            eventually(events)
            yield lambda: eventually(events)

    @contextmanager
    def forwarded(self, namespace: str, target: str, port: int) -> Iterator[Callable[[], int]]:
        """Forward a free port of 127.0.0.1 to a pod, and give a function that returns its number.

        kubectl exits when one connection fails on the pod's side, so the function starts it again if need be.
        """
        command = ["kubectl", "port-forward", "--address=127.0.0.1", "--namespace", namespace, target, f":{port}"]
        with ExitStack() as stack:
            process, output = stack.enter_context(self._background(command))

            def local_port() -> int:
                nonlocal process, output
                if process.poll() is not None:
                    process, output = stack.enter_context(self._background(command))
                return _forwarded_port(output.read_text())

            yield lambda: eventually(local_port)

    @contextmanager
    def _background(self, command: list[str]) -> Iterator[tuple[subprocess.Popen, Path]]:
        """The output goes to a file, because a pipe that nobody reads would fill up and block the command."""
        with (
            tempfile.NamedTemporaryFile() as output,
            subprocess.Popen(command, stdout=output, env=self.environment) as process,
        ):
            try:
                yield process, Path(output.name)
            finally:
                process.terminate()


def _forwarded_port(log: str) -> int:
    found = re.search(r"Forwarding from 127\.0\.0\.1:(\d+)", log)
    assert found, log
    return int(found[1])


def secret(namespace: str, name: str, data: dict[str, str]) -> Object:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"namespace": namespace, "name": name},
        "stringData": data,
    }


def secret_key(name: str, key: str) -> Object:
    return {"secret": {"name": name, "key": key}}


def condition(resource: Object, kind: str) -> Object:
    """A condition of the resource, once its status describes the present generation."""
    status = resource["status"]
    assert status["observedGeneration"] == resource["metadata"]["generation"], status
    return {each["type"]: each for each in status["conditions"]}[kind]


def restarts(pods: list[Object]) -> dict[str, int]:
    """How often the containers of each pod have restarted, by the pod's uid."""
    return {pod["metadata"]["uid"]: sum(c["restartCount"] for c in pod["status"]["containerStatuses"]) for pod in pods}
