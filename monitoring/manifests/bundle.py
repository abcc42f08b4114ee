"""The objects of a set of files, sorted into monitors, the OperatorConfig and the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from monitoring.common.models import GROUP, Json
from monitoring.common.monitor import Monitor, key_of
from monitoring.common.problems import Invalid, Problem, quote
from monitoring.kinds.registry import KINDS, resource_types
from monitoring.manifests.admission import admit
from monitoring.manifests.hints import misspelt_kind, with_hint
from monitoring.manifests.nulls import widened_selectors
from monitoring.manifests.yaml_stream import Mapping, Unreadable, documents, line_of, repeated_keys
from monitoring.settings.operator_config import CONFIG_NAME, OPERATOR_CONFIG

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Remark:
    file: str
    line: int
    severity: Severity
    text: str

    def __str__(self) -> str:
        text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in self.text)
        return f"{self.file}:{self.line}: {self.severity}: {text}" if self.file else f"{self.severity}: {text}"


@dataclass(frozen=True)
class Manifest:
    file: str
    obj: Mapping

    @property
    def key(self) -> str:
        metadata = self.obj["metadata"]
        return key_of(self.obj["kind"], *(str(metadata.get(name, ""))[:253] for name in ("namespace", "name")))

    def remark(self, severity: Severity, problem: Problem) -> Remark:
        return Remark(self.file, line_of(self.obj, problem.path), severity, f"{self.key}: {problem}"[:2000])


class _OtherFile(Unreadable):
    """A document such as a chart's values.yaml, which often lies in a folder of manifests."""


class Refusal(NamedTuple):
    manifest: Manifest
    problem: Problem


@dataclass
class Bundle:
    """`others` has the objects of other API groups. `refused` has the objects that admission would refuse, by key."""

    default_namespace: str
    public_namespace: str
    manifests: dict[str, Manifest] = field(default_factory=dict)
    others: list[Manifest] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    refused: dict[str, Refusal] = field(default_factory=dict)
    found_ours: bool = False

    @property
    def config(self) -> Manifest | None:
        return self.manifests.get(self._config_key)

    @property
    def settings(self) -> Json:
        return self.config.obj if self.config else {}

    @property
    def config_refused(self) -> bool:
        return self._config_key in self.refused

    @property
    def monitors(self) -> dict[str, Monitor]:
        kinds = {name for name, kind in KINDS.items() if not kind.of_service}
        return {key: _monitor(each.obj) for key, each in self.manifests.items() if each.obj["kind"] in kinds}

    @property
    def _config_key(self) -> str:
        return key_of(OPERATOR_CONFIG.name, self.public_namespace, CONFIG_NAME)

    def read(self, file: str, data: bytes) -> None:
        try:
            for line, document in documents(data):
                for obj in _objects(document, line):
                    self._add(file, obj)
        except Unreadable as error:
            self.remarks.append(Remark(file, error.line, "error", str(error)))

    def _add(self, file: str, obj: Mapping | Unreadable) -> None:
        if isinstance(obj, Unreadable):
            self.remarks.append(Remark(file, obj.line, "warning" if isinstance(obj, _OtherFile) else "error", str(obj)))
            return
        manifest, kind, ours = Manifest(file, obj), obj["kind"], obj["apiVersion"].partition("/")[0] == GROUP
        metadata = obj["metadata"]
        if kind in KINDS and not KINDS[kind].namespaced:
            metadata.pop("namespace", None)
        elif metadata.get("namespace", "") == "":
            metadata["namespace"] = self.public_namespace if kind == OPERATOR_CONFIG.name else self.default_namespace
        try:
            if _is_meant_for_us(obj):
                self.found_ours = True
                self._admit(manifest)
            elif ours:
                raise Invalid(("kind",), _unknown_kind(kind))
            elif meant := misspelt_kind(obj["apiVersion"], kind):
                raise Invalid(("kind",), f'{quote(kind)} is not a kind of {meant.group}; did you mean "{meant.name}"?')
            else:
                self.others.append(manifest)
        except Invalid as invalid:
            problem = with_hint(kind, invalid.problem)
            self.remarks.append(manifest.remark("error", problem))
            self.refused[manifest.key] = Refusal(manifest, problem)

    def _admit(self, manifest: Manifest) -> None:
        for path, line in repeated_keys(manifest.obj):
            raise Invalid(path, f"duplicate key, first on line {line}; remove one of them")
        admit(resource_types()[manifest.obj["kind"]], manifest.obj)
        if manifest.obj["kind"] == OPERATOR_CONFIG.name and manifest.key != self._config_key:
            ignored = Problem(("metadata",), f"ignored; the operator reads {self._config_key} alone")
            self.remarks.append(manifest.remark("warning", ignored))
            return
        self.remarks += (manifest.remark("warning", each) for each in widened_selectors(manifest.obj))
        if (earlier := self.manifests.get(manifest.key)) and earlier.obj != manifest.obj:
            cause = f"replaces the one at {earlier.file}:{earlier.obj.line}, as it would with kubectl apply"
            self.remarks.append(manifest.remark("warning", Problem((), cause)))
        self.manifests[manifest.key] = manifest


def _unknown_kind(name: str) -> str:
    names = {each.name.lower(): each.name for each in resource_types().values() if each.group == GROUP}
    counterpart = KINDS[name].counterpart if name in KINDS else ""
    nearest = counterpart or names[get_close_matches(name.lower(), names, n=1, cutoff=0)[0]]
    other = f" A {name} has the apiVersion {KINDS[name].api_versions[0]}." if name in KINDS else ""
    return f'{quote(name)} is not a kind of {GROUP}; did you mean "{nearest}"?{other}'


def _is_meant_for_us(obj: Mapping) -> bool:
    """A misspelt group is reported, but other operators have a kind named OperatorConfig too."""
    group = obj["apiVersion"].rpartition("/")[0]
    if (kind := KINDS.get(obj["kind"])) and kind.source:
        return not kind.of_service and group == kind.group
    is_foreign = obj["kind"] == OPERATOR_CONFIG.name and group and not get_close_matches(group, [GROUP])
    return obj["kind"] in resource_types() and not is_foreign


def _monitor(obj: Mapping) -> Monitor:
    metadata = obj["metadata"]
    created = str(metadata.get("creationTimestamp", "~"))  # An object that is not yet created sorts as the newest.
    known = {**metadata, "creationTimestamp": created, "uid": "", "generation": 0}
    return KINDS[obj["kind"]].object_of({**obj, "metadata": known})


def _objects(document: Any, line: int) -> Iterator[Mapping | Unreadable]:
    if document is None:
        return
    if not isinstance(document, Mapping):
        yield Unreadable(line, "not a Kubernetes object: a mapping with apiVersion and kind was expected")
    elif document.keys().isdisjoint(("kind", "metadata", "spec")):
        yield _OtherFile(document.line, "skipped, as it has no kind and so is not a Kubernetes object")
    elif missing := [name for name in ("apiVersion", "kind") if not isinstance(document.get(name), str)]:
        yield Unreadable(document.line, f"not a Kubernetes object: it has no {' and no '.join(missing)}")
    elif document["kind"].endswith("List") and isinstance(items := document.get("items", []), list):
        for item in items:
            if isinstance(item, Mapping) and document["kind"] != "List":  # In the API server's lists, items omit these.
                item.setdefault("apiVersion", document["apiVersion"])
                item.setdefault("kind", document["kind"].removesuffix("List"))
            yield from _objects(item, document.line)
    elif isinstance(document.get("metadata"), Mapping):
        yield document
    elif _is_meant_for_us(document):
        yield Unreadable(document.line, f"{document['kind']}: metadata: is required, with a name in it")
