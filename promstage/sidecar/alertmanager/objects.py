"""Adds the AlertmanagerConfigs to the administrator's config, apart from those that the checker refuses."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import islice
from time import monotonic
from typing import Any, NamedTuple

from monitoring.common.digest import hash_of_lines
from monitoring.common.problems import format_bytes, format_path
from monitoring.outputs.alertmanager.entries import Entry, object_of, read_entries
from monitoring.outputs.alertmanager.keys import DISCARD_ALL, READS_OBJECTS, ROUTES_KEY
from monitoring.outputs.alertmanager.merge import AdminConfig, Unmergeable
from promstage.sidecar.alertmanager.checker import Checker
from promstage.sidecar.alertmanager.files import Config
from promstage.sidecar.alertmanager.memory import AlertMemory
from promstage.sidecar.alertmanager.refusal import Refusal
from promstage.sidecar.log import log

# The config repeats a value for each field that names its key.
_MAX_NAMESPACE_VALUE_BYTES = 256 * 2**10
_MOST_IN_ONE_CHECK = 512
# To find the field of a fault takes many reloads, and every other change waits meanwhile.
_LOCATING_SECONDS = 5


class _Filled(NamedTuple):
    """An entry with the values of its keys."""

    entry: Entry
    values: Mapping[str, str]

    @property
    def version(self) -> object:
        return self.entry.digest, *self.values.values()

    @property
    def config(self) -> Mapping[str, Any]:
        return self.entry.with_values(self.values)


class RouteObjects:
    """`report` goes into /status. `problem` says why no object can be added."""

    def __init__(self, checker: Checker, memory: AlertMemory) -> None:
        self.report: Mapping[str, object] = {}
        self.problem: str | None = None
        self.waits_for_memory = False
        self._checker, self._memory = checker, memory
        self._base: Config | None = None
        self._filled: dict[str, _Filled] = {}
        self._verdicts: dict[object, Refusal | None] = {}
        self._batch_size = _MOST_IN_ONE_CHECK
        self._next_report = self.report

    def added_to(self, base: Config, files: Mapping[str, bytes]) -> Config:
        """`files` has the ConfigMap's and the copied keys. Raises `UnreachableError` while the checker is down."""
        text = files.get(ROUTES_KEY, b"")
        is_complete = self._fill(read_entries(text), files)
        if base != self._base:
            self._base, self._verdicts = base, {}
        config, refused, own, self.problem = base, {}, [], None
        try:
            admin = AdminConfig(base.text)
            own = [name for name in admin.receivers if object_of(name)]
            refused = self._refusals(admin, base)
            accepted = [each.config for key, each in self._filled.items() if key not in refused]
            if accepted or text.startswith(READS_OBJECTS.encode()):
                merged = Config(admin.merged(accepted), base.files)
                config = merged if accepted or self._checker.loads(merged) else base
        except (Unmergeable, RecursionError) as error:
            self.problem = f"no AlertmanagerConfig can be added to the config, as {error}" if self._filled else None
        self._next_report = {
            "routes": hash_of_lines(BytesIO(text)) if is_complete else "",
            "own_receivers": own,
            "refused_objects": [
                {"key": key, "digest": self._filled[key].entry.digest, "field": each.field, "cause": each.cause}
                for key, each in refused.items()
            ],
        }
        return config

    def loaded(self) -> None:
        """Says that Alertmanager runs the config that `added_to` has returned."""
        self.report = self._next_report

    def _fill(self, entries: Sequence[Entry], files: Mapping[str, bytes]) -> bool:
        """A key may arrive after the entry that names it. The object's earlier version stays until then."""
        filled, is_complete = {}, True
        for entry in entries:
            if all(key in files for _, key in entry.secrets):
                values = {key: files[key].decode(errors="replace").strip() for _, key in entry.secrets}
                filled[entry.key] = _Filled(entry, values)
                continue
            is_complete = False
            if entry.key in self._filled:
                filled[entry.key] = self._filled[entry.key]
        self._filled = filled
        return is_complete

    def _refusals(self, admin: AdminConfig, base: Config) -> dict[str, Refusal]:
        refused = dict(_value_faults(list(self._filled.values())))
        others = {each.version: each for key, each in self._filled.items() if key not in refused}
        self._verdicts = {version: verdict for version, verdict in self._verdicts.items() if version in others}
        self._judge(deque(each for version, each in others.items() if version not in self._verdicts), admin, base)
        refused |= {others[version].entry.key: each for version, each in self._verdicts.items() if each}
        accepted = (each.entry for key, each in self._filled.items() if key not in refused)
        without_room = self._memory.take_routes(accepted, admin.group_by)
        self.waits_for_memory = bool(without_room)
        return refused | {key: Refusal(cause, field="route") for key, cause in without_room.items()}

    def _judge(self, waiting: deque[_Filled], admin: AdminConfig, base: Config) -> None:
        """Halves a batch that is refused, until one object is left. Its progress outlasts a restart of the checker."""
        locates_until = monotonic() + _LOCATING_SECONDS
        while waiting:
            batch = list(islice(waiting, self._batch_size))
            refusal = self._checker.parts_refusal(
                Config(admin.merged([each.config for each in batch]), base.files),
                AdminConfig(DISCARD_ALL).merged([each.entry.config for each in batch]),
                locates=len(batch) == 1 and monotonic() < locates_until,
            )
            if refusal and len(batch) > 1:
                self._batch_size = len(batch) // 2
                continue
            if refusal and not self._checker.loads(Config(admin.merged([]), base.files)):
                raise Unmergeable("Alertmanager refuses it once it is rewritten; remove unusual YAML from it")
            if refusal:
                log("warning", "an object is refused", object=batch[0].entry.key, field=refusal.field)
            self._verdicts |= {waiting.popleft().version: refusal for _ in batch}
            self._batch_size = min(2 * self._batch_size, _MOST_IN_ONE_CHECK)


def _value_faults(objects: Sequence[_Filled]) -> Iterator[tuple[str, Refusal]]:
    used = Counter[str]()
    for entry, values in objects:
        namespace, size = entry.key.split("/")[1], sum(len(values[key]) for _, key in entry.secrets)
        if refusal := next(_unusable_values(entry, values), None):
            yield entry.key, refusal
        elif size and used[namespace] + size > _MAX_NAMESPACE_VALUE_BYTES:
            limit = format_bytes(_MAX_NAMESPACE_VALUE_BYTES)
            cause = f"this namespace's keys, counted for each field that names one, take more than {limit}"
            yield entry.key, Refusal(cause, field="receivers")
        else:
            used[namespace] += size


def _unusable_values(entry: Entry, values: Mapping[str, str]) -> Iterator[Refusal]:
    """The operator rejects these too, but a new value can arrive here first.

    Alertmanager would replace an empty value with the administrator's, and run a template in a webhook's URL.
    """
    for path, key in entry.secrets:
        if not values[key] or (path[-1] == "url" and "{{" in values[key]):
            yield Refusal("its key is empty, or is a URL with a template", field=format_path(tuple(path)))
