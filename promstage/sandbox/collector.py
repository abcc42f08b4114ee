"""A real Prometheus with the real sidecar, which get their config from a control plane as the chart's pod does."""

import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Self

from promstage.sandbox.client import Client, RequestError
from promstage.sandbox.mirror import Mirror
from promstage.sandbox.plane import ControlPlane
from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Process, end
from promstage.sandbox.programs import program

MIRROR_INTERVAL = 0.2


class Collector:
    """The collector of one node. Unlike the chart's agent, it runs in server mode, so that it can be queried."""

    def __init__(self, plane: ControlPlane, node: str, namespace: str = "gmp-system") -> None:
        self._plane, self._node = plane, node
        self._directory = Path(tempfile.mkdtemp(prefix="collector-", dir=plane.directory))
        self._volume = self._directory / "volume"
        self._output = self._directory / "config.yaml"
        self._mirror = Mirror(plane, namespace, self._volume)
        self._stopping = Event()
        self.url = f"http://127.0.0.1:{free_port()}"
        self.sidecar_url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._start_mirror(stack)
            sidecar = self._plane.spawn(f"sidecar-{self._node}", self._sidecar_argv(), {"NODE_NAME": self._node})
            stack.callback(end, sidecar)
            self._plane.await_ready(f"sidecar-{self._node}", sidecar, self._output.exists)
            stack.callback(end, start_prometheus(self._plane, f"prometheus-{self._node}", self._output, self.url))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def major_version(self) -> int:
        version = Client(self.url).json("GET", "/api/v1/status/buildinfo")["data"]["version"]
        return int(version.partition(".")[0] or 2)  # conda-forge's build of version 2 reports no version.

    def _start_mirror(self, stack: ExitStack) -> None:
        self._mirror.sync()
        thread = Thread(target=self._keep_mirroring, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self._stopping.set)

    def _keep_mirroring(self) -> None:
        while not self._stopping.wait(MIRROR_INTERVAL):
            with suppress(RequestError):  # While the API server is down the volume stays as it is.
                self._mirror.sync()

    def _sidecar_argv(self) -> list[str]:
        return [
            *(sys.executable, "-m", "promstage.sidecar"),
            f"--source={self._volume}",
            f"--output={self._output}",
            f"--listen={self.sidecar_url.removeprefix('http://')}",
            f"--collector-url={self.url}",
            f"--spool-listen=127.0.0.1:{free_port()}",
        ]


def start_prometheus(plane: ControlPlane, name: str, config: Path, url: str, *flags: str) -> Process:
    """Returns when it is ready at `url`. It keeps its data in the folder of `config`."""
    own = [f"--config.file={config}", f"--storage.tsdb.path={config.parent}/data"]
    own.append(f"--web.listen-address={url.removeprefix('http://')}")
    process = plane.spawn(name, [program("prometheus"), *own, *flags])
    plane.await_ready(name, process, lambda: Client(url).answers("/-/ready"))
    return process
