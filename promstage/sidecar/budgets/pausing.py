"""Takes the paused namespaces, and other shards' jobs, out of a config. The text of a tenant's other jobs stays."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

from monitoring.common.shards import ONLY_SHARD, Shard
from monitoring.node.budgets import TENANT_COMMENT
from monitoring.node.index import namespace_of_job, starts_job
from monitoring.node.meta_labels import NAMESPACE, SERVICE_NAME
from promstage.sidecar.unpack import with_line_starts

_TENANT_LINE = f"{TENANT_COMMENT}\n".encode()
_IS_API_SERVER = "__tmp_is_api_server"


@dataclass(slots=True)
class TenantJobs:
    count: int = 0
    checksum: int = 0


def without_paused(
    pieces: Iterable[bytes], paused: Collection[str], tenants: dict[str, TenantJobs], shard: Shard = ONLY_SHARD
) -> Iterator[bytes]:
    """A paused tenant's own jobs are left out. A job that is no tenant's gets a rule that drops its pods.

    A piece is a line, or a part of a very long one. `tenants` is filled in on the way.
    """
    rules = [json.dumps(each).encode() for each in _dropping(paused)]
    owner, follows_comment, finds_pods, is_foreign = "", False, False, False
    for start, piece in with_line_starts(pieces):
        line = start.lstrip(b" ")
        if line == _TENANT_LINE:
            follows_comment = True
        elif starts_job(line):
            owner, follows_comment, finds_pods = namespace_of_job(line) if follows_comment else "", False, False
            is_foreign = not shard.has(line.removeprefix(b"- job_name: ").decode(errors="replace").strip('"\n'))
            if owner and not is_foreign:
                tenants.setdefault(owner, TenantJobs()).count += 1
        elif paused and line.startswith(b"kubernetes_sd_configs: "):
            finds_pods = not owner and not line.startswith(b'kubernetes_sd_configs: [{"role":"node"')
        if is_foreign:
            continue
        if owner and not line.startswith(b"#"):
            tenants[owner].checksum = crc32(piece, tenants[owner].checksum)
        if owner not in paused:
            yield piece
            if finds_pods and line == b"relabel_configs:\n":
                yield from (piece.removesuffix(line) + b"- " + each + b"\n" for each in rules)


def _dropping(paused: Collection[str]) -> list[dict[str, object]]:
    """The API server's Service is in `default`, and is not that tenant's."""
    names = "|".join(sorted(paused))
    if "default" not in paused:
        return [{"action": "drop", "source_labels": [NAMESPACE], "regex": names}]
    return [
        {"source_labels": [NAMESPACE, SERVICE_NAME], "regex": "(default);kubernetes", "target_label": _IS_API_SERVER},
        {"action": "drop", "source_labels": [NAMESPACE, _IS_API_SERVER], "regex": f"({names});"},
    ]
