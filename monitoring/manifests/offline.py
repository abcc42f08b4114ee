"""Renders a config from manifests alone, with the steps that the operator takes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from monitoring.build.builder import Builder
from monitoring.build.selection import select, why_passed_over
from monitoring.common.monitor import Monitor
from monitoring.common.problems import Invalid, Problem
from monitoring.kinds.registry import KINDS
from monitoring.limits.fairness import Rejections
from monitoring.manifests.bundle import Bundle, Manifest, Remark, Severity
from monitoring.manifests.services import ServiceManifests
from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.stored_config import StoredConfig
from monitoring.settings.operator_config import settings_of
from monitoring.settings.options import Options
from monitoring.settings.sources import EnabledSources, read_sources


@dataclass(frozen=True)
class Rendering:
    """`stored` is None when the OperatorConfig or the flags allow no config."""

    stored: StoredConfig | None
    remarks: list[Remark]


def render_bundle(
    bundle: Bundle, options: Options, output: str, rejected: Rejections | None = None, *, is_only_output: bool = True
) -> Rendering:
    """`rejected` has the monitors that a cluster has rejected for their Secrets, which files cannot show.

    Without `is_only_output`, the caller renders the other outputs too, so no remark says that an object goes into one.
    """
    if bundle.config_refused:
        return Rendering(None, bundle.remarks)
    try:
        return _render(bundle, Builder(OUTPUTS[output], options), rejected or {}, is_only_output)
    except Invalid as invalid:
        return Rendering(None, [*bundle.remarks, _about_config(bundle, "error", invalid.problem)])


def _render(bundle: Bundle, builder: Builder, rejected: Rejections, is_only_output: bool) -> Rendering:
    settings, output = settings_of(bundle.settings), builder.output.name
    sources, services, objects = read_sources(settings), ServiceManifests.among(bundle.others), bundle.monitors
    selected = select(objects.values(), services.services(), sources)
    builder.update(settings, {key: each for key, each in selected.items() if output in _outputs(each)})
    if needed := [remark for name, remark in services.malformed.items() if name in builder.output.services]:
        return Rendering(None, [*bundle.remarks, *needed])
    stored = builder.build_offline(services.specs(builder.output.services), rejected)
    manifests = {each.key: each for each in services.valid.values()} | bundle.manifests
    remarks = [
        *bundle.remarks,
        *(services.malformed.values() if sources.selectors else ()),
        *(_about_config(bundle, "warning", each) for each in stored.config.warnings),
        *_verdicts(manifests, stored.config),
        *_not_in_output(manifests, objects | selected, sources, output, bundle.config is not None, is_only_output),
    ]
    return Rendering(stored, sorted(remarks, key=lambda remark: (remark.file, remark.line)))


def _outputs(monitor: Monitor) -> list[str]:
    return KINDS[monitor.kind].outputs_of(monitor)


def _verdicts(manifests: Mapping[str, Manifest], config: RenderedConfig) -> Iterator[Remark]:
    for key, rendered in config.cache.rendered.items():
        if rendered.monitor.selected_by:
            if message := config.message_for_service(rendered.monitor):
                # The kubelets' Service need not exist.
                about = manifests.get(rendered.monitor.object_key) or manifests[rendered.monitor.selected_by]
                yield about.remark("error", Problem((), message))
        elif rejection := config.rejection(key):
            yield manifests[key].remark("error", rejection)
        else:
            yield from (manifests[key].remark("warning", warning) for warning in config.warnings_of(key))


def _not_in_output(
    manifests: Mapping[str, Manifest],
    monitors: Mapping[str, Monitor],
    sources: EnabledSources,
    output: str,
    has_config: bool,
    is_only_output: bool,
) -> Iterator[Remark]:
    """The main output is what `render` prints by default, so it also warns of the other outputs' objects."""
    is_main = OUTPUTS[output].is_main
    for key, monitor in monitors.items():
        kind = KINDS[monitor.kind]
        if not kind.source or not (is_main or kind.renderer(output)):
            continue
        if cause := why_passed_over(monitor, sources):
            if not has_config:
                cause = (
                    f"not read, as the files have no OperatorConfig; add one that sets sources.{kind.source}.enabled"
                )
            yield manifests[key].remark("warning", Problem((), cause))
        elif is_main and is_only_output:
            for other in (each for each in _outputs(monitor) if each != output):
                cause = f"goes into {OUTPUTS[other].nouns.output}; to check and print that, use render --for {other}"
                yield manifests[key].remark("warning", Problem((), cause))


def _about_config(bundle: Bundle, severity: Severity, problem: Problem) -> Remark:
    if bundle.config:
        return bundle.config.remark(severity, problem)
    return Remark("", 0, severity, f"OperatorConfig (none among the files): {problem}")
