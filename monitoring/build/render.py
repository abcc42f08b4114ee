"""Renders one monitor. Whatever goes wrong rejects that monitor alone."""

from collections.abc import Iterable
from dataclasses import replace

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Problem, format_bytes
from monitoring.credentials.references import SecretUse
from monitoring.kinds.registry import KINDS
from monitoring.outputs.context import RenderContext
from monitoring.outputs.rendered import Rendered
from monitoring.scrape.notes import Notes


def render_monitor(monitor: Monitor, context: RenderContext) -> Rendered:
    try:
        return _render(monitor, context)
    except Invalid as invalid:
        return Rendered(monitor, rejection=_in_own_words(monitor, invalid.problem))
    except Exception as error:  # A bug in promstage that one monitor triggers must not stop the others.
        cause = f"promstage failed on this object ({error!r:.200}); please report it"
        return Rendered(monitor, rejection=Problem(("spec",), cause, "InternalError"))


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


def _render(monitor: Monitor, context: RenderContext) -> Rendered:
    limit = context.options.max_monitor_bytes
    _check_size(len(monitor.spec), limit)
    # A trusted monitor may select any number of Services, so there the limit holds for each job.
    is_per_job = monitor.trusted and bool(monitor.services)
    notes, texts, size = Notes(), {}, 0
    for name, text in context.texts(monitor, entries_of(monitor, context, notes), notes):
        texts[name] = text.encode()
        size += len(texts[name])
        _check_size(len(texts[name]) if is_per_job else size, limit)
    names = tuple(sorted(texts))
    return Rendered(
        monitor,
        b"".join(texts[name] for name in names),
        names,
        tuple(notes.secrets),
        tuple(_in_own_words(monitor, each) for each in dict.fromkeys(notes.warnings)),
        regex_cost=notes.regex_cost,
        static_targets=notes.static_targets,
    )


def _in_own_words(monitor: Monitor, problem: Problem) -> Problem:
    names = KINDS[monitor.kind].field_names
    return replace(problem, path=tuple(names.get(str(part), part) for part in problem.path))


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        cause = f"renders to more than {format_bytes(limit)}, the limit for one object; shorten its rules, or split it"
        raise Invalid(("spec",), cause, "LimitExceeded")
