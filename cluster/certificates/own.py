"""The operator's own certificate, with which it asks the other pods for their reports."""

import ssl
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from kube.mutual_tls import Identity, RenewingContext, load_context

_FILES = ("ca.crt", "tls.crt", "tls.key")


class OperatorCertificate:
    """`files` returns the content of its Secret. A mounted copy would arrive a minute after it is issued."""

    def __init__(self, files: Callable[[], Mapping[str, bytes]]) -> None:
        self._files = files
        self._loaded: tuple[Mapping[str, bytes], ssl.SSLContext] | None = None

    def client(self, server: Identity) -> ssl.SSLContext:
        return RenewingContext(self._current, server)

    def _current(self) -> ssl.SSLContext:
        files = self._files()
        if not all(map(files.get, _FILES)):
            raise OSError(0, "the operator has no certificate yet; see its Secret promstage-tls-operator")
        if not self._loaded or self._loaded[0] != files:
            with TemporaryDirectory() as folder:  # The ssl module reads a key only from a file.
                for name in _FILES:
                    Path(folder, name).write_bytes(files[name])
                self._loaded = files, load_context(ssl.PROTOCOL_TLS_CLIENT, Path(folder))
        return self._loaded[1]
