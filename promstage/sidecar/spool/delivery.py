"""Sends requests, and divides those that a store does not take, so that one tenant's samples cost no other's."""

import random
from collections import deque
from time import monotonic

from promstage.sidecar.spool.batches import Batch, joined
from promstage.sidecar.spool.health import ExportHealth, Refusal
from promstage.sidecar.spool.store import RATE_LIMITED, TOO_LARGE, Answer, Store

_SUSPECT_SECONDS = 600
_MOST_PROBES = 3


class Delivery:
    def __init__(self, store: Store, health: ExportHealth) -> None:
        self.store, self._health = store, health
        self._refused_at: dict[str, float] = {}
        self._refused_everything = False

    def suspects(self) -> list[str]:
        """The namespaces whose samples the store has lately refused."""
        now = monotonic()
        self._refused_at = {name: at for name, at in self._refused_at.items() if now - at < _SUSPECT_SECONDS}
        return list(self._refused_at)

    def apart(self, batch: Batch) -> list[Batch]:
        """The suspects' samples go in requests of their own, so that no other sample has to be sent twice.

        Those that have lost samples go first, since only a success after a refusal shows that the store works.
        """
        suspects = self._refused_at.keys() & {each.namespace for each in batch.sources} if self._refused_at else ()
        if not suspects:
            return [batch]
        parts, refused = batch.by_namespace(), self._health.refused_namespaces()
        in_order = sorted(suspects, key=lambda name: (name not in refused, name))
        own = [each for name in in_order for each in parts.pop(name).split()]
        return [*own, joined(list(parts.values()))] if parts else own

    def send_lane(self, lane: deque[Batch]) -> Answer | None:
        """Stops at the first request that has to be tried again, and returns its answer."""
        while lane:
            answer = self._send(lane[0])
            if answer.is_refusal and not self._refuses_everything(lane[0], answer):
                lane.extendleft(reversed(self._after_refusal(lane.popleft(), answer)))
            elif answer.is_accepted:
                self._refused_everything = False
                lane.popleft()
            else:
                return answer
        return None

    def send_what_passes(self, batch: Batch) -> dict[str, Batch] | None:
        """Tries each namespace alone, and returns those that fail. It gives up, with None, if the first few all do."""
        parts, failed = list(batch.by_namespace().items()), dict[str, Batch]()
        if len(parts) == 1:
            return dict(parts)
        for tried, (namespace, part) in enumerate(random.sample(parts, len(parts))):
            if tried == len(failed) == _MOST_PROBES:
                return None
            if self.send_lane(lane := deque([part])):
                failed[namespace] = joined(lane)
        return failed

    def _send(self, batch: Batch) -> Answer:
        answer = self.store.send(batch)
        if answer.rejected:
            self._refuse(batch, answer._replace(summary="a partial success"), answer.rejected)
        if answer.is_accepted and (not self._health.unproven or batch.samples > answer.rejected):
            self._health.count_success(monotonic())
        return answer

    def _refuses_everything(self, batch: Batch, answer: Answer) -> bool:
        """A wrong address can give 400 too. A request with no samples then gets the same words.

        The store may recover between the two requests, so the first other answer proves nothing.
        """
        if answer.status in (RATE_LIMITED, TOO_LARGE):
            return False
        before = self._refused_everything
        self._refused_everything = self.store.send(Batch(batch.protocol, []))[:3] == answer[:3]
        return before or self._refused_everything

    def _after_refusal(self, batch: Batch, answer: Answer) -> list[Batch]:
        """The requests to send in place of a refused one."""
        if answer.status == RATE_LIMITED:
            self._health.count_loss(batch.samples, f"the store refuses them with {answer.summary}", monotonic())
            return []
        parts = batch.halves() if answer.status == TOO_LARGE else batch.split()
        if len(parts) > 1:
            for part in parts:
                part.is_resend |= answer.status != TOO_LARGE
            return parts
        if batch.samples:
            self._refused_at = self._refused_at | {batch.sources[0].namespace: monotonic()}
            if not self._was_kept(batch):
                self._refuse(batch, answer, batch.samples)
        return []

    def _was_kept(self, batch: Batch) -> bool:
        """Many stores keep a refused request's good samples, and refuse all but the newest when they come again."""
        if not batch.is_resend or len((newest := batch.newest()).items) == len(batch.items):
            return False
        return self._send(newest).is_accepted

    def _refuse(self, batch: Batch, answer: Answer, samples: int) -> None:
        namespaces, jobs = ({getattr(each, name) for each in batch.sources} for name in ("namespace", "job"))
        namespace, job = (each.pop()[:253] if len(each) == 1 else "" for each in (namespaces, jobs))
        self._health.count_refusal(Refusal(namespace, job, samples, answer.summary, answer.words, monotonic()))
