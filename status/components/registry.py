"""Every component."""

from status.components.alertmanager import Alertmanager
from status.components.base import Component
from status.components.collectors import ClusterCollector, NodeCollector
from status.components.evaluator import Evaluator
from status.components.gateway import Gateway
from status.components.store import STORE

COMPONENTS: list[type[Component]] = [NodeCollector, ClusterCollector, Evaluator, Alertmanager, *STORE, Gateway]


def reader_of(output: str) -> type[Component]:
    """The first component that reads the output."""
    return next(each for each in COMPONENTS if output in each.outputs)
