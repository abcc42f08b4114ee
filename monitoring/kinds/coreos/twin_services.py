"""Services in front of the same pods, whose targets are equal once the monitor's rules have removed `service`.

prometheus-operator has one job for all of a monitor's Services, and Prometheus merges the equal targets of a job. Here
each Service has jobs of its own, so those of the newer Service drop the pods of the older one.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter

from monitoring.common.models import Json
from monitoring.common.regexes import literal
from monitoring.common.service import Service
from monitoring.node.meta_labels import meta_label
from monitoring.relabel.builders import drop

_NAME, _AGE = attrgetter("namespace", "name"), attrgetter("created", "name")
_MOST_COMPARED = 16


def older_neighbours(service: Service, services: Sequence[Service]) -> Iterator[Service]:
    """The older Services that may have a pod in common with `service`. `services` are sorted by namespace and name.

    Only the nearest by name are compared, so that the work does not grow with the square of their number.
    """
    at = bisect_left(services, _NAME(service), key=_NAME)
    for other in services[max(0, at - _MOST_COMPARED) : at + _MOST_COMPARED + 1]:
        may_overlap = all(other.selector.get(key, value) == value for key, value in service.selector.items())
        if other.namespace == service.namespace and other.selector and may_overlap and _AGE(other) < _AGE(service):
            yield other


def without_pods_of(service: Service) -> Json:
    labels = sorted(service.selector.items())
    sources = [meta_label("pod", key, field) for key, _ in labels for field in ("label", "labelpresent")]
    return drop(sources, ";".join(f"{literal(value)};true" for _, value in labels))
