"""The operator compares rules with the other objects, and tells their authors and the administrator."""

from collections import deque

from monitoring.build.review import RuleReview
from monitoring.scrape.series import SeriesSource
from tests.coreos.cluster_files import config
from tests.coreos.test_operator import install_crds
from tests.explain.commands import monitor, run
from tests.rules.objects import alert, build, rules
from tests.support.world import until


def test_a_warning_comes_and_goes_with_a_monitor_and_the_status_names_the_namespace_to_trust(rough_world):
    world, settings = rough_world, config()
    install_crds(world)
    of_cluster = rules(
        alert('absent(up{job="apiserver"})'), alert("vector(1)"), kind="PrometheusRule", namespace="monitoring"
    )
    labelled = rules(alert('up{job="api"} > 0', labels={"value": "{{ $value }}"}))
    world.create(settings, monitor("web"), labelled, of_cluster)
    world.start("--collector=prometheus")

    def message(reason, namespace):
        return next(
            (each["message"] for each in world.events(reason) if each["metadata"]["namespace"] == namespace), ""
        )

    assert "[value-in-label]" in world.await_verdict(labelled, True)["message"]
    assert 'no monitor gives job="api"' in until(lambda: message("RuleWarning", "shop"))
    assert "[hidden-by-scope]" in until(lambda: message("RuleWarning", "monitoring"))
    text = run("status", kubeconfig=world.plane.kubeconfig("admin")).stdout.partition("Not trusted:")[2]
    assert "1 of 2 need the cluster's own series" in text
    assert "add monitoring to sources.trustedNamespaces" in text

    world.create(monitor("api"))
    world.patch(settings, sources={"trustedNamespaces": ["monitoring"]})

    until(lambda: message("RuleWarningCleared", "shop"))
    until(lambda: "narrowedNamespaces" not in world.status())


def test_a_change_checks_only_the_rules_that_can_read_what_has_changed():
    objects = [
        rules(namespace="shop"),
        rules(alert(), alert(), namespace="bank"),
        rules(*[alert()] * 4, kind="ClusterRules"),
    ]
    review = RuleReview(is_complete=True)
    review.put("rules", build(*objects).config.cache.rendered.values())
    deque(review.run(), maxlen=0)

    def rules_checked_after(origin, source):
        review.put(origin, (), [source])
        return len(list(review.run()))

    assert rules_checked_after("a", SeriesSource("web", "shop", 30)) == 1 + 4
    assert rules_checked_after("a", SeriesSource("web", "shop", 30)) == 0
    assert rules_checked_after("b", SeriesSource("kubelet", "", 30)) == 1 + 2 + 4
