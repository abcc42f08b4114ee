"""Adds the AlertmanagerConfigs to the administrator's config, apart from those that the checker refuses."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import islice
from time import monotonic
from typing import Any, NamedTuple

from monitoring.common.digest import hash_of_lines
from monitoring.common.problems import format_bytes, format_path
from monitoring.outputs.alertmanager.keys import DISCARD_ALL, ROUTES_KEY
from monitoring.outputs.alertmanager.merge import AdminConfig, Unmergeable
from monitoring.outputs.alertmanager.parts import Part, object_of, read_parts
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
    """A part with the values of its keys."""

    part: Part
    values: Mapping[str, str]

    @property
    def version(self) -> object:
        return self.part.digest, *self.values.values()

    @property
    def config(self) -> Mapping[str, Any]:
        return self.part.with_values(self.values)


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
        is_complete = self._fill(read_parts(text), files)
        if base != self._base:
            self._base, self._verdicts = base, {}
        config, refused, own, self.problem = base, {}, [], None
        try:
            admin = AdminConfig(base.text)
            own = [name for name in admin.receivers if object_of(name)]
            refused = self._refusals(admin, base)
            if accepted := [each.config for key, each in self._filled.items() if key not in refused]:
                config = Config(admin.merged(accepted), base.files)
        except (Unmergeable, RecursionError) as error:
            self.problem = f"no AlertmanagerConfig can be added to the config, as {error}" if self._filled else None
        self._next_report = {
            "routes": hash_of_lines(BytesIO(text)) if is_complete else "",
            "own_receivers": own,
            "refused_objects": [
                {"key": key, "digest": self._filled[key].part.digest, "field": each.field, "cause": each.cause}
                for key, each in refused.items()
            ],
        }
        return config

    def loaded(self) -> None:
        """Says that Alertmanager runs the config that `added_to` has returned."""
        self.report = self._next_report

    def _fill(self, parts: Sequence[Part], files: Mapping[str, bytes]) -> bool:
        """A key may arrive after the part that names it. The object's earlier version stays until then."""
        filled, is_complete = {}, True
        for part in parts:
            if all(key in files for _, key in part.secrets):
                values = {key: files[key].decode(errors="replace").strip() for _, key in part.secrets}
                filled[part.key] = _Filled(part, values)
                continue
            is_complete = False
            if part.key in self._filled:
                filled[part.key] = self._filled[part.key]
        self._filled = filled
        return is_complete

    def _refusals(self, admin: AdminConfig, base: Config) -> dict[str, Refusal]:
        refused = dict(_value_faults(list(self._filled.values())))
        others = {each.version: each for key, each in self._filled.items() if key not in refused}
        self._verdicts = {version: verdict for version, verdict in self._verdicts.items() if version in others}
        self._judge(deque(each for version, each in others.items() if version not in self._verdicts), admin, base)
        refused |= {others[version].part.key: each for version, each in self._verdicts.items() if each}
        accepted = (each.part for key, each in self._filled.items() if key not in refused)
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
                AdminConfig(DISCARD_ALL).merged([each.part.config for each in batch]),
                locates=len(batch) == 1 and monotonic() < locates_until,
            )
            if refusal and len(batch) > 1:
                self._batch_size = len(batch) // 2
                continue
            if refusal and not self._checker.loads(Config(admin.merged([{"route": {}}]), base.files)):
                raise Unmergeable("Alertmanager refuses it once it is rewritten; remove unusual YAML from it")
            if refusal:
                log("warning", "an object is refused", object=batch[0].part.key, field=refusal.field)
            self._verdicts |= {waiting.popleft().version: refusal for _ in batch}
            self._batch_size = min(2 * self._batch_size, _MOST_IN_ONE_CHECK)


def _value_faults(objects: Sequence[_Filled]) -> Iterator[tuple[str, Refusal]]:
    used = Counter[str]()
    for part, values in objects:
        namespace, size = part.key.split("/")[1], sum(len(values[key]) for _, key in part.secrets)
        if refusal := next(_unusable_values(part, values), None):
            yield part.key, refusal
        elif size and used[namespace] + size > _MAX_NAMESPACE_VALUE_BYTES:
            limit = format_bytes(_MAX_NAMESPACE_VALUE_BYTES)
            cause = f"this namespace's keys, counted for each field that names one, take more than {limit}"
            yield part.key, Refusal(cause, field="receivers")
        else:
            used[namespace] += size


def _unusable_values(part: Part, values: Mapping[str, str]) -> Iterator[Refusal]:
    """The operator rejects these too, but a new value can arrive here first.

    Alertmanager would replace an empty value with the administrator's, and run a template in a webhook's URL.
    """
    for path, key in part.secrets:
        if not values[key] or (path[-1] == "url" and "{{" in values[key]):
            yield Refusal("its key is empty, or is a URL with a template", field=format_path(tuple(path)))
