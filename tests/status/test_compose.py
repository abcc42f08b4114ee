"""Conditions that have several sources, and Healthy."""

from types import SimpleNamespace

import pytest

from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.stored_config import Sizes
from pipeline.machine import COMPLETE, WAITING
from pipeline.outcomes import Failed, Succeeded
from pipeline.report import Report, Step
from status.compose import compose
from status.record import Published, Record
from status.sections import Condition, Section, SectionValues
from tests.support.invariants import condition

AWAITED = None


class Source(Section):
    def __init__(self, type, status, name="a section"):
        self.conditions = (type,)
        self._values = status and SectionValues({}, [Condition(type, status, "Said", f"{name} says {status}")])

    def current(self):
        return self._values


def record(name, status="True"):
    counts = SimpleNamespace(_asdict=dict)
    published = Published(None, counts, "hash", Sizes(1, 1, False), ())
    published.__dict__["summary"] = lambda nouns: "published"
    outcome = Succeeded("", published) if status == "True" else Failed("Broken", "the output says False")
    report = Report(COMPLETE if status == "True" else WAITING, "apply", (Step("apply", outcome, 0, 0),))
    return Record(OUTPUTS[name], None, report, {}, "")


def composed(rules, *sections, previous=None):
    others = {name: None for name, output in OUTPUTS.items() if not output.is_main and name != "rules"}
    others |= {"rules": record("rules", rules)} if rules else {}
    return compose(record("nodes"), others, {each: each.current() for each in sections}, [], previous or {}, "now")


def shown(status, type):
    found = [each for each in status["conditions"] if each["type"] == type]
    return [(each["status"], each["message"]) for each in found]


@pytest.mark.parametrize(
    ("output", "component", "expected"),
    [
        ("True", "True", ("True", "published")),
        ("True", "Unknown", ("Unknown", "a section says Unknown")),
        ("True", "False", ("False", "a section says False")),
        ("False", "Unknown", ("False", "apply: the output says False")),
        ("False", "False", ("False", "apply: the output says False")),
    ],
)
def test_the_worse_of_an_output_and_a_component_shows(output, component, expected):
    status = composed(output, Source("RulesReady", component))
    assert shown(status, "RulesReady") == [expected]
    assert condition(status, "Healthy")["status"] == expected[0]


@pytest.mark.parametrize("order", [1, -1])
def test_the_worst_of_several_sections_shows(order):
    sections = [Source("AlertsDelivered", each) for each in ("True", "False", "Unknown")]
    assert shown(composed("True", *sections[::order]), "AlertsDelivered") == [("False", "a section says False")]


@pytest.mark.parametrize("status", ["True", "Unknown", "False"])
@pytest.mark.parametrize(("output_knows", "component_knows"), [(False, False), (True, False), (False, True)])
def test_a_new_leader_changes_nothing_while_a_source_has_yet_to_report(status, output_knows, component_knows):
    before = composed("True", Source("RulesReady", status))
    component = Source("RulesReady", status if component_knows else AWAITED)
    not_installed = Source("StoreReady", AWAITED)
    after = composed("True" if output_knows else AWAITED, component, not_installed, previous=before)
    assert after["conditions"] == before["conditions"]


def test_a_fault_shows_at_once_while_another_source_has_yet_to_report():
    before = composed("True", Source("RulesReady", "True"))
    after = composed("False", Source("RulesReady", AWAITED), previous=before)
    assert shown(after, "Healthy") == [("False", "RulesReady is False: apply: the output says False")]


def test_healthy_does_not_become_true_before_every_component_has_reported():
    status = composed("True", Source("RulesReady", AWAITED))
    assert shown(status, "Healthy") == [("Unknown", "waiting for a report on RulesReady")]


def test_healthy_names_every_fault_however_long_their_messages_are():
    types = ["CollectorsReady", "StoreReady", "AlertsDelivered"]
    status = composed("True", *(Source(each, "False", "x" * 2000) for each in types))
    assert all(f"{each} is False: xxx" in condition(status, "Healthy")["message"] for each in types)
