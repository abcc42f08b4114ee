"""Child processes and a folder for their files, none of which outlive this process, however it ends."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from promstage.sandbox.errors import SandboxError

Process = Popen[bytes]

START_SECONDS = 120
# `read` returns when the pipe from this process closes, which happens even after SIGKILL.
# The second `rm` removes a file that a dying program wrote during the first.
REAPER = 'read _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }'


class Processes:
    """A process group that a shell outside it kills. Unlike PR_SET_PDEATHSIG, that also ends grandchildren."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="promstage-"))
        self._leader = Popen(["cat"], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
        reaper = ["sh", "-c", REAPER, "reaper", str(self._leader.pid), str(self.directory)]
        self._reaper = Popen(reaper, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
        self.env: dict[str, str] = {}
        self._children: list[Process] = []

    def spawn(self, name: str, argv: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Process:
        """Start a program that logs to NAME.log. `env` adds to this process's variables, and to `self.env`."""
        env = {**os.environ, **self.env, **(env or {})}
        with self._log(name).open("ab") as log:
            try:
                child = Popen(argv, stdin=DEVNULL, stdout=log, stderr=log, env=env, process_group=self._leader.pid)
            except OSError as error:
                raise SandboxError(f"could not start {name}: {error}") from error
        self._children.append(child)
        return child

    def await_ready(self, name: str, child: Process, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if child.poll() is not None:
                raise SandboxError(f"{name} exited with status {child.returncode}; its log ends:\n{self._tail(name)}")
            if time.monotonic() > deadline:
                raise SandboxError(f"{name} was not ready within {START_SECONDS} s; its log ends:\n{self._tail(name)}")
            time.sleep(0.05)

    def close(self) -> None:
        for child in reversed(self._children):
            end(child)
        self._reaper.communicate()
        self._leader.communicate()

    def _log(self, name: str) -> Path:
        return self.directory / f"{name}.log"

    def _tail(self, name: str) -> str:
        return "\n".join(self._log(name).read_text(errors="replace").splitlines()[-10:])


def end(child: Process) -> None:
    child.kill()
    child.wait()
