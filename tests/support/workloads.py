"""Workloads that report ready pods. The tests' control plane has no controller and no kubelet to do that."""

from tests.support.objects import daemonset


def ready_collectors(world):
    """One collector with no sidecar, as --collector=google has."""
    world.create(daemonset())
    world.patch(daemonset(), "status", status={"desiredNumberScheduled": 1, "numberReady": 1})
