"""Stands in for the kubelet: copies the collector's ConfigMap and Secret into a volume."""

import gzip
import json
import re
import shutil
import tempfile
from base64 import b64decode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from monitoring.common.gzipped import BadGzip, gunzip, is_gzipped
from monitoring.common.parts import files_of
from promstage.sandbox.client import RequestError
from promstage.sandbox.plane import ControlPlane

CONFIG = "config.yaml"
DISCOVERY = re.compile(rb"^(  kubernetes_sd_configs: \[\{)", re.MULTILINE)
SECRETS = b"/etc/secrets/"


class Mirror:
    def __init__(self, plane: ControlPlane, namespace: str, volume: Path) -> None:
        self._api = plane.api
        self._kubeconfig = plane.admin_kubeconfig
        self._namespace = namespace
        self._volume = volume
        self._files: dict[str, bytes] | None = None

    def sync(self) -> None:
        # Read the config first, because the operator writes a secret before the config that names it.
        config_map, secret = self._get("configmaps/collector"), self._get("secrets/collection")
        files = files_of(config_map) | {key: b64decode(text) for key, text in secret.get("data", {}).items()}
        if files != self._files:
            project(self._volume, files | ({CONFIG: self._repacked(files[CONFIG])} if CONFIG in files else {}))
            self._files = files

    def _get(self, path: str) -> Any:
        try:
            return self._api.json("GET", f"/api/v1/namespaces/{self._namespace}/{path}")
        except RequestError as error:
            if error.status == 404:
                return {}
            raise

    def _repacked(self, stored: bytes) -> bytes:
        if not is_gzipped(stored):
            return self._adapted(stored)
        try:
            return gzip.compress(self._adapted(gunzip(stored)), compresslevel=1, mtime=0)
        except BadGzip:
            return stored  # The sidecar reports a config that it cannot unpack.

    def _adapted(self, config: bytes) -> bytes:
        """Give discovery a kubeconfig, since there is no service account, and point secret paths at the volume."""
        credentials = f'"kubeconfig_file":{json.dumps(str(self._kubeconfig))},'.encode()
        adapted = config.replace(SECRETS, bytes(self._volume) + b"/")
        return DISCOVERY.sub(lambda match: match[1] + credentials, adapted)


def project(volume: Path, files: Mapping[str, bytes]) -> None:
    """Replace all files at once: each is a link through `..data`, which one rename points at a new folder."""
    volume.mkdir(exist_ok=True)
    before = list(volume.iterdir())
    version = Path(tempfile.mkdtemp(prefix="..version-", dir=volume))
    for name, content in files.items():
        (version / name).write_bytes(content)
    (volume / "..data_tmp").symlink_to(version.name)
    (volume / "..data_tmp").replace(volume / "..data")
    for name in files.keys() - {path.name for path in before}:
        (volume / name).symlink_to(f"..data/{name}")
    for path in before:
        if not path.is_symlink():
            shutil.rmtree(path)
        elif path.name not in (*files, "..data"):
            path.unlink()
