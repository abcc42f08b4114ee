"""Where the sandbox's programs are: in a folder that the user names, or fetched into the user's cache."""

import asyncio
import fcntl
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from promstage.sandbox.errors import SandboxError

INSTALLED = "PROMSTAGE_SANDBOX_BIN"
CHANNEL = "conda-forge"
# conda-forge has no later Prometheus.
VERSIONS = {"etcd": "3.4.16", "kubernetes-server": "1.34.3", "kubernetes-client": "1.34.3", "prometheus": "2.34.0"}
PROGRAMS = ("etcd", "etcdctl", "kube-apiserver", "kubectl", "prometheus")


def program(name: str) -> Path:
    """The path of one of PROGRAMS. The first call on a machine fetches them all."""
    if name not in PROGRAMS:
        raise SandboxError(f"the sandbox has no program {name!r}; it has {', '.join(PROGRAMS)}")
    if folder := os.environ.get(INSTALLED):
        return _executable(Path(folder).absolute() / name, f"install it there, or unset {INSTALLED} to have it fetched")
    prefix = _fetched()
    return _executable(prefix / "bin" / name, f"delete {prefix} to have it fetched again")


def _executable(path: Path, fix: str) -> Path:
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise SandboxError(f"{path} is missing or not executable; {fix}")
    return path


def _fetched() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "promstage"
    prefix = cache / "-".join(["sandbox", *VERSIONS.values()])
    if (prefix / "complete").exists():
        return prefix
    if not find_spec("rattler"):
        raise SandboxError(
            "the demo downloads its programs with the package py-rattler, which the container image leaves out; "
            "run `pipx install .` in a checkout of promstage, and then `promstage demo`"
        )
    try:
        _fetch_once(prefix)
    except Exception as error:  # rattler's exceptions have no common base.
        raise SandboxError(
            f"could not fetch {', '.join(VERSIONS)} from {CHANNEL} into {cache}: {error}\n"
            f"Check the network and that folder, or set {INSTALLED} to a folder with {', '.join(PROGRAMS)}."
        ) from error
    return prefix


def _fetch_once(prefix: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / "fetch.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / "complete").exists():
            return
        print(f"Fetching {', '.join(VERSIONS)} from {CHANNEL} into {prefix} (once)", file=sys.stderr, flush=True)
        shutil.rmtree(prefix, ignore_errors=True)  # An interrupted fetch may have left half a file.
        asyncio.run(_install(prefix, prefix / "downloads"))
        shutil.rmtree(prefix / "downloads")
        (prefix / "complete").touch()


async def _install(prefix: Path, downloads: Path) -> None:
    import rattler  # It is slow to import, and is not needed once the programs are cached.

    records = await rattler.solve(
        [CHANNEL],
        [f"{package} =={version}" for package, version in VERSIONS.items()],
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
