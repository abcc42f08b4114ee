"""The declaration of the kind. Its renderer is imported on first use, as many clusters have no such object."""

from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid
from monitoring.credentials.references import ALERTMANAGER, SecretUse
from monitoring.kinds.base import Kind, Renderer
from monitoring.kinds.coreos.kinds import COREOS_GROUP
from monitoring.outputs.alertmanager.entries import KIND, REJECTED
from monitoring.outputs.context import RenderContext
from monitoring.scrape.notes import Notes


def _entries(obj: Monitor, context: RenderContext, notes: Notes) -> list[Json]:
    from monitoring.kinds.routes.spec import entry_of

    try:
        entry = entry_of(obj, context.options, notes)
    except Invalid as invalid:
        problem = invalid.problem
        reason = problem.reason if problem.reason in ("LimitExceeded", "Forbidden") else REJECTED
        raise Invalid(problem.path, problem.cause, reason) from None
    context.check_access(obj, notes.secrets)
    return [entry]


def _secrets(obj: Monitor, context: RenderContext) -> list[SecretUse]:
    notes = Notes()
    if b'"key"' in obj.spec:  # An object that names no Secret need not be rendered twice.
        _entries(obj, context, notes)
    return notes.secrets


ALERTMANAGER_CONFIG = Kind(
    name=KIND,
    group=COREOS_GROUP,
    plural="alertmanagerconfigs",
    short_name="amcfg",
    namespaced=True,
    versions=("v1alpha1", "v1beta1"),
    renderers=(Renderer(ALERTMANAGER, _entries, _secrets),),
    verdict="event",
    may_be_absent=True,
    source="prometheusOperator",
)
