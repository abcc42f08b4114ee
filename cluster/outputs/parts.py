"""The parts of one output. `monitoring.common.parts` describes them, and why any state between two writes is usable."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from cluster.outputs.ownership import MANAGED_BY, encoded, is_ours
from kube.client import Client
from kube.managed_set import ManagedSet
from kube.resources import Json
from monitoring.common.gzipped import is_gzipped
from monitoring.common.parts import (
    COPIED_KEY_PREFIXES,
    EVERY_NODE,
    FORMAT_KEY,
    NAMESPACE_LABEL,
    OUTPUT_LABEL,
    Files,
    Version,
    files_of,
    pack,
    version_name,
)
from monitoring.common.text import non_empty
from monitoring.outputs.parts import NamespacePart


class Layout(NamedTuple):
    """What all parts have in common. `owner_uid` is that of the output's ConfigMap, with which they are deleted."""

    format: str
    gzipped: bool
    owner_uid: str
    sealing_key: bytes


class _Packed(NamedTuple):
    """`values` are those of the part's keys. `further` has the parts that `own` lists."""

    part: NamespacePart
    values: Files
    own: dict[str, Json]
    further: dict[str, Json]


class Parts:
    def __init__(self, client: Client, namespace: str, output: str, on_drift: Callable[[], None]) -> None:
        self.objects = ManagedSet(client, namespace, f"{OUTPUT_LABEL}={output}", output, on_drift)
        self._output, self._version_name = output, version_name(output)
        self.forget()

    def forget(self) -> None:
        """Call this on becoming the leader."""
        self._layout: Layout | None = None
        self._packed: dict[str, _Packed] = {}
        self._values: Files = {}

    @property
    def version(self) -> Version:
        return Version.of(files_of(self.objects.stored.get(self._version_name, {})))

    async def write(self, parts: Mapping[str, NamespacePart], values: Files, layout: Layout) -> None:
        """Writes the namespaces that have changed, and deletes what no namespace needs. `values` has the keys."""
        known, has_new_values = self._packed if layout == self._layout else {}, values is not self._values
        self._layout, self._values, self._packed = layout, values, {}
        for namespace, part in parts.items():
            old = known.get(namespace)
            is_current = old and old.part is part and not (has_new_values and old.values != _of(part, values))
            self._packed[namespace] = old if old and is_current else self._pack(namespace, part, values, layout)
        further = {name: obj for each in self._packed.values() for name, obj in each.further.items()}
        own = {name: obj for each in self._packed.values() for name, obj in each.own.items()}
        await self.objects.put(further)
        await self.objects.put(own)
        await self._delete_all_but({*further, *own, self._version_name})

    async def refresh(self, values: Files) -> None:
        """Gives the parts that were last written the new values of their keys, whatever becomes of this pass."""
        if not self._layout or values is self._values:
            return
        old = {key: value for each in self._packed.values() for key, value in each.values.items()}
        if any(values.get(key, value) != value for key, value in old.items()):
            await self.write({name: each.part for name, each in self._packed.items()}, {**old, **values}, self._layout)

    async def write_version(self, version: Version) -> bool:
        """Returns whether it names another config than before."""
        is_new, files = version != self.version, {key: text.encode() for key, text in version._asdict().items()}
        if self._layout:
            await self.objects.put(
                {self._version_name: self._object(self._version_name, EVERY_NODE, files, self._layout)}
            )
        return is_new

    async def delete(self) -> None:
        self.forget()
        await self._delete_all_but(set())

    async def _delete_all_but(self, wanted: set[str]) -> None:
        """A part that lists others goes before them."""
        unwanted = {name: obj for name, obj in (await self.objects.others(wanted)).items() if is_ours(obj["metadata"])}
        first = {name for name, obj in unwanted.items() if FORMAT_KEY in obj.get("data", ())}
        await self.objects.delete(first)
        await self.objects.delete(unwanted.keys() - first)

    def _pack(self, namespace: str, part: NamespacePart, values: Files, layout: Layout) -> _Packed:
        name = f"{self._output}.ns-{namespace}" if namespace else f"{self._output}.cluster-scope"
        label, own_values = namespace if part.is_local else EVERY_NODE, _of(part, values)
        texts = (page.gzipped if layout.gzipped else b"".join(page.parts) for page in part.pages)
        packed = pack(name, label, layout.format, texts, _sealed(own_values, layout.sealing_key))
        objects = {each: self._object(each, label, files, layout) for each, files in packed.items()}
        return _Packed(part, own_values, {name: objects.pop(name)}, objects)

    def _object(self, name: str, label: str, files: Files, layout: Layout) -> Json:
        binary = {
            key: value for key, value in files.items() if key.startswith(COPIED_KEY_PREFIXES) or is_gzipped(value)
        }
        plain = {key: value.decode() for key, value in files.items() if key not in binary}
        labels = {MANAGED_BY: "promstage", OUTPUT_LABEL: self._output, NAMESPACE_LABEL: label}
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": self._output, "uid": layout.owner_uid}
        metadata = {"name": name, "labels": labels, "ownerReferences": [owner]}
        content = non_empty(data=plain, binaryData=encoded(binary))
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **content}


def _of(part: NamespacePart, values: Files) -> Files:
    return {key: values[key] for key in part.keys if key in values}


def _sealed(values: Files, sealing_key: bytes) -> Files:
    if not values:
        return {}
    from monitoring.credentials.sealing import seal  # It loads OpenSSL, which a cluster without Secrets does not need.

    return {name: seal(sealing_key, name, value) for name, value in values.items()}
