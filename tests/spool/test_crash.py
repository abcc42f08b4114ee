"""A crash of the node keeps only what was synced: the length of each file, and the names in each folder."""

import os
from pathlib import Path

import pytest

from promstage.sidecar.spool.queue import Queue
from tests.sandbox.waiting import until


class Disk:
    def __init__(self, root):
        self._root, self.lengths, self._named = root, {}, set()

    def fsync(self, descriptor):
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        if path.is_dir():
            self._named.update(path.iterdir())
        else:
            self.lengths[path] = path.stat().st_size

    def crash(self):
        for file in [each for each in self._root.rglob("*") if each.is_file()]:
            if {file, file.parent} <= self._named:
                os.truncate(file, self.lengths.get(file, 0))
            else:
                file.unlink()


@pytest.fixture
def disk(tmp_path, monkeypatch):
    disk = Disk(tmp_path)
    monkeypatch.setattr(os, "fsync", disk.fsync)
    return disk


def test_a_crash_loses_only_the_requests_since_the_last_look(tmp_path, disk):
    queue, bodies = Queue(tmp_path / "queue", 50), [b"request %d" % number for number in range(10)]
    for body in bodies:
        queue.sync_backlog()
        queue.append(memoryview(body), 0)

    disk.crash()

    assert [bytes(each.body) for each in Queue(queue.folder, 50).records()] == bodies[:-1]


def test_nothing_is_synced_while_the_store_keeps_up(tmp_path, disk):
    queue = Queue(tmp_path / "queue", 50)
    for _ in range(10):
        queue.append(memoryview(b"request"), 0)
        queue.sync_backlog()
        queue.advance(next(queue.records()).end)

    assert disk.lengths == {}


def test_the_sidecar_syncs_a_backlog_and_the_samples_that_it_sets_aside(rig, new_store, tmp_path, monkeypatch):
    log = tmp_path / "synced"
    log.touch()
    hook = f"import os\nos.fsync = lambda each: print(os.readlink(f'/proc/self/fd/{{each}}'), file=open('{log}', 'a'))"
    (tmp_path / "sitecustomize.py").write_text(hook)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    store = new_store(404)
    rig.publish({"url": store.url})
    rig.start().scrape("shop", "bank")

    def is_synced(pattern):
        return {str(each) for each in rig.folder.glob(pattern)} & set(log.read_text().split())

    until(lambda: is_synced("export-*/0*"))
    store.status, store.judge = None, lambda samples: any("bank" in each[0].values() for each in samples) and (503, "")
    until(lambda: is_synced("export-*/held-*/0*"))
