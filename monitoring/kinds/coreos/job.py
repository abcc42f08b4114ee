"""What the jobs of all these kinds share: the settings, the users' rules, and the rules that restore labels."""

from collections.abc import Sequence
from functools import cache

from monitoring.common.durations import milliseconds
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Path
from monitoring.common.text import non_empty
from monitoring.common.values import check_keys, check_label_name
from monitoring.kinds.coreos.classes import AppliedClass
from monitoring.kinds.coreos.discovery import OWN_NAMESPACE
from monitoring.kinds.coreos.http import Http
from monitoring.kinds.coreos.models import Request, Scrape, Spec
from monitoring.kinds.coreos.spec import choice
from monitoring.kinds.coreos.spec_settings import spec_settings
from monitoring.kinds.coreos.tenancy import exported_namespace, how_to_trust, warn_of_writes
from monitoring.node.meta_labels import discovered_name, meta_label
from monitoring.outputs.context import OF_CLASS, ScrapeContext
from monitoring.relabel.builders import constant, verbatim, write
from monitoring.relabel.checks import checked_rules
from monitoring.relabel.own_labels import bring_back, set_aside
from monitoring.relabel.rule import LabelsRead, RelabelRule, may_change
from monitoring.relabel.spec import RelabelConfig
from monitoring.relabel.warnings import metric_rule_warnings
from monitoring.scrape.endpoint import warn_about_path
from monitoring.scrape.notes import LocatedJob, Notes
from monitoring.settings.annotated_pods import DEFAULT_INTERVAL, DEFAULT_TIMEOUT

_DEFAULT_INTERVAL_MS, _DEFAULT_TIMEOUT_MS = milliseconds(DEFAULT_INTERVAL), milliseconds(DEFAULT_TIMEOUT)
_INTERVAL, _UNDER_A_SECOND = "__scrape_interval__", "(?:0+[ywdhms])*0*[0-9]{1,3}ms"
_TIMING_LABELS = {_INTERVAL: "scrape_interval", "__scrape_timeout__": "scrape_timeout"}
_SOCKET = "__unix_socket__"  # Newer versions of Prometheus scrape the file that this label names.
_ORIGINAL_JOB = "__tmp_prometheus_job_name"


class JobMaker:
    """The labels in `protected` and `identity` are set back on its series. Other values of the latter are exported.

    With `may_be_elsewhere`, its targets need not belong to this cluster, so a trusted monitor may name theirs.
    """

    def __init__(
        self, monitor: Monitor, spec: Spec, context: ScrapeContext, notes: Notes, *, may_be_elsewhere: bool = False
    ) -> None:
        self.monitor, self.context, self.notes = monitor, context, notes
        self.http = Http(monitor, context.collector, notes)
        self.bounds = context.limits.of(monitor.namespace)
        self.scrape_class = AppliedClass.of(spec.scrape_class, self.http, context)
        if self.scrape_class and not spec.fallback_scrape_protocol:
            spec = spec.model_copy(update={"fallback_scrape_protocol": self.scrape_class.spec.fallback_scrape_protocol})
        self.settings = spec_settings(spec, self.bounds, context.options, notes)
        self.identity = {} if monitor.trusted and may_be_elsewhere else context.identity
        self.protected = {} if monitor.trusted else {"namespace": monitor.namespace}
        # The name that prometheus-operator gives the job, which is the default of some kinds' `job` label.
        self.original_name = monitor.key[0].lower() + monitor.key[1:]

    def of_request(self, request: Request, at: Path) -> "JobTemplate":
        check_keys(request.params or (), (*at, "params"))
        warn_about_path(request.path, (*at, _alias(type(request), "path")), self.notes)
        if request.honor_labels and not self.monitor.trusted:
            cause = f"namespace is set back on each sample; to keep a sample's own, {how_to_trust(self.monitor)}"
            self.notes.warn((*at, "honorLabels"), cause)
        settings = non_empty(
            scheme=choice(request.scheme, ("http", "https"), (*at, "scheme")),
            metrics_path=request.path,
            params=request.params,
            honor_labels=request.honor_labels,
            track_timestamps_staleness=request.track_timestamps_staleness,
            **self.http.proxy(request, at),
        )
        if request.honor_timestamps is False:
            settings["honor_timestamps"] = False
        return JobTemplate(self, request, at, settings, request.relabelings, (*at, "relabelings"))

    def timing(self, scrape: Scrape, at: Path) -> Json:
        interval_at = (*at, _alias(type(scrape), "interval"))
        interval, timeout = scrape.interval, scrape.scrape_timeout
        interval_ms = milliseconds(interval, interval_at) if interval else 0
        if not interval_ms:
            interval, interval_ms = DEFAULT_INTERVAL, _DEFAULT_INTERVAL_MS
        timeout_ms = milliseconds(timeout, (*at, "scrapeTimeout")) if timeout else 0
        if timeout_ms > interval_ms:
            cause = f"{timeout} is longer than the interval {interval}; lower it, or raise the interval"
            raise Invalid((*at, "scrapeTimeout"), cause)
        if not timeout_ms:
            timeout = interval if interval_ms < _DEFAULT_TIMEOUT_MS else DEFAULT_TIMEOUT
        if (shortest := self.bounds.min_interval) and interval_ms < milliseconds(shortest):
            if scrape.interval:
                self.notes.warn(interval_at, self.bounds.raised_interval(interval))
            interval = shortest
        return {"scrape_interval": interval, "scrape_timeout": timeout}


class JobTemplate:
    """One endpoint, checked once. It makes a job for each set of targets that the endpoint has."""

    def __init__(
        self, maker: JobMaker, scrape: Scrape, at: Path, settings: Json, rules: Sequence[RelabelConfig], rules_at: Path
    ) -> None:
        self._maker, self.at, self._jobs, cost_before = maker, at, 0, maker.notes.regex_cost
        client = (maker.scrape_class or maker.http).client
        self.settings = {**maker.timing(scrape, at), **settings, **maker.settings, **client(scrape, at)}
        own_rules = checked_rules(rules, rules_at, maker.notes)
        self._rules = [*self._class_rules("relabelings"), *own_rules]
        self._rendered_rules, self.reads = [rule.rendered() for rule in self._rules], LabelsRead(self._rules)
        self._changes_interval = may_change(self._rules, _INTERVAL)
        self.changes_address = may_change(self._rules, "__address__")
        warn_of_writes(maker.monitor, own_rules, list(maker.protected), rules_at, maker.notes)
        if maker.bounds.pins_interval:
            for index, rule in enumerate(own_rules):
                if rule.target_label in _TIMING_LABELS:
                    cause = "has no effect while the cluster has collection.limits.minInterval; set the interval"
                    maker.notes.warn((*rules_at, index, "targetLabel"), cause)
        self.settings |= non_empty(metric_relabel_configs=self._metric_rules(scrape))
        self._regex_cost = maker.notes.regex_cost - cost_before

    def job(
        self, name: str, discovery: Json, filters: list[Json], labels: list[Json], *, has_any_labels: bool = False
    ) -> LocatedJob:
        """`filters` pick the targets, and `labels` gives them the labels that the user's rules then see.

        With `has_any_labels`, discovery may set any label, as a static config does.
        """
        maker = self._maker
        self._jobs += 1
        if self._jobs > 1 and not maker.monitor.trusted:  # A collector compiles the rules of each job anew.
            maker.notes.regex_cost += self._regex_cost
        if has_any_labels:
            identity = [write(k, [k], regex="^$", replacement=verbatim(v)) for k, v in maker.context.identity.items()]
        else:
            identity = [constant(label, value) for label, value in maker.context.identity.items()]
        original = [constant(_ORIGINAL_JOB, self._original_name())] if _ORIGINAL_JOB in self.reads else []
        fixed = {} if maker.monitor.trusted else {**maker.protected, _SOCKET: ""}
        if maker.bounds.pins_interval:
            fixed |= {label: self.settings[setting] for label, setting in _TIMING_LABELS.items()}
        written = {rule["target_label"] for rule in labels if rule is not OWN_NAMESPACE}

        def may_differ(label: str) -> bool:
            return has_any_labels or label in written or may_change(self._rules, label)

        set_back = [constant(label, value) for label, value in fixed.items() if may_differ(label)]
        set_back += (rule for each in maker.identity.items() if may_differ(each[0]) for rule in set_aside(*each))
        if maker.bounds.min_interval and _INTERVAL not in fixed and (has_any_labels or self._changes_interval):
            set_back.append(write(_INTERVAL, [_INTERVAL], regex=_UNDER_A_SECOND, replacement=maker.bounds.min_interval))
        rules = [*filters, *identity, *original, *labels, *self._rendered_rules, *set_back]
        return LocatedJob({"job_name": name, **self.settings, **discovery, "relabel_configs": rules}, self.at)

    def erases(self, label: str) -> bool:
        """Whether the targets' labels are the same whatever value this label had before the user's rules."""
        return any(rule.erases(label) for rule in self._rules) and label not in self.reads

    def _class_rules(self, field: str) -> list[RelabelRule]:
        applied = self._maker.scrape_class
        return checked_rules(getattr(applied.spec, field), OF_CLASS, self._maker.notes) if applied else []

    def _original_name(self) -> str:
        return "/".join((self._maker.original_name, *map(str, self.at[2:])))

    def _metric_rules(self, scrape: Scrape) -> list[Json]:
        maker, at = self._maker, (*self.at, "metricRelabelings")
        rules = checked_rules(scrape.metric_relabelings, at, maker.notes)
        warn_of_writes(maker.monitor, rules, list(maker.protected), at, maker.notes)
        maker.notes.warnings += metric_rule_warnings(rules, at, utf8_names=maker.context.utf8_names)
        rules = [*self._class_rules("metric_relabelings"), *rules]
        honors = "honor_labels" in self.settings
        set_back = [
            constant(label, value) for label, value in maker.protected.items() if honors or may_change(rules, label)
        ]
        kept = exported_namespace(maker.monitor.namespace) if honors and set_back else []
        reads = LabelsRead(rules)
        before = [bring_back(label, value) for label, value in maker.identity.items() if label in reads]
        for label, value in maker.identity.items():
            set_back += set_aside(label, value) if honors or label in reads or may_change(rules, label) else ()
        return [*before, *(rule.rendered() for rule in rules), *kept, *set_back]


@cache
def _alias(model: type[Scrape], field: str) -> str:
    """A ScrapeConfig has other names for some fields."""
    return str(model.model_fields[field].alias)


def label_copies(keys: Sequence[str], role: str, at: Path) -> list[Json]:
    """Rules that copy labels of the discovered object to its targets, where it has them."""
    return [write(name, [meta_label(role, name)], regex="(.+)") for name in label_names(keys, at)]


def label_names(keys: Sequence[str], at: Path) -> list[str]:
    return [check_label_name(discovered_name(key), (*at, index)) for index, key in enumerate(keys)]
