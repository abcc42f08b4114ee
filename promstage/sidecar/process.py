"""Finds the collector in /proc, by the config file that its command line names."""

import os
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from promstage.sidecar.local_http import NotReadyError

PROC = Path("/proc")
CONFIG_FLAGS = ("--config.file", "--config")


@dataclass(frozen=True)
class Process:
    """The start time tells apart two processes that got the same id."""

    pid: int
    started: int
    parent: int = field(compare=False)

    def is_running(self) -> bool:
        return _process(self.pid) == self

    def memory(self) -> int:
        """The bytes that it has resident and that are no file's, which the kernel therefore cannot reclaim."""
        _, resident, of_files, *_ = map(int, (_read(self.pid, "statm") or "0 0 0").split())
        return (resident - of_files) * os.sysconf("SC_PAGE_SIZE")


def find_collector(config: Path) -> Process:
    pids = (int(entry.name) for entry in PROC.glob("[0-9]*"))
    matches = [process for pid in pids if _has_config_flag(pid, config) and (process := _process(pid))]
    wrappers = {process.parent for process in matches}  # tini and the like repeat their child's arguments.
    found = [process for process in matches if process.pid not in wrappers]
    if len(found) > 1:  # In the host's PID namespace, the same path can name another container's file.
        found = [process for process in found if not _sees_another_folder(process.pid, config.parent)] or found
    if not found:
        raise NotReadyError(
            f"no process has {config} as its config: the collector is down, or in another PID namespace"
        )
    if len(found) > 1:
        raise NotReadyError(f"{len(found)} processes have {config} as their config, so none is signalled")
    return found[0]


def _sees_another_folder(pid: int, folder: Path) -> bool:
    try:
        return not (PROC / str(pid) / "root" / folder.resolve().relative_to("/")).samefile(folder)
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _has_config_flag(pid: int, config: Path) -> bool:
    words = _read(pid, "cmdline").split("\0")
    options = [*pairwise(words), *(word.partition("=")[::2] for word in words)]
    return any(flag in CONFIG_FLAGS and value.removeprefix("file:") == str(config) for flag, value in options)


def _process(pid: int) -> Process | None:
    fields = _read(pid, "stat").rpartition(")")[2].split()  # The program name, in brackets, may contain spaces.
    if not fields or fields[0] == "Z":
        return None
    return Process(pid, started=int(fields[19]), parent=int(fields[1]))


def _read(pid: int, name: str) -> str:
    try:
        return os.fsdecode((PROC / str(pid) / name).read_bytes())
    except OSError:  # The process has just exited.
        return ""
