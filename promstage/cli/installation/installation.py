"""The operator as the cluster shows it: where it is, the flags that it runs with, and what it has published."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

import orjson

from cluster.outputs.config_maps import HASH_ANNOTATION, OPTIONS_ANNOTATION
from kube.resources import CONFIG_MAPS, DEPLOYMENTS, Json
from monitoring.common.identity import IDENTITY
from monitoring.common.parts import files_of
from monitoring.common.sizes import byte_size
from monitoring.kinds.base import Kind
from monitoring.outputs.context import ScrapeContext
from monitoring.outputs.formats.base import COLLECTOR
from monitoring.outputs.formats.otel.formats import ALLOCATOR
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.outputs.nodes.settings import NODES
from monitoring.outputs.registry import OUTPUTS
from monitoring.settings.options import Options
from promstage.cli.installation.monitors import MonitorState, listed_kinds
from promstage.cli.installation.operator_state import OperatorState, read_operator
from promstage.cli.installation.parsed_config import ParsedConfig, read_config, unpacked_files
from promstage.cli.installation.reader import Reader
from promstage.cli.installation.stored_output import read_output

_OPERATOR_LABELS = {"labelSelector": "app.kubernetes.io/name=promstage"}
_DEFAULTS = asdict(Options())


@dataclass(frozen=True)
class Installation:
    """`configs` has the scrape config of each output, and is empty when the caller may not read them.

    `is_ours` is false when another operator wrote the config.
    """

    options: Options
    operator: OperatorState
    configs: dict[str, ParsedConfig]
    is_ours: bool = True

    @property
    def config(self) -> ParsedConfig | None:
        return self.configs.get(NODES)

    def kinds_in_use(self) -> list[Kind]:
        """The kinds whose source is on, or may be on."""
        settings = self.operator.settings
        return [kind for kind in listed_kinds() if settings is None or kind.is_read(settings)]

    def published_monitor(self, key: str) -> MonitorState:
        """A monitor as far as the published configs show it."""
        names = {output: tuple(config.monitors.get(key, ())) for output, config in self.configs.items()}
        jobs = {output: config.jobs_of(key) for output, config in self.configs.items()}
        on_nodes = jobs.pop(NODES, [])
        outputs = {output: each for output, each in names.items() if each}
        return MonitorState(key, on_nodes, {}, outputs, [job for each in jobs.values() for job in each])

    def published_keys(self) -> list[str]:
        return list(dict.fromkeys(key for config in self.configs.values() for key in config.monitors))


async def find_options(reader: Reader, given: Mapping[str, Any]) -> dict[str, Any]:
    """The flags of the operator's Deployment, overridden by those that the user gave."""
    quiet, namespace = reader.quiet(), given.get("operator_namespace", _DEFAULTS["operator_namespace"])
    found = await quiet.each(DEPLOYMENTS, namespace, _flags, **_OPERATOR_LABELS)
    if found == [] and "operator_namespace" not in given and not await quiet.get(CONFIG_MAPS, namespace, COLLECTOR):
        found = await quiet.each(DEPLOYMENTS, "", _flags, **_OPERATOR_LABELS)
    running = [flags for flags in found or [] if flags]
    return {**(running[0] if len(running) == 1 else {}), **given}


async def read_installation(reader: Reader, given: Mapping[str, Any]) -> Installation:
    """Flags come from the user first, then from the operator's Deployment, and then from its ConfigMap."""
    flags = await find_options(reader, given)
    namespace = Options(**flags).operator_namespace
    stored = await reader.quiet().get(CONFIG_MAPS, namespace, COLLECTOR)
    annotations = (stored or {}).get("metadata", {}).get("annotations", {})
    flags = _recorded_flags(annotations) | flags
    operator = await read_operator(reader, Options(**flags))
    if operator.collector in COLLECTORS:
        flags.setdefault("collector", operator.collector)
        flags.setdefault("prometheus_version", 2 if operator.summary.get("prometheusVersion") == 2 else 3)
    if stored is None:
        reader.note(f"ConfigMap {namespace}/{COLLECTOR}: you may not get it")
        return Installation(Options(**flags), operator, {})
    if not stored:
        hint = "if the operator is elsewhere, pass --operator-namespace"
        reader.note(f"ConfigMap {namespace}/{COLLECTOR}: it does not exist; {hint}")
    config = await _main_config(reader, stored)
    if config is None:
        return Installation(Options(**flags), operator, {})
    is_ours = HASH_ANNOTATION in annotations
    # Google's operator takes these from the cloud's metadata, so that only its config shows them.
    identity = {name: str(value) for name, value in config.external_labels.items() if name in IDENTITY}
    options = replace(Options(**identity), **flags)  # type: ignore[arg-type]
    configs = {NODES: config} | await _other_configs(reader, options)
    return Installation(options, operator, configs, is_ours)


def scrape_outputs(options: Options) -> list[str]:
    return [name for name, output in OUTPUTS.items() if isinstance(output(options, b"{}").context, ScrapeContext)]


async def _main_config(reader: Reader, stored: Json) -> ParsedConfig | None:
    if not (output := await read_output(reader, stored)):
        return None
    config = read_config(*output)
    if not config.uses_allocator:
        return config
    allocator = await reader.get(CONFIG_MAPS, stored["metadata"]["namespace"], ALLOCATOR)
    return None if allocator is None else read_config(output.files | unpacked_files(files_of(allocator)))


async def _other_configs(reader: Reader, options: Options) -> dict[str, ParsedConfig]:
    names = [name for name in scrape_outputs(options) if name != NODES]
    stored = {
        name: await reader.get(CONFIG_MAPS, options.operator_namespace, OUTPUTS[name].objects.config_maps[0])
        for name in names
    }
    outputs = {name: await read_output(reader, each) for name, each in stored.items() if each is not None}
    return {name: read_config(*each) for name, each in outputs.items() if each}


def _recorded_flags(annotations: Mapping[str, str]) -> dict[str, Any]:
    """Empty for a ConfigMap that another operator wrote."""
    with suppress(KeyError, ValueError, AttributeError):
        recorded = orjson.loads(annotations[OPTIONS_ANNOTATION])
        return _typed_flags({name: str(value) for name, value in recorded.items()})
    return {}


def _flags(deployment: Json) -> dict[str, Any]:
    """Empty for a Deployment that does not run the operator for the namespace that it is in."""
    for container in deployment["spec"]["template"]["spec"]["containers"]:
        words = [*container.get("command", []), *container.get("args", [])]
        defaults = {name: _DEFAULTS[name] for name in ("operator_namespace", "collector")}
        flags = defaults | _read_flags(words, container.get("env", []))
        if "run" in words and flags["operator_namespace"] == deployment["metadata"]["namespace"]:
            return flags
    return {}


def _read_flags(words: list[str], env: list[Json]) -> dict[str, Any]:
    texts = {each["name"].removeprefix("PROMSTAGE_").lower(): each.get("value", "") for each in env if _is_flag(each)}
    for word, following in pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        if name.startswith("--"):
            texts[name[2:].replace("-", "_")] = value if equals else following
    return _typed_flags(texts)


def _typed_flags(texts: Mapping[str, str]) -> dict[str, Any]:
    flags = {name: _typed(name, texts[name]) for name in _DEFAULTS if texts.get(name)}
    return {name: value for name, value in flags.items() if value}


def _is_flag(variable: Json) -> bool:
    return str(variable["name"]).startswith("PROMSTAGE_")


def _typed(name: str, text: str) -> int | str | None:
    if isinstance(_DEFAULTS[name], int):
        with suppress(ValueError):
            return byte_size(text) if len(text) < 19 else None
        return None
    return None if "$(" in text or (name == "collector" and text not in COLLECTORS) else text
