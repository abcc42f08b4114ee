"""The declaration of the output `cluster`. It has the same format and exports as the nodes' config."""

from dataclasses import replace

import orjson

from monitoring.common.models import Json
from monitoring.common.monitor import compact
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Nouns, ObjectNames
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.nodes.output import NodesOutput
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.settings.exports import Services
from monitoring.settings.options import Options

CLUSTER = "cluster"
CLUSTER_COLLECTOR = "collector-cluster"
"""The name of the Deployment, and of the ConfigMap that it mounts."""
_FOR_NODES_ALONE = (("collection", "kubeletScraping"), ("features", "targetAllocator"), ("sources", "annotations"))


class ClusterOutput(NodesOutput):
    name = CLUSTER
    objects = ObjectNames(app=CLUSTER_COLLECTOR, config_maps=(CLUSTER_COLLECTOR,), secret=NodesOutput.objects.secret)
    nouns = Nouns("the cluster collector's config")
    condition = "ClusterConfigReady"
    is_main = False

    def __init__(self, options: Options, settings: bytes) -> None:
        super().__init__(options, compact(_without_node_settings(orjson.loads(settings))))
        limits = self.settings.context.limits
        limits = replace(limits, memory=limits.memory and options.cluster_collector_memory)
        self.settings = replace(self.settings, context=replace(self.settings.context, output=CLUSTER, limits=limits))
        self.context = self.settings.context

    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        config = super().assemble(cache, services, rejected)
        templates = [replace(each, config_map=CLUSTER_COLLECTOR) for each in config.templates]
        return replace(config, templates=templates)


def _without_node_settings(settings: Json) -> Json:
    for section, field in _FOR_NODES_ALONE:
        if isinstance(settings.get(section), dict):
            settings[section].pop(field, None)
    return settings
