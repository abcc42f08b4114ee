"""Rewrites the output file when the config, the secret files or, with --watch, the node's pods change."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BufferedReader, BytesIO
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from monitoring.node.pods import Pod
from promstage.sidecar.budgets.pausing import TenantJobs
from promstage.sidecar.cluster_view import ClusterView
from promstage.sidecar.collectors import CollectorProgram
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.node_config import LayoutError, Narrower
from promstage.sidecar.own_config import Head, adapt
from promstage.sidecar.scrape_token import ScrapeToken
from promstage.sidecar.secret_files import MissingFileError, SecretFiles
from promstage.sidecar.spool.redirect import Inlet
from promstage.sidecar.unpack import CorruptError, unpack
from promstage.sidecar.volume import View, current_view, is_settled

RETRY_SECONDS = 2
_NOT_PAGED = "the config is not gzipped page by page"


@dataclass(frozen=True)
class Revision:
    """The hashes of the output's text and of its secret files. A change to either, or to who is paused, needs a reload.

    `config_hash` is that of the whole config from which this revision was first written.
    """

    content: str
    secrets: bytes
    paused: frozenset[str]
    config_hash: str = field(compare=False)


@dataclass(frozen=True)
class Written:
    """What the output holds. `hash` is of the whole config, and `unfiltered` says why no job could be left out."""

    revision: Revision
    hash: str
    jobs: int
    all_jobs: int
    head: Head
    tenants: Mapping[str, TenantJobs]
    pods: tuple[Pod, ...] = ()
    unfiltered: str | None = None


class _Inputs(NamedTuple):
    """Without `watched` the config is read from the volume. Without `pods` every job is loaded."""

    view: View
    paused: frozenset[str]
    watched: bytes | None = None
    pods: tuple[Pod, ...] | None = None


class Writer:
    def __init__(
        self,
        collector: CollectorProgram,
        source: Path,
        output: Path,
        node: str,
        cluster: ClusterView | None,
        token: ScrapeToken | None,
        inlet: Inlet,
    ) -> None:
        self._collector = collector
        self._source = source
        self._output = output
        self._temporary = output.with_name(f".{output.name}.tmp")
        self._node_name = node if collector.needs_node_name else None
        self._cluster = cluster
        self._token = token
        self._inlet = inlet
        self._unpacked = output.with_name(f".{output.name}.unpacked")
        self.paused = frozenset[str]()
        self._narrower = Narrower()
        self._inputs: _Inputs | None = None
        self._written: Written | None = None
        self._retry_at = 0.0
        self._lock = Lock()
        self._unfiltered = LoopProblem()
        self.problem = LoopProblem()

    @property
    def written(self) -> Written | None:
        """None for the idle config, and for what an earlier run left in the output."""
        with self._lock:
            return self._written

    @property
    def revision(self) -> Revision | None:
        written = self.written
        return written.revision if written else None

    @property
    def head(self) -> Head:
        written = self.written
        return written.head if written else Head([])

    def step(self) -> bool:
        """Returns False if nothing was written yet, because the volume changed meanwhile or a first list is due."""
        if self._cluster and self._cluster.is_starting:
            return False
        try:
            return self._sync()
        except OSError as error:
            self._report(f"cannot write {self._output} from {self._source}: {error}")
            return True

    def _sync(self) -> bool:
        view, cluster = current_view(self._source), self._cluster
        inputs = _Inputs(view, self.paused, *((cluster.config(view), cluster.pods()) if cluster else ()))
        retry = self.problem.text and time.monotonic() >= self._retry_at
        if inputs == self._inputs and not retry and self._output.exists():
            return True
        self._inputs = inputs
        try:
            return self._write(inputs)
        finally:
            self._temporary.unlink(missing_ok=True)
            self._unpacked.unlink(missing_ok=True)

    def _write(self, inputs: _Inputs) -> bool:
        written, problem = None, None
        try:
            written = self._write_temporary(inputs)
        except (CorruptError, MissingFileError) as error:
            problem = f"{self._collector.config_key} {error}; the output stays as it is"
        except FileNotFoundError as error:  # The kubelet deletes a version as soon as it is replaced.
            problem = f"{error}; the output stays as it is"
        if not is_settled(self._source, inputs.view):
            self._inputs = None
            return False
        if written:
            self._publish(written)
        elif not self._output.exists():
            self._temporary.write_bytes(self._collector.idle_config)
            self._publish(None)
        self._report(problem)
        return True

    def _write_temporary(self, inputs: _Inputs) -> Written | None:
        """Returns None if there is no config yet."""
        view, _, watched, pods = inputs
        path = view.folder / self._collector.config_key
        if not watched and not path.exists():
            return None
        if pods is not None:
            with suppress(LayoutError):  # Unpacking the whole config either succeeds or names the fault.
                return self._write_own_jobs(inputs, watched or path.read_bytes(), pods)
        with _reader(watched) if watched else path.open("rb") as stored:
            written = self._write_text(inputs, stored, all_secrets=True)
        return written and replace(written, unfiltered=None if pods is None else _NOT_PAGED)

    def _write_own_jobs(self, inputs: _Inputs, stored: bytes, pods: tuple[Pod, ...]) -> Written | None:
        own = self._narrower.narrow(stored, pods)
        written = self._write_text(inputs, _reader(own.stored), all_secrets=False)
        if not written:
            return None
        revision = replace(written.revision, config_hash=own.hash)
        return replace(written, revision=revision, hash=own.hash, all_jobs=own.all_jobs, pods=pods)

    def _write_text(self, inputs: _Inputs, stored: BufferedReader, *, all_secrets: bool) -> Written | None:
        files = SecretFiles(inputs.view.folder, self._collector, self._token)
        unpacked = unpack(stored, self._unpacked, self._node_name, files.filled_in)
        if not unpacked:
            return None
        head, tenants = adapt(self._unpacked, self._temporary, self._inlet, inputs.paused)
        secrets = inputs.view.secrets_digest(None if all_secrets else files.named)
        revision = Revision(unpacked.hash, secrets, inputs.paused, unpacked.hash)
        return Written(revision, unpacked.hash, unpacked.jobs, unpacked.jobs, head, tenants)

    def _publish(self, written: Written | None) -> None:
        old = self.revision
        is_same = (written and written.revision) == old and self._output.exists()
        with self._lock:  # The reloader must not see the old revision once the collector can read the new file.
            if not is_same:
                self._temporary.replace(self._output)
            # The reloader knows by the revision's identity that the file has not changed during a reload.
            self._written = replace(written, revision=old) if written and old and is_same else written
        self._unfiltered.set(f"loading every job: {written.unfiltered}" if written and written.unfiltered else None)
        if written and not is_same:
            log("info", "wrote the config", hash=written.hash, jobs=written.jobs)
        elif not is_same:
            log("info", "wrote an idle config", hash=None)

    def _report(self, problem: str | None) -> None:
        self.problem.set(problem)
        self._retry_at = time.monotonic() + RETRY_SECONDS


def _reader(content: bytes) -> BufferedReader:
    return BufferedReader(BytesIO(content))
