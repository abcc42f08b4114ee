"""The real rattler, on a channel in a local folder so that these tests download nothing."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from promstage.sandbox.errors import SandboxError
from promstage.sandbox.programs import INSTALLED, VERSIONS, program

ASK = """
import sys
from promstage.sandbox import programs
programs.CHANNEL = sys.argv[1]
print(programs.program("etcd"), "rattler" in sys.modules)
"""


def write_package(folder, name, version):
    index = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
    files = {"info/index.json": json.dumps(index), "info/files": f"bin/{name}\n", f"bin/{name}": "whole"}
    path = folder / f"{name}-{version}-0.tar.bz2"
    with tarfile.open(path, "w:bz2") as archive:
        for member, text in files.items():
            info = tarfile.TarInfo(member)
            info.size, info.mode = len(text), 0o755
            archive.addfile(info, io.BytesIO(text.encode()))
    return path.name, {**index, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


@pytest.fixture
def channel(tmp_path, monkeypatch):
    monkeypatch.delenv(INSTALLED, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "channel/noarch"
    folder.mkdir(parents=True)
    packages = dict(write_package(folder, *package) for package in VERSIONS.items())
    (folder / "repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": packages}))
    return folder.parent


def ask(channel):
    argv = [sys.executable, "-c", ASK, channel.as_uri()]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_of_several_processes_one_fetches_and_the_others_do_not_import_rattler(channel):
    processes = [ask(channel) for _ in range(3)]
    answers = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sorted(out for out, _ in answers) == [f"{program('etcd')} {fetched}\n" for fetched in (False, False, True)]
    assert sum("Fetching etcd" in err for _, err in answers) == 1


def test_an_interrupted_fetch_is_done_again(channel):
    ask(channel).communicate()
    etcd = program("etcd")
    etcd.write_text("half")
    (etcd.parent.parent / "complete").unlink()
    ask(channel).communicate()
    assert program("etcd").read_text() == "whole"


def test_a_failed_fetch_names_the_cause_and_the_fix(channel):
    next(channel.glob("noarch/etcd-*")).unlink()
    _, err = ask(channel).communicate()
    assert "SandboxError: could not fetch" in err
    assert f"or set {INSTALLED}" in err


def test_installed_programs_are_used_and_a_missing_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(INSTALLED, os.fspath(tmp_path))
    (tmp_path / "etcd").touch(0o755)
    assert program("etcd") == tmp_path / "etcd"
    with pytest.raises(SandboxError, match=f"kubectl is missing .* unset {INSTALLED}"):
        program("kubectl")


def test_without_rattler_the_demo_says_that_it_cannot_run_and_writes_nothing(channel, tmp_path):
    code = "import sys; sys.modules['rattler'] = None; from promstage.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "demo"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: the demo downloads its programs with the package py-rattler")
    assert not (tmp_path / "cache").exists()
