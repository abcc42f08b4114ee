from types import SimpleNamespace

from status.targets.failures import FailuresSection, ScrapeFailure, ScrapeFailures

KEY = "Probe/shop/web"
DOWN = {KEY: ScrapeFailure("about", 2, 1, "refused")}


def section_of(*outputs):
    raised = []

    def record(about, reason, message):
        raised.append((reason, message))

    return FailuresSection(outputs, SimpleNamespace(warning=record, normal=record), lambda key: "about"), raised


def test_nothing_is_said_before_every_output_has_been_polled():
    polled, waiting = ScrapeFailures(), ScrapeFailures()
    polled.update(DOWN, DOWN)
    section, raised = section_of(polled, waiting)
    assert (section.current(), raised) == (None, [])


def test_the_targets_of_two_outputs_are_added():
    outputs = ScrapeFailures(), ScrapeFailures()
    for each in outputs:
        each.update(DOWN, DOWN)
    section, raised = section_of(*outputs)
    entry = {"object": KEY, "activeTargets": 4, "failedTargets": 2, "lastError": "refused"}
    assert section.current().fields == {"failingObjects": [entry]}
    assert raised == [("TargetsFailing", "2 of 4 targets down: refused")]


def test_a_failure_that_comes_and_goes_is_reported_once():
    failures = ScrapeFailures()
    section, raised = section_of(failures)
    listed = []
    for found in (DOWN, {}, {}, DOWN, {}, {}, {}):
        failures.update(found, DOWN)
        listed.append(bool(section.current().fields))
    assert listed == [True] * 6 + [False]
    assert [reason for reason, _ in raised] == ["TargetsFailing", "TargetsRecovered"]


def test_a_deleted_object_leaves_at_once():
    failures = ScrapeFailures()
    failures.update(DOWN, DOWN)
    failures.update({}, {})
    assert failures.current == {}


def test_a_new_leader_reports_the_recovery_that_the_last_one_missed():
    failures = ScrapeFailures()
    section, raised = section_of(failures)
    section.take_over({"failingObjects": [{"object": KEY}]})
    failures.update({}, DOWN)
    section.current()
    assert [reason for reason, _ in raised] == ["TargetsRecovered"]
