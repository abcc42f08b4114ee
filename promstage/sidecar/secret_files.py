"""The files of the volume that a config names."""

import json
import re
from pathlib import Path

from monitoring.node.index import CLIENT_ID_COMMENT, HEADER_NAME, HEADER_VALUE
from promstage.sidecar.collectors import CollectorProgram
from promstage.sidecar.scrape_token import ScrapeToken

_MOUNT = b"/etc/secrets/"
_PATH = rb"/etc/secrets/((?:secret|configmap)_[-.\w]{1,243})"
SECRET_FILE = re.compile(rb'(?:_file|"filename)":"%b"' % _PATH)
_ANY_MENTION = re.compile(_PATH)
# A tenant chooses the keys of these maps, and must not be able to make every node wait for a file.
_FREE_FORM = re.compile(rb'"(?:endpoint_params|labels)":\{(?:"(?:[^"\\]|\\.)*+"[:,]?)*+(?:\}|.*)')
_CLIENT_ID_LINE = f"{CLIENT_ID_COMMENT}\n".encode()
_CLIENT_ID = re.compile(rb'( *oauth2: \{"client_id":)"%b"' % _PATH)
# The OpenTelemetry Collector exits on some other texts, so only an ID of this form is filled in.
_SAFE_ID = re.compile(rb"\w[!-~]{0,1023}")
# No text of a tenant can match this: a quote in it is escaped, and none may begin with the volume's path.
_FILES = rb'"%b":\[(?:"%b",?)++\],?' % (HEADER_NAME.encode(), _PATH)
_CONNECT_HEADERS = re.compile(rb'proxy_connect_header(?:: |":)\{(?:%b)+\}' % _FILES)
_QUOTED_PATH = re.compile(rb'"%b"' % _PATH)
_SAFE_HEADER = re.compile(HEADER_VALUE.encode())


class MissingFileError(Exception):
    pass


def mentioned_files(text: bytes) -> set[str]:
    return {name.decode() for name in _ANY_MENTION.findall(text)}


class SecretFiles:
    """Call `filled_in` on each piece of one config in turn. `named` then has the files that the config mentions.

    The kubelet updates the ConfigMap and the Secret separately, so a config can arrive before its files.
    """

    def __init__(self, folder: Path, collector: CollectorProgram, token: ScrapeToken | None) -> None:
        self._folder, self._collector, self._token = folder, collector, token
        self._starts_line, self._awaits_client_id = True, False
        self.named: set[str] = set()

    def filled_in(self, piece: bytes) -> bytes:
        """Returns the piece as the collector needs it. Raises `MissingFileError`."""
        starts_line, self._starts_line = self._starts_line, piece.endswith(b"\n")
        if self._token:
            piece = self._token.filled_in(piece)
        if _MOUNT not in piece:
            self._awaits_client_id |= starts_line and piece == _CLIENT_ID_LINE
            return piece
        self.named |= mentioned_files(piece)
        # The rest of an overlong line may be inside a tenant's map. The operator checks those maps only for a
        # collector that exits on a missing file.
        if starts_line or self._collector.exits_on_a_missing_file:
            for name in SECRET_FILE.findall(_FREE_FORM.sub(b"", piece)):
                self._existing(name)
        piece = _CONNECT_HEADERS.sub(lambda headers: _QUOTED_PATH.sub(self._header, headers[0]), piece)
        match = _CLIENT_ID.match(piece) if self._awaits_client_id and starts_line else None
        if not match:
            return piece
        self._awaits_client_id = False
        client_id = self._content(match[2], _SAFE_ID)
        return match[1] + client_id + piece[match.end() :] if client_id else piece

    def _header(self, path: re.Match[bytes]) -> bytes:
        return self._content(path[1], _SAFE_HEADER) or path[0]

    def _content(self, name: bytes, safe: re.Pattern[bytes]) -> bytes | None:
        content = self._existing(name).read_bytes().strip()
        if not safe.fullmatch(content):
            return None
        return json.dumps(content.decode().replace("$", self._collector.literal_dollar)).encode()

    def _existing(self, name: bytes) -> Path:
        path = self._folder / name.decode()
        if not path.exists():
            raise MissingFileError(f"names {path.name}, which the volume does not have yet")
        return path
