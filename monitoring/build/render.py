"""Renders one monitor. Whatever goes wrong rejects that monitor alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Problem, format_bytes
from monitoring.common.service import Service
from monitoring.credentials.references import SecretUse
from monitoring.kinds.base import EntriesByService
from monitoring.kinds.registry import KINDS
from monitoring.outputs.context import RenderContext
from monitoring.outputs.rendered import Rendered, SelectedServices
from monitoring.scrape.notes import Notes


def render_monitor(monitor: Monitor, context: RenderContext) -> Rendered:
    return _contained(monitor, partial(_render, monitor, context))


def entries_of(monitor: Monitor, context: RenderContext, notes: Notes) -> Iterable[Json]:
    """The monitor's entries in the context's output, before they become text. It may raise `Invalid`."""
    renderer = KINDS[monitor.kind].renderer(context.output)
    return renderer.entries(monitor, context, notes) if renderer else ()


def references_of(monitor: Monitor, context: RenderContext) -> tuple[SecretUse, ...]:
    """Empty for a monitor whose references cannot be read. Rendering meets the same fault, and reports it."""
    renderer = KINDS[monitor.kind].renderer(context.output)
    if not renderer or len(monitor.spec) > context.options.max_monitor_bytes:
        return ()
    try:
        return tuple(renderer.secrets(monitor, context))
    except Exception:
        return ()


def _contained(monitor: Monitor, render: Callable[[], Rendered]) -> Rendered:
    try:
        return render()
    except Invalid as invalid:
        return Rendered(monitor, rejection=_in_own_words(monitor, invalid.problem))
    except Exception as error:  # A bug in promstage that one monitor triggers must not stop the others.
        cause = f"promstage failed on this object ({error!r:.200}); please report it"
        return Rendered(monitor, rejection=Problem(("spec",), cause, "InternalError"))


def _render(monitor: Monitor, context: RenderContext) -> Rendered:
    notes, renderer = Notes(), KINDS[monitor.kind].renderer(context.output)
    _check_size(monitor, len(monitor.spec), context)
    # With a single Service of its own namespace, a monitor and its Service have the same owner and the same fate.
    is_single = len(monitor.services) < 2 and all(each.namespace == monitor.namespace for each in monitor.services)
    if is_single or not (renderer and renderer.by_service):
        return _rendered(monitor, monitor, entries_of(monitor, context, notes), context, notes)
    entries = renderer.by_service(monitor, context, notes)
    _rendered(monitor, monitor, entries.samples, context, notes)
    render_service = _ServiceRenderer(renderer.by_service, monitor, context)
    selected = SelectedServices(entries.services, render_service, entries.are_linked) if entries.services else None
    return replace(_rendered(monitor, monitor, entries.shared, context, notes), selected=selected)


@dataclass(frozen=True, slots=True, eq=False)
class _ServiceRenderer:
    by_service: Callable[[Monitor, RenderContext, Notes], EntriesByService]
    monitor: Monitor
    context: RenderContext

    def __call__(self, service: Service) -> Rendered:
        selected, notes = self.monitor.selected(service), Notes()

        def render() -> Rendered:
            return _rendered(self.monitor, selected, _parsed(self).of_service(service, notes), self.context, notes)

        return _contained(selected, render)


@lru_cache(maxsize=16)
def _parsed(renderer: _ServiceRenderer) -> EntriesByService:
    """Only the last few monitors stay parsed, as one takes several times the memory of its text."""
    return renderer.by_service(renderer.monitor, renderer.context, Notes())


def _rendered(
    monitor: Monitor, subject: Monitor, entries: Iterable[Json], context: RenderContext, notes: Notes
) -> Rendered:
    """`subject` is the monitor, or the one of its Services that the entries are for."""
    is_per_job = monitor.trusted and bool(monitor.services) and subject.namespace == monitor.namespace
    texts, size = {}, 0
    notes.pod_namespaces.clear()
    notes.sources.clear()
    for name, text in context.texts(monitor, entries, notes):
        texts[name] = text.encode()
        size += len(texts[name])
        _check_size(subject, len(texts[name]) if is_per_job else size, context)
    names = tuple(sorted(texts))
    return Rendered(
        subject,
        b"".join(texts[name] for name in names),
        names,
        tuple(notes.secrets),
        tuple(_in_own_words(monitor, each) for each in dict.fromkeys(notes.warnings)),
        regex_cost=notes.regex_cost,
        static_targets=notes.static_targets,
        is_local=not names or notes.pod_namespaces <= {subject.namespace} - {""},
        sources=tuple(notes.sources),
        rules=tuple(notes.rules),
    )


def _in_own_words(monitor: Monitor, problem: Problem) -> Problem:
    names = KINDS[monitor.kind].field_names
    return replace(problem, path=tuple(names.get(str(part), part) for part in problem.path))


def _check_size(subject: Monitor, size: int, context: RenderContext) -> None:
    if size <= context.options.max_monitor_bytes:
        return
    limit = f"more than {format_bytes(context.options.max_monitor_bytes)}, the limit for one object"
    if subject.selected_by:
        raise Invalid((), f"its jobs take {limit}; shorten its selector, or give it fewer ports", "LimitExceeded")
    raise Invalid(("spec",), f"renders to {limit}; shorten its rules, or split it", "LimitExceeded")
