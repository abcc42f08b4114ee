"""Monitors and configs in few words, rendered by the steps that the operator takes."""

import os
from dataclasses import replace

import pytest
import yaml

from monitoring.build.render import render_monitor
from monitoring.common.monitor import Monitor, compact
from monitoring.common.problems import Invalid
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.nodes.output import assemble
from monitoring.outputs.nodes.settings import read_settings
from monitoring.outputs.stored_config import compress
from monitoring.settings.options import Options

GOOGLE = Options(project_id="acme", location="north", cluster="prod")
STOCK = Options(collector="prometheus", cluster="prod")
SOAK = os.environ.get("PROMSTAGE_SOAK") == "1"


def endpoint(**fields):
    return {"port": "metrics", "interval": "30s", **fields}


def secret(name="token", key="value", **more):
    return {"secret": {"name": name, "key": key, **more}}


def pods(*endpoints, name="web", namespace="shop", created="", **spec):
    """A PodMonitoring or, with an empty namespace, a ClusterPodMonitoring."""
    spec = {"selector": {}, "endpoints": [endpoint(**each) for each in endpoints or [{}]], **spec}
    kind = "PodMonitoring" if namespace else "ClusterPodMonitoring"
    return Monitor(kind, namespace, name, compact(spec), created=created)


def nodes(*endpoints, name="hosts", **spec):
    return Monitor("ClusterNodeMonitoring", "", name, compact({"endpoints": endpoints or [{}], **spec}))


def relabeling(*rules, **more):
    return pods({"metricRelabeling": rules}, **more)


def settings(config=None, options=STOCK, **flags):
    return read_settings(replace(options, **flags), compact(config or {}))


def rendered(monitor, config=None, options=STOCK, **flags):
    return render_monitor(monitor, settings(config, options, **flags).context)


def load(text):
    return yaml.load(text, yaml.CSafeLoader)


def jobs(monitor, config=None, options=STOCK, **flags):
    result = rendered(monitor, config, options, **flags)
    assert result.rejection is None
    return load(result.text)


def job(monitor, config=None, options=STOCK, **flags):
    [only] = jobs(monitor, config, options, **flags)
    return only


def settle(catalog, changes, context):
    catalog.update(changes)
    return sum(1 for _ in catalog.render(context))


def package(monitors=(), config=None, options=STOCK, services=None, rejected=None, **flags):
    read, catalog = settings(config, options, **flags), RenderCache(render_monitor)
    settle(catalog, {each.key: each for each in monitors}, read.context)
    return compress(assemble(catalog, read, services or {}, rejected or {}))


def text(*args, **more):
    return package(*args, **more).config.jobs_file.text()


def config_of(*args, **more):
    return load(text(*args, **more))


def failure(config, *args, **more):
    """Why the OperatorConfig allows no config."""
    with pytest.raises(Invalid) as raised:
        package((), config, *args, **more)
    return raised.value.problem
