"""A monitor with its jobs, and with the reason why it is rejected or has warnings."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from monitoring.build.render import entries_of
from monitoring.build.selection import why_passed_over
from monitoring.common.containers import grouped
from monitoring.common.models import Json
from monitoring.common.monitor import Monitor, key_of
from monitoring.common.problems import Problem
from monitoring.common.service import Service
from monitoring.credentials.references import ALERTMANAGER
from monitoring.kinds.base import Kind, Renderer
from monitoring.kinds.registry import KINDS
from monitoring.kinds.statuses import ACCEPTED
from monitoring.manifests.bundle import Bundle, Manifest
from monitoring.manifests.offline import render_bundle
from monitoring.manifests.yaml_stream import Mapping
from monitoring.outputs.context import RenderContext, ScrapeContext
from monitoring.outputs.formats.prometheus3 import with_fallback_protocol
from monitoring.outputs.nodes.output import ScrapeConfig
from monitoring.outputs.nodes.settings import NODES
from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.rendered import Rendered
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.replaced import REPLACED
from monitoring.outputs.rules.context import RULES
from monitoring.scrape.notes import Notes
from monitoring.scrape.series import SeriesSource, sources_of_settings
from monitoring.scrape.targets import ScrapeJob
from monitoring.settings.operator_config import CONFIG_NAME, OPERATOR_CONFIG, settings_of
from monitoring.settings.options import Options
from monitoring.settings.sources import read_sources
from promstage.cli.installation.parsed_config import monitor_of
from promstage.cli.terminal.errors import CommandError

UNKNOWN = "UNKNOWN"


@dataclass(frozen=True)
class MonitorState:
    """`jobs` are for the nodes' collectors, and `cluster_jobs` for the cluster collector.

    `obj` is empty when only its jobs were seen. `outputs` has the names of its entries in each output.
    `lag` says how the operator is behind with it. `passed_over` says why no source of the OperatorConfig takes it.
    `text` is what an object with rules or routes renders to. `sources` tell which series its jobs give.
    `rendered_rules` is an object with rules as it was rendered here.
    """

    key: str
    jobs: list[ScrapeJob]
    obj: Json = field(default_factory=dict)
    outputs: dict[str, tuple[str, ...]] = field(default_factory=dict)
    cluster_jobs: list[ScrapeJob] = field(default_factory=list)
    services: tuple[Service, ...] = ()
    rejection: str = ""
    warnings: tuple[Problem, ...] = ()
    lag: str = ""
    passed_over: str = ""
    text: bytes = b""
    sources: tuple[SeriesSource, ...] = ()
    rendered_rules: Rendered | None = None
    trusted: bool = False

    @property
    def warning(self) -> str:
        return "; ".join(map(str, self.warnings))

    @property
    def kind(self) -> Kind | None:
        """None for jobs that come from the OperatorConfig."""
        return KINDS.get(self.key.partition("/")[0])

    @property
    def namespace(self) -> str:
        return self.key.split("/")[1] if self.kind and self.kind.namespaced else ""

    @property
    def holds_rules(self) -> bool:
        return bool(self.kind and self.kind.renderer(RULES))

    @property
    def holds_routes(self) -> bool:
        return bool(self.kind and self.kind.renderer(ALERTMANAGER))

    @property
    def is_scrape(self) -> bool:
        return not (self.holds_rules or self.holds_routes)

    @property
    def role(self) -> str:
        """What it selects: `pod`, `node`, or neither."""
        of_jobs = next((job.role for job in self.jobs), "")
        return role_of(self.kind) if self.kind and of_jobs != "node" else of_jobs

    @property
    def replacement(self) -> str:
        """Why a monitor of the chart has no job, if that is because another scrapes its component."""
        return next((each.cause for each in self.warnings if each.reason == REPLACED), "")

    @property
    def uses_services(self) -> bool:
        return bool(self.kind and (self.kind.services or self.kind.of_service))


def role_of(kind: Kind) -> str:
    return "pod" if kind.services or kind.of_service else kind.target_role


def listed_kinds() -> list[Kind]:
    """The kinds whose objects are listed as monitors. Annotated Services are found among the Services."""
    return [kind for kind in KINDS.values() if not kind.of_service]


def assumed_sources() -> Json:
    """The OperatorConfig's `sources` for when they are not known: every kind is read, and no namespace is confined."""
    return {kind.source: {"enabled": True} for kind in listed_kinds() if kind.source} | {"trustedNamespaces": ["*"]}


def with_some_identity(options: Options) -> Options:
    """No config can be rendered without these labels, and a tenant cannot read them."""
    return replace(options, cluster=options.cluster or UNKNOWN, project_id=options.project_id or UNKNOWN)


def render_monitors(bundle: Bundle, options: Options) -> dict[str, MonitorState]:
    """Render each output in use as the operator does. Raises `CommandError` when the OperatorConfig is invalid.

    The identity labels may be unknown here. The jobs then lack them. The OperatorConfig's own jobs count as monitors.
    """
    options, settings = with_some_identity(options), settings_of(bundle.settings)
    used = {each.output for manifest in bundle.manifests.values() for each in _renderers(manifest)}
    if any(manifest.obj["kind"] in KINDS for manifest in bundle.others):  # An annotated Service is a monitor too.
        used |= {each.output for kind in KINDS.values() if kind.of_service for each in kind.renderers}
    monitors: dict[str, MonitorState] = {}
    for output in (name for name, each in OUTPUTS.items() if each.is_main or name in used):
        rendering = render_bundle(bundle, options, output)
        if not rendering.stored:
            raise CommandError(*(each for each in rendering.remarks if each.severity == "error"))
        config, context = rendering.stored.config, OUTPUTS[output](options, settings).context
        for key in (key for key, each in config.cache.rendered.items() if not each.monitor.selected_by):
            manifest = bundle.manifests.get(key)
            earlier = monitors.get(key) or MonitorState(key, [], manifest.obj if manifest else {})
            monitors[key] = _with_output(earlier, config, context)
        if isinstance(config, ScrapeConfig):
            for key, jobs in grouped(config.settings.jobs, lambda each: monitor_of(each["job_name"])).items():
                scraped = [_scrape_job(each, options) for each in jobs]
                monitors[key] = MonitorState(key, scraped, sources=sources_of_settings(jobs))
    sources = read_sources(settings)
    for key, obj in bundle.monitors.items():
        if key not in monitors:
            monitors[key] = MonitorState(key, [], bundle.manifests[key].obj, passed_over=why_passed_over(obj, sources))
    return dict(sorted(monitors.items()))


def render_objects(
    objects: list[Json], services: Iterable[Json], settings: Json | None, options: Options
) -> dict[str, MonitorState]:
    """An invalid OperatorConfig is reported by the stages. Here, the defaults and `assumed_sources` take its place."""
    known = {"sources": assumed_sources()} if settings is None else settings
    listed = [obj for obj in objects if not KINDS[obj["kind"]].of_service]

    def render(fields: Json) -> dict[str, MonitorState]:
        bundle = Bundle("", options.public_namespace, manifests_of(listed) | operator_config_of(fields, options))
        bundle.others = list(manifests_of(services).values())
        return render_monitors(bundle, options)

    for names in (("collection", "sources"), ("sources",)):
        with suppress(CommandError):
            return render({name: known[name] for name in names if name in known})
    return render({"sources": assumed_sources()})


def current_condition(monitor: Json) -> Json | None:
    """The operator's verdict on a monitor, or None when it is about an earlier generation."""
    status = monitor.get("status", {})
    if status.get("observedGeneration") != monitor["metadata"].get("generation"):
        return None
    return next((each for each in status.get("conditions", []) if each["type"] == ACCEPTED), None)


def key_of_object(obj: Json) -> str:
    return key_of(obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"])


def manifests_of(objects: Iterable[Json]) -> dict[str, Manifest]:
    """Objects of a cluster, in the form that `render_bundle` takes."""
    manifests = {}
    for obj in objects:
        mapping = Mapping(obj)
        mapping.line, mapping.lines, mapping.repeated = 0, {}, None
        manifests[key_of_object(obj)] = Manifest("", mapping)
    return manifests


def operator_config_of(settings: Json, options: Options) -> dict[str, Manifest]:
    metadata = {"namespace": options.public_namespace, "name": CONFIG_NAME}
    return manifests_of([{**settings, "kind": OPERATOR_CONFIG.name, "metadata": metadata}])


def _renderers(manifest: Manifest) -> Iterable[Renderer]:
    kind = KINDS.get(manifest.obj["kind"])
    return kind.renderers if kind else ()


def _with_output(monitor: MonitorState, config: RenderedConfig, context: RenderContext) -> MonitorState:
    rendered, names = config.cache.rendered[monitor.key], config.jobs_of(monitor.key)
    has_jobs = (
        isinstance(context, ScrapeContext) and not rendered.rejection and monitor.key not in config.replaced.monitors
    )
    entries = entries_of(_without_left_out(rendered, config), context, Notes()) if has_jobs else ()
    jobs = [_scrape_job(each, context.options) for each in entries]
    if jobs:
        monitor = replace(monitor, jobs=jobs) if context.output == NODES else replace(monitor, cluster_jobs=jobs)
    return replace(
        monitor,
        outputs=monitor.outputs | {context.output: names},
        services=rendered.monitor.services,
        text=b"" if monitor.is_scrape else rendered.text,
        sources=(
            *monitor.sources,
            *(source for each in (rendered, *config.cache.services.of(monitor.key)) for source in each.sources),
        ),
        trusted=rendered.monitor.trusted,
        rendered_rules=rendered if monitor.holds_rules else None,
        rejection=monitor.rejection or str(config.rejection(monitor.key) or ""),
        warnings=tuple(dict.fromkeys((*monitor.warnings, *config.warnings_of(monitor.key)))),
    )


def _without_left_out(rendered: Rendered, config: RenderedConfig) -> Monitor:
    if rendered.text or not rendered.selected:
        return rendered.monitor
    kept = (each.monitor for each in config.cache.services.of(rendered.monitor.key))
    return replace(
        rendered.monitor,
        services=tuple(each.services[0] for each in kept if not config.rejection(each.key)),
        beside_annotations=False,
    )


def _scrape_job(job: Json, options: Options) -> ScrapeJob:
    """Leave out the rules for unknown identity labels. Assume a sidecar, as --collector may be the default."""

    def is_known(rule: Json) -> bool:
        return rule.get("replacement") != UNKNOWN or rule.get("target_label") not in ("cluster", "project_id")

    job = job | {"relabel_configs": list(filter(is_known, job.get("relabel_configs", [])))}
    return ScrapeJob(with_fallback_protocol(job) if options.scrapes_as_version_3 else job, has_sidecar=True)
