"""The ConfigMaps of one output."""

from base64 import b64decode
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO

import orjson

from cluster.outputs.ownership import Owner, encoded, is_ours
from cluster.outputs.parts import Layout, Parts
from kube.client import Client
from kube.managed_object import ManagedObject, content_of
from kube.resources import CONFIG_MAPS, Json
from monitoring.common.digest import hash_of_lines
from monitoring.common.gzipped import BadGzip, gunzip
from monitoring.common.parts import EVERY_NODE, FORMAT_KEY, NAMESPACE_LABEL, OUTPUT_LABEL, Version
from monitoring.common.text import non_empty
from monitoring.credentials.references import ObjectName
from monitoring.limits.sizes import STORED_LIMIT
from monitoring.outputs.base import ObjectNames
from monitoring.outputs.rendered_config import RenderedFile
from monitoring.outputs.stored_config import StoredConfig, StoredConfigMap, StoredParts
from monitoring.settings.exports import Services
from monitoring.settings.options import Options

HASH_ANNOTATION = "promstage/config-hash"
OPTIONS_ANNOTATION = "promstage/options"
"""The flags that the config was rendered with, as JSON, for the commands that read a cluster."""
SERVICES_ANNOTATION = "promstage/services"
"""The Services that the exports were rendered with, as JSON. They are used while a Service does not exist."""
INHERITED_ANNOTATION = "promstage/inherited-keys"
"""The keys that still hold what another operator wrote, separated by spaces."""


class ConfigMaps:
    """`has_changed` says whether this leader has changed the content of any."""

    def __init__(
        self, client: Client, options: Options, names: ObjectNames, owner: Owner, on_drift: Callable[[], None]
    ) -> None:
        namespace, self._options = options.operator_namespace, orjson.dumps(options).decode()
        every_name = (*names.config_maps, *names.optional_config_maps)
        self.objects = {name: ManagedObject(client, CONFIG_MAPS, namespace, name, on_drift) for name in every_name}
        self.first = self.objects[every_name[0]]
        self.parts = Parts(client, namespace, every_name[0], on_drift)
        self.has_changed = False
        self._optional, self._owner = names.optional_config_maps, owner

    @property
    def hash(self) -> str:
        """The hash of what the first ConfigMap holds now, with its parts."""
        own, version = str(self.first.metadata.get("annotations", {}).get(HASH_ANNOTATION, "")), self.parts.version
        return version.hash if version.settings == own else own

    @property
    def services(self) -> Services:
        """The Services that the published exports were rendered with."""
        with suppress(ValueError, AttributeError, TypeError):  # The annotation is absent, or somebody has edited it.
            specs = orjson.loads(self.first.metadata.get("annotations", {}).get(SERVICES_ANNOTATION, ""))
            return {ObjectName(*name.split("/")): dict(spec) for name, spec in specs.items()}
        return {}

    @property
    def inherited_keys(self) -> list[str]:
        return [f"{name}/{key}" for name, each in self.objects.items() for key in _inherited(each.metadata)]

    def owned_by_another(self, wanted: Iterable[StoredConfigMap]) -> ManagedObject | None:
        optional = (self.objects[each.name] for each in wanted if each.name in self._optional)
        return next((each for each in optional if each.metadata and not is_ours(each.metadata)), None)

    async def write_parts(self, stored: StoredConfig, parts: StoredParts, sealing_key: bytes) -> None:
        """The first ConfigMap owns them, so it is created empty if need be. Readers ignore them until it is written."""
        await self.first.update(lambda old: old or self._owner.with_content(self.first, None, {}, {}))
        layout = Layout(stored.config.parts_format, parts.gzipped, self.first.metadata["uid"], sealing_key)
        await self.parts.write(parts.by_namespace, stored.config.key_values, layout)

    async def write_version(self, stored: StoredConfig) -> bool:
        """Returns whether the config changed."""
        version = Version(stored.hash, stored.config_maps[0].hash, str(stored.config.counts.jobs))
        changed = await self.parts.write_version(version)
        self.has_changed |= changed
        return changed

    async def write(self, wanted: StoredConfigMap, services: Services) -> bool:
        """Returns whether the content changed."""
        target, changed = self.objects[wanted.name], False

        def with_config(stored: Json | None) -> Json:
            nonlocal changed
            content = _content(wanted, stored)
            inherited = _inherit(content, wanted, stored) if stored and wanted.inherited_keys else []
            changed = content != content_of(stored or {})
            annotations = {HASH_ANNOTATION: wanted.hash, OPTIONS_ANNOTATION: self._options}
            obj = self._owner.with_content(target, stored, content, annotations)
            optional = {INHERITED_ANNOTATION: " ".join(inherited), SERVICES_ANNOTATION: _services_text(services)}
            kept = {name: text for name, text in obj["metadata"]["annotations"].items() if name not in optional}
            obj["metadata"]["annotations"] = kept | non_empty(**optional)
            obj["metadata"]["labels"] = _labels(obj, wanted.name)
            return obj

        await target.update(with_config)
        self.has_changed |= changed
        return changed

    async def delete_all_but(self, wanted: Iterable[StoredConfigMap]) -> None:
        for name in set(self._optional) - {each.name for each in wanted}:
            if is_ours(self.objects[name].metadata):
                await self.objects[name].update(_deleted_if_ours)


def _labels(obj: Json, name: str) -> Json:
    """With parts, it has their labels too, so that a reader gets the settings from the same watch."""
    own = {OUTPUT_LABEL: name, NAMESPACE_LABEL: EVERY_NODE}
    labels = {key: value for key, value in obj["metadata"]["labels"].items() if key not in own}
    return labels | own if FORMAT_KEY in obj.get("data", ()) else labels


def _services_text(services: Services) -> str:
    specs = {str(name): spec for name, spec in services.items()}
    return orjson.dumps(specs, option=orjson.OPT_SORT_KEYS).decode() if specs else ""


def _deleted_if_ours(stored: Json | None) -> Json | None:
    return None if stored and is_ours(stored["metadata"]) else stored


def _content(wanted: StoredConfigMap, stored: Json | None) -> Json:
    """Another build of zlib gzips the same text to other bytes. The stored bytes stay, so that no pod reloads."""
    plain = {each.file.template.key: each.content().decode() for each in wanted.files if not each.gzipped}
    gzipped = encoded({each.file.template.key: each.content() for each in wanted.files if each.gzipped})
    if stored and stored["metadata"].get("annotations", {}).get(HASH_ANNOTATION) == wanted.hash:
        for file in (each.file for each in wanted.files if each.gzipped):
            old = stored.get("binaryData", {}).get(file.template.key, "")
            if old != gzipped[file.template.key] and _unpacks_to(old, file):
                gzipped[file.template.key] = old
    return non_empty(data=plain, binaryData=gzipped)


def _inherited(metadata: Json) -> list[str]:
    return str(metadata.get("annotations", {}).get(INHERITED_ANNOTATION, "")).split()


def _inherit(content: Json, wanted: StoredConfigMap, stored: Json) -> list[str]:
    """Puts what another operator wrote under `wanted.inherited_keys` in `content`, as far as it fits."""
    keys, room, inherited = wanted.inherited_keys, STORED_LIMIT - wanted.size, []
    if HASH_ANNOTATION in stored["metadata"].get("annotations", {}):
        keys = keys.intersection(_inherited(stored["metadata"]))
    for field, values in content_of(stored).items():
        for key in sorted(keys & values.keys()):
            if 0 < (size := len(values[key].encode())) <= room:
                content.setdefault(field, {})[key] = values[key]
                inherited.append(key)
                room -= size
    return inherited


def _unpacks_to(value: str, file: RenderedFile) -> bool:
    with suppress(BadGzip):
        return hash_of_lines(BytesIO(gunzip(b64decode(value), file.size))) == file.hash
    return False
