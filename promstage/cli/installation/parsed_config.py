"""A config read back from its ConfigMaps, in any collector's format and whichever operator wrote it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO
from typing import Any, Self

import yaml

from monitoring.common.containers import grouped, value_at
from monitoring.common.digest import hash_of_lines
from monitoring.common.gzipped import BadGzip, unpacked
from monitoring.common.models import Json
from monitoring.common.values import NODE_NAME
from monitoring.kinds.registry import KINDS
from monitoring.node.index import INDEX_COMMENT
from monitoring.scrape.targets import ScrapeJob

PROMETHEUS_KEY, OTEL_KEY, ALLOCATOR_KEY = KEYS = ("config.yaml", "collector.yaml", "targetallocator.yaml")
_JOBS_UNDER = {PROMETHEUS_KEY: (), OTEL_KEY: ("receivers", "prometheus", "config"), ALLOCATOR_KEY: ("config",)}
_DISCOVERY = re.compile(r"^ +(?:\w+_sd|static)_configs:", re.MULTILINE)
_FIRST_JOB = re.compile(r"^( *)- job_name: ", re.MULTILINE)
_OTEL_ESCAPE = re.compile(r"\$\$|\$\{env:NODE_NAME\}")
MALFORMED = (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError, RecursionError)


class BadConfig(Exception):
    """The ConfigMap does not hold a config in any known format."""


class _Loader(yaml.CSafeLoader):
    """Go's YAML library leaves a lone `=` unquoted, which PyYAML takes for a type that it cannot build."""


_Loader.add_constructor("tag:yaml.org,2002:value", lambda _, node: node.value)


@dataclass
class ParsedConfig:
    """`sources` has each job's text, which is parsed on demand: all of a large config would take many seconds.

    `settings` has the rest of each file, by its key. `hash` is of the file that the collectors mount.
    """

    hash: str = ""
    settings: dict[str, Json] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    has_sidecar: bool = False

    def job(self, name: str) -> ScrapeJob:
        try:
            job = ScrapeJob(load_yaml(self.sources[name])[0], self.has_sidecar)
            job.check()
        except Exception as error:  # RE2's errors have no useful base class.
            raise BadConfig(f"its job {name} is malformed ({type(error).__name__})") from None
        return job

    def without_removed_jobs(self) -> Self:
        """A collector's own config has those for a short time, with no discovery."""
        return replace(self, sources={name: text for name, text in self.sources.items() if _DISCOVERY.search(text)})

    def jobs_of(self, key: str) -> list[ScrapeJob]:
        return [self.job(name) for name in self.monitors.get(key, [])]

    @cached_property
    def monitors(self) -> dict[str, list[str]]:
        return grouped(self.sources, monitor_of)

    @property
    def external_labels(self) -> dict[str, str]:
        actions = _under(self.settings, (OTEL_KEY, "processors", "attributes")).get("actions", [])
        inserted = {action.get("key"): action.get("value") for action in actions}
        return inserted or _under(self.settings, (PROMETHEUS_KEY, "global", "external_labels"))

    @property
    def uses_allocator(self) -> bool:
        return "target_allocator" in _under(self.settings, (OTEL_KEY, "receivers", "prometheus"))

    @property
    def scrapes_by_node(self) -> bool:
        return bool(self.settings.get(ALLOCATOR_KEY, {}).get("allocation_strategy", "per-node") == "per-node")


def monitor_of(job_name: str) -> str:
    """The key of the monitor that a job comes from. For a job of no monitor it is the first word, as in `kubelet`."""
    parts = job_name.split("/")
    kind = KINDS.get(parts[0])
    return "/".join(parts[: 1 if not kind else 3 if kind.namespaced else 2])


def unpacked_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {key: _unpacked(key, content) for key, content in files.items() if content}


def read_config(files: Mapping[str, bytes], known_hash: str = "") -> ParsedConfig:
    config = ParsedConfig(known_hash)
    for key in (key for key in KEYS if key in files):
        config.hash = config.hash or hash_of_lines(BytesIO(files[key]))
        try:
            _read_file(config, key, files[key].decode())
        except MALFORMED as error:  # Its message would quote the file, which may hold a secret.
            raise BadConfig(f"its {key} is not a collector's config ({type(error).__name__})") from None
    config.sources.pop("idle", None)
    return config


def _read_file(config: ParsedConfig, key: str, text: str) -> None:
    if key == OTEL_KEY:
        text = _OTEL_ESCAPE.sub(lambda found: "$" if found[0] == "$$" else NODE_NAME, text)
    rest, blocks = _cut_jobs(text)
    config.has_sidecar = key != ALLOCATOR_KEY and f"\n{INDEX_COMMENT}" in rest
    config.settings[key] = settings = dict(load_yaml(rest) or {})
    blocks += (yaml.safe_dump([job]) for job in _under(settings, _JOBS_UNDER[key]).pop("scrape_configs", None) or [])
    config.sources |= {_name(block): block for block in blocks}


def _cut_jobs(text: str) -> tuple[str, list[str]]:
    """Splits off the text of each job whose first field is its name. The rest is returned first."""
    first = _FIRST_JOB.search(text)
    if not first:
        return text, []
    parts = re.split(rf"(?m)^({first[1]}- job_name: .*\n?(?:{first[1]} .*\n?|\n)*+)", text)
    return "".join(parts[::2]), parts[1::2]


def _name(block: str) -> str:
    if plain := re.match(r' *- job_name: "([^"\\\n]*)"\n', block):
        return plain[1]
    return str(load_yaml(block)[0]["job_name"])


def load_yaml(text: str) -> Any:
    return yaml.load(text, _Loader)


def _under(node: Any, path: Iterable[str]) -> Json:
    node = value_at(node, *path)
    return node if isinstance(node, dict) else {}


def _unpacked(key: str, content: bytes) -> bytes:
    try:
        return unpacked(content)
    except BadGzip as error:
        raise BadConfig(f"the gzip of its {key} {error}") from None
