"""What the stores have said about the samples of single namespaces. The operator tells their monitors."""

from collections.abc import Iterator, Sequence

from kube.resources import Json
from promstage.sidecar.spool.sender import Sender

_MOST_OF_A_NAMESPACE = 5


def findings_of(senders: Sequence[Sender]) -> list[Json]:
    """Each namespace has its first finding before any has a second, since the list is cut short."""
    ranked, seen = [], dict[str, int]()
    for finding in (each for sender in senders for each in _findings(sender)):
        rank = seen[finding["namespace"]] = seen.get(finding["namespace"], 0) + 1
        if rank <= _MOST_OF_A_NAMESPACE:
            ranked.append((rank, finding))
    return [finding for _, finding in sorted(ranked, key=lambda each: each[0])]


def _findings(sender: Sender) -> Iterator[Json]:
    export = sender.export.name[:63] or f"exports[{sender.export.index}]"
    for namespace, answer in sender.blamed.items():
        said: Json = {"export": export, "answer": answer.summary, "words": _short(answer.words)}
        yield {"namespace": namespace, "reason": "SamplesHeld", **said}
    for each in reversed(list(sender.health.refusals.values())):
        said = {"export": export, "answer": each.summary, "words": _short(each.words), "count": each.samples}
        yield {"namespace": each.namespace, "job": _short(each.job), "reason": "SamplesRefused", **said}


def _short(text: str) -> str:
    """JSON takes up to twelve bytes for a character that is not ASCII, and the size of a report is limited."""
    return text if text.isascii() else text[:80]
