"""The declaration of the output `nodes`."""

from monitoring.credentials.references import COLLECTION
from monitoring.limits.fairness import Rejections
from monitoring.outputs.base import Nouns, ObjectNames, Output
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.formats.base import COLLECTOR
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.outputs.nodes.config import assemble
from monitoring.outputs.nodes.settings import NODES, read_settings
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.settings.exports import Services
from monitoring.settings.options import Options


class NodesOutput(Output):
    name = NODES
    objects = ObjectNames(
        app=COLLECTOR,
        config_maps=(COLLECTOR,),
        # Watch the ConfigMaps of all collector formats, so that a change of --collector removes what the last one left.
        optional_config_maps=tuple(
            sorted({name for each in COLLECTORS.values() for name in each.optional_config_maps})
        ),
        secret=COLLECTION,
    )
    nouns = Nouns("the config of the nodes' collectors")
    condition = "Ready"
    is_main = True

    def __init__(self, options: Options, settings: bytes) -> None:
        self.settings = read_settings(options, settings)
        self.context = self.settings.context
        self.own_secrets = self.settings.secrets
        self.services = frozenset(self.settings.services.values())

    def assemble(self, cache: RenderCache, services: Services, rejected: Rejections) -> RenderedConfig:
        return assemble(cache, self.settings, services, rejected)
