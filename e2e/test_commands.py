"""The commands that read a cluster, run from outside it."""

import json

import pytest

from e2e.cluster import CommandError
from e2e.release import SYSTEM, Release
from e2e.shop import NAMESPACE, Shop
from e2e.waiting import eventually


def test_explain_follows_a_monitor_to_its_live_target(release: Release, shop: Shop) -> None:
    shop.monitor("explained", {"port": "metrics"})
    pod = shop.pod()

    def is_scraped() -> None:
        command = ("promstage", "explain", "podmonitoring/explained", "-n", NAMESPACE, "-o", "json")
        answer = json.loads(release.cluster.run(*command))
        assert (answer["verdict"], answer["unseen"]) == ("scraped", []), answer
        *links, store = answer["monitors"][0]["links"]
        assert {link["result"] for link in links} == {"ok"}, answer
        assert store["message"] == "not asked, as this cluster has no built-in store"
        targets = [(target["url"], target["health"]) for target in answer["monitors"][0]["targets"]]
        assert targets == [(f"http://{pod['status']['podIP']}:8080/metrics", "up")]

    eventually(is_scraped)


def test_explain_names_the_port_that_a_monitor_misspells(release: Release, shop: Shop) -> None:
    shop.monitor("misspelt", {"port": "metrcs"})
    shop.await_accepted("misspelt")

    with pytest.raises(CommandError, match=r"BROKEN +port .*metrcs"):
        release.cluster.kubectl("promstage", "explain", "podmonitoring/misspelt", "-n", NAMESPACE)


def test_diff_finds_nothing_to_change_in_the_operators_own_config(release: Release, shop: Shop) -> None:
    shop.monitor("compared", {"port": "metrics"})
    shop.await_accepted("compared")

    answer = json.loads(release.cluster.run("promstage", "diff", "-o", "json"))

    assert answer == {"changed": False, "settings": [], "jobs": [], "unseen": []}


def test_in_the_image_the_demo_says_why_it_cannot_run(release: Release) -> None:
    with pytest.raises(CommandError, match=r"error: .*py-rattler, which the container image leaves out"):
        release.cluster.kubectl("exec", "--namespace", SYSTEM, "deployment/promstage", "--", "promstage", "demo")
