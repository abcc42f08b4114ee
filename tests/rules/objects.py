"""Rule objects in few words, and what the operator's own steps make of them."""

from dataclasses import replace

import yaml

from monitoring.build.builder import Builder
from monitoring.common.monitor import Monitor, compact
from monitoring.outputs.rules.output import RulesOutput
from monitoring.settings.options import Options
from tests.support.objects import API_VERSION, resource

GOOGLE = Options(project_id="proj", location="loc", cluster="clu")
STOCK = Options(collector="prometheus", cluster="clu")
RULES_GENERATED = resource("v1", "ConfigMap", "gmp-system", "rules-generated")
EVALUATOR_CONFIG = resource("v1", "ConfigMap", "gmp-system", "rule-evaluator")


def alert(expr="up == 0", name="Down", **fields):
    return {"alert": name, "expr": expr, **fields}


def record(expr="sum(up)", name="job:up:sum", **fields):
    return {"record": name, "expr": expr, **fields}


def rules(*entries, kind="Rules", name="web", namespace="shop", **group):
    api_version = "monitoring.coreos.com/v1" if kind == "PrometheusRule" else API_VERSION
    namespace = namespace if kind in ("Rules", "PrometheusRule") else ""
    spec = {"groups": [{"name": "main", "rules": list(entries or [alert()]), **group}]}
    return resource(api_version, kind, namespace, name, spec=spec)


def alerting(*alertmanagers, **more):
    return {"rules": {"alerting": {"alertmanagers": alertmanagers}, **more}}


def build(*objects, options=STOCK, config=None, services=None, trusted=False):
    """Each object counts as newer than those before it."""
    monitors = [
        replace(Monitor.of(obj["kind"], obj), created=f"{age:06}", trusted=trusted) for age, obj in enumerate(objects)
    ]
    builder = Builder(RulesOutput, options)
    builder.update(compact(config or {}), {each.key: each for each in monitors})
    return builder.build_offline(services or {}, {})


def files(stored):
    return {each.template.key: each.text().decode() for each in stored.config.files}


def rejections(stored):
    config = stored.config
    return {key: str(config.rejection(key)) for key in config.cache.rendered if config.rejection(key)}


def rejection(obj, **how):
    return "".join(rejections(build(obj, **how)).values())


def warnings(obj, **how):
    (rendered,) = build(obj, **how).config.cache.rendered.values()
    return [str(each) for each in rendered.warnings]


def groups(obj, **how):
    stored = build(obj, **how)
    assert rejections(stored) == {}
    (text,) = (text for key, text in files(stored).items() if "__" in key)
    return yaml.load(text, yaml.CSafeLoader)["groups"]


def first_rule(obj, **how):
    return groups(obj, **how)[0]["rules"][0]
