"""Stores a large config in parts, within the limits on the size of a tenant's part and of all parts."""

from collections.abc import Iterator
from functools import partial

from monitoring.common.parts import FORMAT_KEY, PART_BYTES, size_of
from monitoring.common.problems import Problem, format_bytes
from monitoring.limits.fairness import Rejections, reject_until_it_fits
from monitoring.outputs.formats.base import ConfigTemplate
from monitoring.outputs.pages import Page
from monitoring.outputs.parts import LARGEST_TEXT, OBJECTS_PER_PAGE, NamespacePart
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig, RenderedFile
from monitoring.outputs.stored_config import StoredConfig, StoredParts, check_size, stored_file
from monitoring.outputs.usage import gzipped_costs, plain_costs

# A namespace with this many times its limit in text is measured object by object, as gzipping it takes seconds.
_FAR_OVER = 8
_TOO_LARGE = Problem(
    ("spec",),
    f"is stored in more than {format_bytes(PART_BYTES)}, which one ConfigMap holds; split it",
    "LimitExceeded",
)


def spread(config: RenderedConfig) -> StoredConfig:
    """Raises `Invalid` when the settings alone are too large."""
    rejected = Rejections()
    for namespace, part in config.parts.items():
        rejected |= _over_part_limits(config, namespace, part)
    config = config.without(rejected)
    config = config.without(_over_total_limit(config))
    settings = config.settings_files()
    template = ConfigTemplate(settings[0].template.config_map, FORMAT_KEY, config.parts_format, reads_gzip=False)
    files = [*settings, RenderedFile(template, [Page(template.head.encode())])]
    parts = StoredParts(config.parts, _is_gzipped(config), _total_size(config))
    return check_size(StoredConfig(config, [stored_file(config, each) for each in files], parts=parts))


def _is_gzipped(config: RenderedConfig) -> bool:
    return config.compression != "none"


def _keys_size(config: RenderedConfig, keys: frozenset[str]) -> int:
    return sum(size_of(key, config.key_values.get(key, b"")) for key in keys)


def _stored_size(config: RenderedConfig, part: NamespacePart) -> int:
    return (part.gzipped_size if _is_gzipped(config) else part.size) + _keys_size(config, part.keys)


def _total_size(config: RenderedConfig) -> int:
    return sum(_stored_size(config, part) for part in config.parts.values())


def _over_part_limits(config: RenderedConfig, namespace: str, part: NamespacePart) -> Rejections:
    limit, rejected = config.options.max_namespace_bytes, Rejections()
    if part.has_large_page:
        rejected = {each.monitor.key: _TOO_LARGE for each in _objects(config, namespace) if _is_too_large(config, each)}
    if config.cache.is_tenant(namespace) and (part.size > limit * _FAR_OVER or _stored_size(config, part) > limit):
        rejected |= _past_limit(config.without(rejected), namespace, limit)
    return rejected


def _objects(config: RenderedConfig, namespace: str) -> list[Rendered]:
    objects: list[Rendered] = config.of_namespace(namespace, list)
    return list(filter(config.text_in_part, objects))


def _is_too_large(config: RenderedConfig, rendered: Rendered) -> bool:
    return len(rendered.text) > LARGEST_TEXT and sum(_text_costs(config, (rendered,))) > LARGEST_TEXT


def _past_limit(config: RenderedConfig, namespace: str, limit: int) -> Rejections:
    """What other namespaces' monitors select comes first, so that the namespace's own objects cannot displace it."""
    kept = sorted(_objects(config, namespace), key=lambda each: not each.monitor.is_selected_from_outside)
    cause = f"this namespace has reached its limit of {format_bytes(limit)} as stored (--max-namespace-bytes)"
    fix = "shrink or delete objects or Secrets here, or ask the cluster's administrator"
    problem, rejected = Problem(("spec",), f"{cause}; {fix}", "LimitExceeded"), Rejections()
    while kept:  # An object's gzipped cost depends on its neighbours, so those that are left are measured again.
        costs = list(_costs(config, tuple(kept)))
        excess = sum(costs) - limit
        if excess <= 0 and (excess := _stored_size(config, config.without(rejected).part(namespace)) - limit) <= 0:
            break
        while kept and excess > 0:
            rejected[kept.pop().monitor.key] = problem
            excess -= costs.pop()
    return rejected


def _over_total_limit(config: RenderedConfig) -> Rejections:
    limit = config.options.max_stored_bytes

    def excess(more: Rejections) -> int:
        return _total_size(config.without(more)) - limit

    full = f"the parts are full at {format_bytes(limit)} (--max-stored-bytes)"
    return reject_until_it_fits(config.accepted(), partial(_costs, config), excess, full, config.cache.is_tenant)


def _costs(config: RenderedConfig, group: tuple[Rendered, ...]) -> Iterator[int]:
    """A key counts against the oldest object that reads it."""
    counted = set[str]()
    for rendered, cost in zip(group, _text_costs(config, group), strict=True):
        keys = frozenset(config.cache.keys_of(rendered)) - counted
        counted |= keys
        yield cost + len(rendered.monitor.key) + _keys_size(config, keys)


def _text_costs(config: RenderedConfig, group: tuple[Rendered, ...]) -> list[int]:
    return gzipped_costs(group, OBJECTS_PER_PAGE) if _is_gzipped(config) else list(plain_costs(group))
