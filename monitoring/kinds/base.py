"""What a kind declares. No code outside this folder names a kind."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from monitoring.common.containers import value_at
from monitoring.common.models import Json, Model
from monitoring.common.monitor import Monitor
from monitoring.common.resource_type import ResourceType
from monitoring.common.service import Service, ServiceQuery
from monitoring.credentials.references import SecretUse
from monitoring.scrape.notes import Notes
from monitoring.settings.sources import SourceName


@dataclass(frozen=True)
class EntriesByService:
    """An object's entries in a form in which one Service can be rendered, or left out, alone.

    `shared` are published as the object's own. `samples` are only checked: they have what all Services' entries share.
    `of_service` takes each of `services`, and raises `Invalid` to leave it out. With `are_linked`, the entries of
    one Service depend on the others of its namespace.
    """

    shared: Sequence[Json]
    samples: Sequence[Json]
    services: Sequence[Service]
    of_service: Callable[[Service, Notes], Iterable[Json]]
    are_linked: bool = False


@dataclass(frozen=True)
class Renderer:
    """How a kind's objects become entries of one output. `entries` and `secrets` get that output's context.

    `entries` raises `Invalid` to reject the object. `secrets` gives the same Secret references as `entries` notes,
    without rendering, because the first stage needs nothing else. `takes` says whether an object belongs in the output
    at all, and never raises. `by_service` replaces `entries` for an object that selects several Services.
    """

    output: str
    entries: Callable[[Monitor, Any, Notes], Iterable[Json]]
    secrets: Callable[[Monitor, Any], Iterable[SecretUse]] = lambda monitor, context: ()
    takes: Callable[[Monitor], bool] = lambda monitor: True
    by_service: Callable[[Monitor, Any, Notes], EntriesByService] | None = None


@dataclass(frozen=True)
class Crd:
    """What the model does not say about a CRD that promstage ships. `columns` stand between Accepted and Age."""

    description: str
    spec_description: str
    status: type[Model]
    columns: tuple[Json, ...] = ()
    validations: tuple[Json, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind(ResourceType):
    model: type[Model] = Model
    """The model of its spec. A kind of a source needs none, since only its renderer checks the spec."""
    renderers: tuple[Renderer, ...]
    verdict: Literal["condition", "event"] = "condition"
    """Where acceptance is reported: in the object's status, or in Events if the CRD is another project's."""
    may_be_absent: bool = False
    """Whether a missing CRD means that there are no such objects. Otherwise its outputs wait for the CRD."""
    source: SourceName | None = None
    """The entry of the OperatorConfig's `sources` that turns it on. It is watched only while that is on."""
    services: Callable[[Monitor], ServiceQuery | None] | None = None
    """Which Services an object selects, or None when its spec is invalid. The renderer finds them on the monitor."""
    is_affected: Callable[[Monitor, Service, Service], bool] = lambda monitor, old, new: True
    """Whether an object reads anything in which two versions of a selected Service differ."""
    of_service: Callable[[Service], bool] | None = None
    """For the kind whose objects are Services: whether a Service is one of its objects."""
    field_names: Mapping[str, str] = field(default_factory=dict)
    """Maps Google's name of a field, which the collector formats use in messages, to this kind's name."""
    short_name: str = ""
    """Its short name in kubectl and in `explain`."""
    foreign_fields: Mapping[str, str] = field(default_factory=dict)
    """Advice for each field that it lacks, and that people copy from a similar kind."""
    counterpart: str = ""
    """The kind of promstage's own API group that does the same job."""
    crd: Crd | None = None
    admit: Callable[[Json], None] = lambda spec: None
    """Raises `Invalid` for a spec that `crd.validations` would refuse, for the commands that have no API server."""
    target_role: Literal["pod", "node", ""] = ""
    """What its selector selects."""

    def object_of(self, obj: Json) -> Monitor:
        return Monitor.of(self.name, obj, with_labels=self.source is not None)

    def is_read(self, settings: Json) -> bool:
        """Whether an OperatorConfig with these settings turns its source on."""
        return not self.source or bool(value_at(settings, "sources", self.source, "enabled"))

    def outputs_of(self, monitor: Monitor) -> list[str]:
        return [each.output for each in self.renderers if each.takes(monitor)]

    def renderer(self, output: str) -> Renderer | None:
        return next((each for each in self.renderers if each.output == output), None)
