"""Takes the paused namespaces out of a config's jobs. The text of every other tenant's job stays as it is."""

import json
from collections.abc import Collection, Iterable, Iterator

from monitoring.node.budgets import TENANT_COMMENT
from monitoring.node.index import starts_job
from monitoring.node.meta_labels import NAMESPACE

_TENANT_LINE = f"{TENANT_COMMENT}\n".encode()


def without_paused(pieces: Iterable[bytes], paused: Collection[str]) -> Iterator[bytes]:
    """A paused tenant's own jobs are left out. A job that is no tenant's gets a rule that drops its pods.

    A piece is a line, or a part of a very long one.
    """
    names = {each.encode() for each in paused}
    rule = json.dumps({"action": "drop", "source_labels": [NAMESPACE], "regex": "|".join(sorted(paused))}).encode()
    follows_comment = is_shared = finds_pods = is_left_out = False
    starts_line = True
    for piece in pieces:
        line, starts_line = piece.lstrip(b" ") if starts_line else b"", piece.endswith(b"\n")
        if line == _TENANT_LINE:
            follows_comment = True
        elif starts_job(line):
            is_left_out = follows_comment and line.split(b"/")[1] in names
            is_shared, follows_comment, finds_pods = not follows_comment, False, False
        elif line.startswith(b"kubernetes_sd_configs: "):
            finds_pods = is_shared and not line.startswith(b'kubernetes_sd_configs: [{"role":"node"')
        if not is_left_out:
            yield piece
            if finds_pods and line == b"relabel_configs:\n":
                yield piece.removesuffix(line) + b"- " + rule + b"\n"
