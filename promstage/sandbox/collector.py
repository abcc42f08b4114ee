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

    def __init__(
        self, plane: ControlPlane, node: str, prometheus: Path | None = None, *, namespace: str = "gmp-system"
    ) -> None:
        self._plane = plane
        self._node = node
        self._prometheus = prometheus or program("prometheus")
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
            sidecar = self._spawn(stack, "sidecar", self._sidecar_argv())
            self._plane.await_ready(f"sidecar-{self._node}", sidecar, self._output.exists)
            prometheus = self._spawn(stack, "prometheus", self._prometheus_argv())
            self._plane.await_ready(
                f"prometheus-{self._node}", prometheus, lambda: Client(self.url).answers("/-/ready")
            )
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

    def _spawn(self, stack: ExitStack, name: str, argv: list[str]) -> Process:
        child = self._plane.spawn(f"{name}-{self._node}", argv, {"NODE_NAME": self._node})
        stack.callback(end, child)
        return child

    def _sidecar_argv(self) -> list[str]:
        return [
            *(sys.executable, "-m", "promstage.sidecar"),
            f"--source={self._volume}",
            f"--output={self._output}",
            f"--listen={self.sidecar_url.removeprefix('http://')}",
            f"--collector-url={self.url}",
        ]

    def _prometheus_argv(self) -> list[str]:
        return [
            str(self._prometheus),
            f"--config.file={self._output}",
            f"--storage.tsdb.path={self._directory}/data",
            f"--web.listen-address={self.url.removeprefix('http://')}",
        ]
