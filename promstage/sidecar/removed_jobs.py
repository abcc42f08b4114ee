"""Keeps a job that has left the config in Prometheus for a short time, without its targets.

Prometheus marks a target's series stale two intervals after its last scrape, but only if the job still exists then.
It may scrape once more before it drops the targets, so the job keeps its credentials, limits and metric relabeling.
"""

import re
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from monitoring.node.index import namespace_of_job, starts_job
from promstage.sidecar.secret_files import mentioned_files
from promstage.sidecar.unpack import read_pieces, with_line_starts

MOST_BYTES = 256 * 2**10
"""The text of all removed jobs together. An ordinary one has about 500 bytes."""

_JOBS_BEGIN = b"scrape_configs:\n"
_FINDS_TARGETS = re.compile(rb"  (?:\w+_sd|static|relabel)_configs:")


class _Job(NamedTuple):
    text: bytes
    files: set[str]
    expires_at: float


class RemovedJobs:
    """A job is known by its first line, which has its name. None is kept unless `is_on`."""

    def __init__(self, keep_seconds: float) -> None:
        self.is_on = False
        self._keep_seconds = keep_seconds
        self._jobs: dict[bytes, _Job] = {}

    @property
    def names(self) -> frozenset[bytes]:
        return frozenset(self._jobs)

    @property
    def files(self) -> set[str]:
        return {name for job in self._jobs.values() for name in job.files}

    @property
    def has_expired_job(self) -> bool:
        return any(map(self._has_expired, self._jobs.values()))

    def append_to(self, config: Path, previous: Path | None, keys: Path, paused: Collection[str]) -> None:
        """Appends the jobs that are still kept, and those that only `previous` has. `keys` has their files."""
        known, self._jobs = self._jobs, {}
        present = _job_names(config) if self.is_on and (known or previous) else None
        if present is None:
            return
        expires_at, room = time.monotonic() + self._keep_seconds, MOST_BYTES
        texts = _without_targets(previous, present | known.keys()) if previous else {}
        found = {name: _Job(text, mentioned_files(text), expires_at) for name, text in texts.items()}
        for name, job in (known | found).items():
            is_wanted = name not in present and not self._has_expired(job) and namespace_of_job(name) not in paused
            if is_wanted and len(job.text) <= room and all((keys / each).exists() for each in job.files):
                self._jobs[name] = job
                room -= len(job.text)
        with config.open("ab") as output:
            output.writelines(job.text for job in self._jobs.values())

    def _has_expired(self, job: _Job) -> bool:
        return not self.is_on or job.expires_at <= time.monotonic()


def _job_names(config: Path) -> set[bytes] | None:
    """None unless the config ends with its list of jobs, as one that the operator writes does."""
    names, last_section = set[bytes](), b""
    for line, _ in _pieces(config):
        if starts_job(line):
            names.add(line)
        elif line[:1].isalpha():
            last_section = line
    return names if last_section == _JOBS_BEGIN else None


def _without_targets(config: Path, known: Collection[bytes]) -> dict[bytes, bytes]:
    """The text of each job that is not known, without its discovery and its relabeling of targets."""
    jobs, name, finds_targets, room = dict[bytes, bytes](), b"", False, MOST_BYTES
    for line, piece in _pieces(config):
        if line and not line.startswith(b"  "):
            name, finds_targets = line if starts_job(line) and line not in known else b"", False
        elif line and not line.startswith(b"  - "):
            finds_targets = bool(_FINDS_TARGETS.match(line))
        if name and not finds_targets:
            jobs[name], room = jobs.get(name, b"") + piece, room - len(piece)
            if room < 0:
                name, room = b"", room + len(jobs.pop(name))
    return jobs


def _pieces(config: Path) -> Iterator[tuple[bytes, bytes]]:
    with config.open("rb") as text:
        yield from with_line_starts(read_pieces(text))
