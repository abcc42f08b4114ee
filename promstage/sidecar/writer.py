"""Rewrites the output file when the config, the secret files or, with --watch, the node's pods change."""

import time
from argparse import Namespace
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BufferedReader, BytesIO
from pathlib import Path
from threading import Lock

from monitoring.common.parts import IncompleteError, Version
from monitoring.common.shards import Shard
from monitoring.node.pods import Pod
from promstage.sidecar.budgets.pausing import TenantJobs
from promstage.sidecar.collectors import CollectorProgram
from promstage.sidecar.keys import KeyFolder
from promstage.sidecar.log import LoopProblem, log
from promstage.sidecar.node_config import LayoutError, Narrower
from promstage.sidecar.own_config import Head, adapt
from promstage.sidecar.parts import NotListedError
from promstage.sidecar.removed_jobs import RemovedJobs
from promstage.sidecar.scrape_token import ScrapeToken
from promstage.sidecar.secret_files import MissingFileError, SecretFiles
from promstage.sidecar.source import Inputs, Source
from promstage.sidecar.spool.redirect import Inlet
from promstage.sidecar.unpack import CorruptError, unpack
from promstage.sidecar.volume import View, current_view, is_settled

RETRY_SECONDS = 2
_NOT_PAGED = "the config is not gzipped page by page"


@dataclass(frozen=True)
class Revision:
    """The hashes of the output's text and of its secret files, and what the sidecar has taken out or put in.

    A change to any of them needs a reload. `config_hash` is that of the whole config from which this revision was
    first written.
    """

    content: str
    secrets: bytes
    paused: frozenset[str]
    config_hash: str = field(compare=False)
    removed_jobs: frozenset[bytes] = frozenset()


@dataclass(frozen=True)
class Written:
    """What the output holds. `hash` is of the whole config, and `unfiltered` says why no job could be left out."""

    revision: Revision
    hash: str
    jobs: int
    all_jobs: int
    head: Head
    tenants: Mapping[str, TenantJobs]
    keys: Collection[str]
    pods: tuple[Pod, ...] = ()
    unfiltered: str | None = None


class Writer:
    def __init__(self, options: Namespace, source: Source, token: ScrapeToken | None) -> None:
        self._collector: CollectorProgram = options.collector
        self._volume: Path = options.source
        self._output: Path = options.output
        self._inlet: Inlet = options.inlet
        self._shard = Shard(options.shard, options.shards)
        self._keys = KeyFolder(options.keys) if options.keys else None
        self._node_name = options.node_name if self._collector.needs_node_name else None
        self._source, self._token = source, token
        self._temporary = self._output.with_name(f".{self._output.name}.tmp")
        self._unpacked = self._output.with_name(f".{self._output.name}.unpacked")
        self.paused = frozenset[str]()
        self.removed_jobs = RemovedJobs(options.keep_removed_jobs)
        self._narrower = Narrower()
        self._last: tuple[Inputs, frozenset[str]] | None = None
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
        if self._source.cluster and self._source.cluster.is_starting:
            return False
        try:
            return self._sync()
        except NotListedError:
            return False
        except OSError as error:
            self._report(f"cannot write {self._output} from {self._volume}: {error}")
            return True

    def prune_keys(self) -> None:
        """Call this while the collector has loaded what was last written."""
        if self._keys and (written := self.written) and not self.problem.text:
            self._keys.prune(written.keys)

    def _sync(self) -> bool:
        try:
            inputs, version = self._source.read(current_view(self._volume))
        except IncompleteError as error:
            self._last = None
            self._keep_output(f"{self._collector.config_key} {error}")
            return True
        is_due = time.monotonic() >= self._retry_at if self.problem.text else self.removed_jobs.has_expired_job
        if (inputs, self.paused) == self._last and not is_due and self._output.exists():
            if (written := self.written) and not self.problem.text and version.hash not in ("", written.hash):
                self._publish(_named(written, version))
            return True
        self._last = inputs, self.paused
        try:
            return self._write(*self._last, version)
        finally:
            self._temporary.unlink(missing_ok=True)
            self._unpacked.unlink(missing_ok=True)

    def _write(self, inputs: Inputs, paused: frozenset[str], version: Version) -> bool:
        written, problem = None, None
        try:
            written = self._write_temporary(inputs, paused)
        except (CorruptError, MissingFileError) as error:
            problem = f"{self._collector.config_key} {error}"
        except FileNotFoundError as error:  # The kubelet deletes a version as soon as it is replaced.
            problem = str(error)
        if not is_settled(self._volume, inputs.view):
            self._last = None
            return False
        if written:
            self._publish(self._with_removed_jobs(_named(written, version), inputs.view))
            self._report(None)
        else:
            self._keep_output(problem)
        return True

    def _with_removed_jobs(self, written: Written, view: View) -> Written:
        """While the config stays the same, a job leaves only after its pods, whose series are already stale."""
        last, removed = self.written, self.removed_jobs
        previous = self._output if last and last.hash != written.hash and self._output.exists() else None
        removed.append_to(self._temporary, previous, self._keys_view(view).folder, written.revision.paused)
        revision = replace(written.revision, removed_jobs=removed.names)
        return replace(written, revision=revision, keys={*written.keys, *removed.files})

    def _keys_view(self, volume: View) -> View:
        return self._keys.view if self._keys else volume

    def _keep_output(self, problem: str | None) -> None:
        if not self._output.exists():
            self._temporary.write_bytes(self._collector.idle_config)
            self._publish(None)
        self._report(problem and f"{problem}; the output stays as it is")

    def _write_temporary(self, inputs: Inputs, paused: frozenset[str]) -> Written | None:
        """Returns None if there is no config yet."""
        view, watched, pods, sealed = inputs
        path = view.folder / self._collector.config_key
        if self._keys:
            self._keys.add(view, sealed)
        if not watched and not path.exists():
            return None
        keys = self._keys_view(view)
        if pods is not None:
            with suppress(LayoutError):  # Unpacking the whole config either succeeds or names the fault.
                return self._write_own_jobs(keys, paused, watched or path.read_bytes(), pods)
        with _reader(watched) if watched else path.open("rb") as stored:
            written = self._write_text(keys, paused, stored, all_secrets=True)
        return written and replace(written, unfiltered=None if pods is None else _NOT_PAGED)

    def _write_own_jobs(
        self, keys: View, paused: frozenset[str], stored: bytes, pods: tuple[Pod, ...]
    ) -> Written | None:
        own = self._narrower.narrow(stored, pods)
        written = self._write_text(keys, paused, _reader(own.stored), all_secrets=False)
        return written and replace(_of_whole(written, own.hash, own.all_jobs), pods=pods)

    def _write_text(
        self, keys: View, paused: frozenset[str], stored: BufferedReader, *, all_secrets: bool
    ) -> Written | None:
        files = SecretFiles(keys.folder, self._collector, self._token)
        unpacked = unpack(stored, self._unpacked, self._node_name, files.filled_in)
        if not unpacked:
            return None
        head, tenants = adapt(self._unpacked, self._temporary, self._inlet, paused, self._shard)
        revision = Revision(
            unpacked.hash, keys.secrets_digest(None if all_secrets else files.named), paused, unpacked.hash
        )
        return Written(revision, unpacked.hash, unpacked.jobs, unpacked.jobs, head, tenants, files.named)

    def _publish(self, written: Written | None) -> None:
        old = self.revision
        is_same = (written and written.revision) == old and self._output.exists()
        with self._lock:  # The reloader must not see the old revision once the collector can read the new file.
            if not is_same:
                self._temporary.replace(self._output)
            # The reloader knows by the revision's identity that the file has not changed during a reload.
            self._written = replace(written, revision=old) if written and old and is_same else written
        self._unfiltered.set(f"loading every job: {written.unfiltered}" if written and written.unfiltered else None)
        if not is_same:
            _log_write(written, old)

    def _report(self, problem: str | None) -> None:
        self.problem.set(problem)
        self._retry_at = time.monotonic() + RETRY_SECONDS


def _log_write(written: Written | None, old: Revision | None) -> None:
    if not written:
        log("info", "wrote an idle config", hash=None)
    elif old and written.revision != old and replace(written.revision, removed_jobs=old.removed_jobs) == old:
        log("info", "took removed jobs out of the config", kept=len(written.revision.removed_jobs))
    else:
        log("info", "wrote the config", hash=written.hash, jobs=written.jobs)


def _named(written: Written, version: Version) -> Written:
    if not version.hash:
        return written
    return _of_whole(written, version.hash, int(version.entries) if version.entries.isdecimal() else written.all_jobs)


def _of_whole(written: Written, config_hash: str, all_jobs: int) -> Written:
    """Gives what was written from a piece of the config the hash and the number of jobs of the whole."""
    revision = replace(written.revision, config_hash=config_hash)
    return replace(written, revision=revision, hash=config_hash, all_jobs=all_jobs)


def _reader(content: bytes) -> BufferedReader:
    return BufferedReader(BytesIO(content))
