"""The state of an export from its counters, in virtual time."""

from itertools import groupby

from promstage.sidecar.exports.counters import Counters
from promstage.sidecar.exports.health import ExportTracker


def states(polls):
    """Each letter is one poll, ten seconds apart: samples were (s)ent or (d)ropped, they (w)ait, or there are none."""
    health, finished, dropped, head, seen = ExportTracker(Counters(), 5), 0, 0, 0, []
    for number, letter in enumerate(polls):
        now = 10 * number
        if letter in "sd":
            finished, dropped, head = finished + 1, dropped + (letter == "d"), now
        health.observe(Counters(finished, dropped, 0, letter != ".", head, now), now)
        seen.append(health.state)
    return seen


def changes(polls):
    return [state for state, _ in groupby(states(polls))]


def test_a_short_wait_is_no_fault_and_a_long_one_is():
    assert changes("..sswswss") == ["idle", "sending"]
    assert states("sww") == ["sending", "sending", "delayed"]


def test_one_lost_sample_is_a_fault_and_it_takes_a_while_to_recover():
    assert states("sdsss") == ["sending", "dropping", "dropping", "dropping", "sending"]


def test_silence_is_no_recovery():
    assert changes("d" + "." * 100) == ["dropping"]


def test_a_fault_that_keeps_coming_back_stops_changing_the_state():
    assert changes("dsssss" * 100) == ["dropping", "sending", "dropping", "sending", "dropping"]


def test_a_store_that_answers_but_cannot_keep_up_is_delayed():
    health = ExportTracker(Counters(), 5)
    for now in range(0, 110, 10):
        health.observe(Counters(finished=now + 1, pending=9, head=now / 2, tail=now), now)
    assert (health.state, health.lag) == ("delayed", 40)


def test_counters_that_start_again_are_no_recovery_and_keep_the_totals():
    health = ExportTracker(Counters(), 5)
    health.observe(Counters(finished=9, dropped=9, retried=4), 0)
    health.observe(Counters(), 100)
    assert health.state == "dropping"
    health.observe(Counters(finished=2, dropped=2), 110)
    assert (health.dropped, health.retried) == (11, 4)


def test_a_backlog_that_goes_with_a_restart_counts_as_dropped():
    health = ExportTracker(Counters(), 5)
    for now in (0, 10, 20):
        health.observe(Counters(pending=now + 1, tail=now + 1), now)
    assert health.state == "delayed"
    health.observe(Counters(pending=2, tail=2), 30)
    assert (health.state, health.dropped) == ("dropping", 21)


def test_a_long_batch_deadline_allows_a_long_wait():
    health = ExportTracker(Counters(finished=1), 60)
    for now in range(0, 70, 10):
        health.observe(Counters(finished=1, pending=1, tail=now), now)
    assert health.state == "sending"


def test_what_the_built_in_store_refuses_is_no_fault_unless_it_had_waited_for_hours():
    health = ExportTracker(Counters(), 5, keeps_the_rest=True)
    health.observe(Counters(finished=1, dropped=500, refused=500), 0)
    assert (health.state, health.dropped, health.has_conflicts) == ("sending", 0, True)
    health.observe(Counters(finished=2, dropped=500, refused=500), 700)
    assert (health.state, health.has_conflicts) == ("sending", False)
    for now in (710, 9000):
        health.observe(Counters(finished=2, dropped=500, refused=500, pending=9, tail=now), now)
    health.observe(Counters(finished=3, dropped=600, refused=600, pending=9, tail=9010), 9010)
    assert (health.state, health.dropped) == ("dropping", 100)


def test_samples_that_never_reach_the_built_in_store_are_still_lost():
    health = ExportTracker(Counters(), 5, keeps_the_rest=True)
    health.observe(Counters(finished=1, dropped=507, refused=500), 0)
    assert (health.state, health.dropped) == ("dropping", 7)
