"""`WatchHealth` and `Backoff`, on virtual time."""

import random

import pytest

from kube.backoff import Backoff
from kube.errors import ApiError
from kube.watch_health import OPERATOR_TIMING, SIDECAR_TIMING, WatchHealth

NO_REPLY = 0


class FailingWatch:
    """A watch that has a cache, and tries once a second."""

    def __init__(self, timing):
        self.now, self.timing, self.health = 0, timing, WatchHealth(timing)
        self.health.record_success()

    def fail(self, *statuses, seconds):
        """Fails with each status in turn. Returns the second and the status of each failure that was reported."""
        reports = []
        for second in range(seconds):
            status = statuses[second % len(statuses)]
            if self.health.record_failure(ApiError(status, "failed")):
                reports.append((second, self.health.error.status))
            self.now += 1
        return reports


@pytest.fixture(params=[OPERATOR_TIMING, SIDECAR_TIMING], ids=["operator", "sidecar"])
def watch(request, monkeypatch):
    watch = FailingWatch(request.param)
    monkeypatch.setattr("kube.watch_health.monotonic", lambda: watch.now)
    return watch


@pytest.mark.parametrize("status", [NO_REPLY, 410, 429, 500])
def test_an_outage_is_reported_once_when_it_has_lasted(watch, status):
    assert watch.fail(status, seconds=200) == [(watch.timing.ignore_outage_for + 1, status)]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_reported_once_when_it_has_lasted(watch, status):
    assert watch.fail(status, seconds=200) == [(watch.timing.ignore_refusal_for + 1, status)]


@pytest.mark.parametrize("status", [NO_REPLY, 403])
def test_a_success_clears_the_error_and_the_next_failure_is_timed_from_its_own_start(watch, status):
    first = watch.fail(status, seconds=200)
    watch.health.record_success()
    assert (watch.health.error, watch.health.last_failure) == (None, None)
    assert watch.fail(status, seconds=200) == first


@pytest.mark.parametrize("before", [NO_REPLY, 401])
def test_the_short_403_of_a_starting_server_is_ignored_after_any_other_failure(watch, before):
    watch.fail(403, seconds=1)
    watch.fail(NO_REPLY, seconds=1)
    watch.fail(before, seconds=200)
    assert watch.fail(403, seconds=200) == [(watch.timing.ignore_refusal_for + 1, 403)]


@pytest.mark.parametrize("statuses", [(401, 403), (403, 500), (NO_REPLY, 500)])
def test_failures_that_alternate_are_reported_too(watch, statuses):
    assert watch.fail(*statuses, seconds=watch.timing.ignore_outage_for + 3)


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [(403, NO_REPLY, 403), (403, 401, 403), (403, 404, 404), (401, 500, 401), (401, 403, 403), (500, 0, NO_REPLY)],
)
def test_a_refusal_is_kept_until_a_reply_shows_that_it_has_ended(watch, first, second, kept):
    watch.fail(first, seconds=200)
    watch.fail(second, seconds=200)
    assert (watch.health.error.status, watch.health.last_failure.status) == (kept, second)


@pytest.mark.parametrize("status", [NO_REPLY, 403])
def test_with_no_cache_to_rely_on_a_failure_is_reported_at_once(watch, status):
    assert WatchHealth(watch.timing).record_failure(ApiError(status, "failed"))
    watch.health.restart()
    assert watch.fail(status, seconds=200) == [(0, status)]


def test_an_earlier_grant_excuses_a_short_403_and_no_other_failure(watch):
    watch.health.restart()
    watch.health.was_granted = True
    assert watch.fail(403, seconds=watch.timing.ignore_refusal_for) == []
    assert watch.fail(NO_REPLY, seconds=1) == [(0, NO_REPLY)]


def test_the_delay_grows_until_a_stream_has_stayed_open(watch):
    timing, health = watch.timing, watch.health
    assert max(health.retry_delay() for _ in range(100)) <= timing.longest_delay
    health.record_success()
    health.record_stream_end(timing.stable_after)
    assert health.retry_delay() >= timing.longest_delay * (1 - timing.spread)
    health.record_stream_end(timing.stable_after + 1)
    assert 100 < health.retry_delay(retry_after=100) <= 100 + timing.first_delay * 1.2


def test_after_a_long_outage_the_sidecars_come_back_over_many_seconds(monkeypatch):
    monkeypatch.setattr("kube.watch_health.random", random.Random(1))
    health = WatchHealth(SIDECAR_TIMING)
    health.backoff.attempts = 100
    assert {int(health.retry_delay()) for _ in range(1000)} == set(range(15, 30))


def test_a_backoff_doubles_up_to_the_longest_delay_and_never_overflows():
    assert [Backoff(1, 30, attempts).delay for attempts in (0, 1, 4, 5, 5000)] == [1, 2, 16, 30, 30]
