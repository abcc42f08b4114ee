"""The declarations of the rule kinds, and the scope of each."""

import orjson

from monitoring.common.containers import without_nulls
from monitoring.common.models import GROUP, Json
from monitoring.common.monitor import Monitor
from monitoring.common.parse import parse
from monitoring.common.problems import Invalid
from monitoring.kinds.base import Crd, Kind, Renderer
from monitoring.kinds.rules.models import PrometheusRuleSpec, RulesSpec
from monitoring.kinds.statuses import EVALUATED, RulesStatus
from monitoring.outputs.rules.context import RULES, RuleContext
from monitoring.promql.cost import Limits
from monitoring.promql.scoping import Scope, Scoper
from monitoring.scrape.notes import Notes

_REJECTED = "RuleConfigError"


def _namespace_scope(obj: Monitor, identity: dict[str, str]) -> Scope:
    return Scope(identity | {"namespace": obj.namespace}, way_out="use ClusterRules or GlobalRules")


def _cluster_scope(obj: Monitor, identity: dict[str, str]) -> Scope:
    return Scope(identity, way_out="use GlobalRules")


def _global_scope(obj: Monitor, identity: dict[str, str]) -> Scope:
    return Scope({})


def _scope_by_trust(obj: Monitor, identity: dict[str, str]) -> Scope:
    """Charts often write their own matcher for the namespace, so a conflict does not reject the object.

    Under prometheus-operator no series has an identity label, so a rule that names one means the series' own.
    """
    if obj.trusted:
        return Scope(identity, rejects_conflicts=False, way_out="use GlobalRules", own_labels=identity)
    way_out = f"ask for {obj.namespace} to be added to sources.trustedNamespaces"
    return Scope(identity | {"namespace": obj.namespace}, rejects_conflicts=False, way_out=way_out, own_labels=identity)


_SCOPES = {
    "Rules": _namespace_scope,
    "ClusterRules": _cluster_scope,
    "GlobalRules": _global_scope,
    "PrometheusRule": _scope_by_trust,
}


def scope_of(obj: Monitor, identity: dict[str, str]) -> Scope:
    return _SCOPES[obj.kind](obj, identity)


def _groups(obj: Monitor, context: RuleContext, notes: Notes) -> list[Json]:
    # Most installs have no rules, and need not load the template parser.
    from monitoring.kinds.rules.groups import GroupRenderer

    # Google's evaluator queries Cloud Monitoring, which has limits of its own.
    options = context.options
    limits = None if context.is_google else Limits(options.max_subquery_points, options.max_expression_terms)
    scoper = Scoper(scope_of(obj, context.identity), 2 if context.is_google else 3, notes, limits)
    try:
        # Google's kinds have a subset of PrometheusRule's fields. Some CRDs of that kind prune no misspelt field.
        data = orjson.dumps(without_nulls(orjson.loads(obj.spec))) if b"null" in obj.spec else obj.spec
        spec = parse(PrometheusRuleSpec, data, ("spec",), known_fields_only=True)
        return list(GroupRenderer(scoper, context, notes.rules).groups(spec.groups))
    except Invalid as invalid:
        problem = invalid.problem
        reason = problem.reason if problem.reason == "LimitExceeded" else _REJECTED
        raise Invalid(problem.path, problem.cause, reason) from None


def _google_kind(name: str, description: str, *, namespaced: bool = False) -> Kind:
    evaluates = {
        "name": "Evaluates",
        "type": "string",
        "jsonPath": f'.status.conditions[?(@.type=="{EVALUATED}")].status',
    }
    return Kind(
        name=name,
        group=GROUP,
        plural=name.lower(),
        namespaced=namespaced,
        versions=("v1", "v1alpha1"),
        model=RulesSpec,
        renderers=(Renderer(RULES, _groups),),
        may_be_absent=True,
        crd=Crd(description, "What to record, and when to alert.", RulesStatus, (evaluates,)),
    )


RULE_KINDS = (
    _google_kind("Rules", "Rules over the series of its own namespace.", namespaced=True),
    _google_kind("ClusterRules", "Rules over the series of this cluster."),
    _google_kind("GlobalRules", "Rules over every series in the store."),
    Kind(
        name="PrometheusRule",
        group="monitoring.coreos.com",
        plural="prometheusrules",
        short_name="promrule",
        counterpart="Rules",
        namespaced=True,
        model=PrometheusRuleSpec,
        renderers=(Renderer(RULES, _groups),),
        verdict="event",
        may_be_absent=True,
        source="prometheusOperator",
    ),
)
