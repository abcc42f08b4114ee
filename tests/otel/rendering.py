"""Renders resources for the Collector, and reads the result as the Collector would."""

import re

import yaml

from monitoring.build.render import render_monitor
from monitoring.common.monitor import Monitor, compact
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.nodes.output import assemble
from monitoring.outputs.nodes.settings import read_settings
from monitoring.settings.options import Options

OPTIONS = Options(collector="otel", cluster="prod")
ALLOCATOR = {"targetAllocator": {"enabled": True, "endpoint": "http://allocator.gmp-system.svc/"}}


def pod_monitoring(name="web", spec=None, **endpoint):
    spec = {"selector": {}, "endpoints": [{"port": "metrics", "interval": "30s", **endpoint}], **(spec or {})}
    return Monitor("PodMonitoring", "default", name, compact(spec))


def secret(name, key="key"):
    return {"secret": {"name": name, "key": key}}


def draft(*monitors, options=OPTIONS, **config):
    settings, catalog = read_settings(options, compact(config)), RenderCache(render_monitor)
    catalog.update({monitor.key: monitor for monitor in monitors})
    list(catalog.render(settings.context))
    return assemble(catalog, settings, {}, {})


def written(*monitors, **config):
    """The last document: the allocator's where there is one, else the Collector's."""
    return yaml.safe_load(draft(*monitors, **config).files[-1].text())


def expanded(value, node="node-a"):
    """Fails on any variable but the node's name."""
    if isinstance(value, dict):
        return {key: expanded(child, node) for key, child in value.items()}
    if isinstance(value, list):
        return [expanded(child, node) for child in value]
    if isinstance(value, str):
        known = {"$": "$", "{env:NODE_NAME}": node, "{env:PROMSTAGE_UNSET:-}": ""}
        return re.sub(r"\$(\$|\{.*?\}|)", lambda match: known[match[1]], value)
    return value


def receiver_config(collector_config):
    return collector_config["receivers"]["prometheus"]["config"]
