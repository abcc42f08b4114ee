"""A monitor that is edited without pause is published at a bounded rate, and delays no other."""

from dataclasses import replace

from cluster.damping import BURST, SECONDS_PER_CHANGE, Damper
from monitoring.common.service import Service
from tests.monitoring.build import pods


def edit(number, name="busy", uid="first"):
    monitor = replace(pods({"path": f"/{number}"}, name=name), uid=f"{name}-{uid}")
    return {monitor.key: monitor}


def exhausted():
    damper = Damper()
    assert all(damper.admit(edit(n), 0) == edit(n) for n in range(BURST))
    return damper


def test_after_a_burst_one_change_goes_out_in_each_period():
    damper = exhausted()
    assert [now for now in range(1, 100) if damper.admit(edit(now), now)] == [30, 60, 90]


def test_the_latest_held_change_goes_out_when_it_is_due():
    damper = exhausted()
    assert damper.admit(edit("a"), 1) == damper.admit(edit("b"), 2) == {}
    assert damper.seconds_until_due(2) == SECONDS_PER_CHANGE - 2
    assert damper.admit({}, SECONDS_PER_CHANGE) == edit("b")
    assert damper.seconds_until_due(SECONDS_PER_CHANGE) == float("inf")


def test_other_monitors_and_deletions_are_not_held():
    damper, deleted = exhausted(), dict.fromkeys(edit(0))
    assert damper.admit(edit("a") | edit("a", "calm"), 1) == edit("a", "calm")
    assert damper.admit(deleted, 2) == deleted
    assert damper.admit({}, 100) == {}


def test_a_new_object_of_the_same_name_is_not_held():
    assert exhausted().admit(edit("again", uid="second"), 1) == edit("again", uid="second")


def test_a_long_pause_earns_the_whole_burst_back():
    damper = exhausted()
    assert all(damper.admit(edit(n), 1000) for n in range(BURST))


def test_a_service_that_keeps_changing_delays_no_other_service_of_its_monitor():
    def version(name, number):
        return Service("shop", name, {}, {}, {"version": str(number)}, (), uid=name)

    def selecting(*services):
        return {key: replace(each, services=services) for key, each in edit(0).items()}

    damper, calm = Damper(), version("calm", 0)
    admitted = [bool(damper.admit(selecting(version("busy", n), calm), 0)) for n in range(BURST + 2)]
    assert admitted == [True] * (BURST + 1) + [False]
    edited = selecting(version("busy", 99), version("calm", 1))
    assert damper.admit(edited, 1) == edited
