import random

import pytest

from cluster.observed import health_digest
from status.targets.tally import Tally
from status.wording import safe


def target(instance, error="", job="job", seconds=0.5):
    health = "down" if error else "up"
    labels = {"instance": instance}
    return {"scrapePool": job, "health": health, "lastError": error, "labels": labels, "lastScrapeDuration": seconds}


def status_of(*replies, collectors=None):
    tally = Tally(collectors or len(replies))
    for reply in replies:
        tally.add(reply)
    return tally.endpoint_status("job", "now")


def test_targets_are_grouped_by_error_with_five_samples_each_and_the_healthy_last():
    status = status_of([target(f"up-{n}") for n in range(7)], [target("a", "refused"), target("b", job="other")])
    assert (status["activeTargets"], status["unhealthyTargets"], status["collectorsFraction"]) == (8, 1, "1")
    refused, healthy = status["sampleGroups"]
    sample = {
        "health": "down",
        "labels": {"instance": "a"},
        "lastError": "refused",
        "lastScrapeDurationSeconds": "0.500000",
    }
    assert refused == {"count": 1, "sampleTargets": [sample]}
    assert healthy["count"] == 7
    assert [each["labels"]["instance"] for each in healthy["sampleTargets"]] == [f"up-{n}" for n in range(5)]


def test_a_target_is_not_shown_as_down_before_its_error_is_known():
    [group] = status_of([target("a") | {"health": "down"}])["sampleGroups"]
    assert group["sampleTargets"][0]["health"] == "unknown"


def test_the_order_of_replies_changes_nothing_and_the_groups_are_bounded():
    replies = [[target(f"pod-{n}", f"error {n % 30:02}")] for n in range(300)]
    status = status_of(*replies)
    assert status == status_of(*random.Random(1).sample(replies, len(replies)))
    assert (status["unhealthyTargets"], [group["count"] for group in status["sampleGroups"]]) == (300, [10] * 10)


def test_a_new_duration_or_source_port_is_no_change_of_meaning_but_a_new_error_is():
    def meaning(error, seconds):
        return health_digest([status_of([target("a", error, seconds=seconds)])])

    first = meaning("read tcp 10.0.0.1:40001->10.0.0.2:80: reset", 1)
    assert first == meaning("read tcp 10.0.0.1:40002->10.0.0.2:80: reset", 2)
    assert first != meaning("refused", 1)


def test_a_malformed_reply_counts_for_nothing():
    tally = Tally(2)
    with pytest.raises(KeyError):
        tally.add([target("a"), {"scrapePool": "job"}])
    status = tally.endpoint_status("job", "now")
    assert (status["activeTargets"], status["collectorsFraction"]) == (0, "0")
    assert status["message"] == "no target; no collector answered"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("naïve", "naïve"),
        ("a\nb\x1b\u2028", r"a\nb\x1b\u2028"),
        ("x" * 21, "x" * 17 + "..."),
        ("\n" * 20, r"\n" * 8 + "\\..."),
    ],
)
def test_a_message_is_one_bounded_line(text, shown):
    assert safe(text, 20) == shown
