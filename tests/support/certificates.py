"""One CA for a test process, and the certificate of each of promstage's pods."""

import atexit
import shutil
import tempfile
from base64 import b64encode
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from cluster.certificates.names import CA_SECRET, DNS_NAMES, SECRET_OF
from cluster.certificates.rotation import next_contents
from cluster.certificates.secrets import CHANGED_ANNOTATION
from promstage.sidecar.tls import PodCertificate
from tests.support.objects import resource

_NOW = datetime.now(UTC)


@cache
def contents():
    """The files of each Secret, by its name."""
    return next_contents({name: {} for name in (CA_SECRET, *DNS_NAMES)}, _NOW, _NOW, "gmp-system")


@cache
def folder_of(identity):
    """What the pod has in its volume. Tests share it, so one that changes it makes a copy."""
    folder = Path(tempfile.mkdtemp(prefix="promstage-tls-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name, content in contents()[SECRET_OF[identity]].items():
        (folder / name).write_bytes(content)
    return folder


def certificate_of(identity):
    return PodCertificate(folder_of(identity))


def secrets():
    """The filled Secrets. An operator that finds them changes none, and trusts the pods that use `folder_of`."""
    objects = []
    for name, files in contents().items():
        secret = resource("v1", "Secret", "gmp-system", name)
        secret["metadata"]["annotations"] = {CHANGED_ANNOTATION: _NOW.isoformat()}
        objects.append(secret | {"data": {key: b64encode(value).decode() for key, value in files.items()}})
    return objects
