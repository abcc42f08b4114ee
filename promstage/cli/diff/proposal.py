"""The outputs that promstage would publish for a cluster's objects, with some manifests applied over them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kube.resources import SERVICES, Json
from monitoring.build.render import references_of
from monitoring.common.monitor import key_of
from monitoring.common.problems import Problem
from monitoring.kinds.registry import KINDS
from monitoring.limits.fairness import Rejections
from monitoring.manifests.bundle import Bundle, Manifest, Remark
from monitoring.manifests.offline import render_bundle
from monitoring.outputs.base import Output
from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.rendered_config import RenderedConfig
from monitoring.outputs.rules.context import RULES
from monitoring.outputs.rules.documents import file_name
from monitoring.outputs.stored_config import StoredConfig
from monitoring.settings.operator_config import settings_of
from promstage.cli.installation.installation import Installation
from promstage.cli.installation.monitors import current_condition, listed_kinds, manifests_of
from promstage.cli.installation.reader import Reader
from promstage.cli.terminal.errors import CommandError

_SECRET_REASONS = ("SecretForbidden", "SecretNotFound", "SecretInvalid")


@dataclass(frozen=True)
class Proposal:
    """`outputs` has those that are in use. `rejections` has the cause for each object that is left out."""

    outputs: dict[str, StoredConfig]
    rejections: dict[str, str]
    remarks: list[Remark]
    """The remarks about the files, and not those about the cluster's objects."""

    def files(self, output: str) -> dict[str, bytes]:
        stored = self.outputs.get(output)
        return {each.template.key: each.text() for each in stored.config.files} if stored else {}

    @property
    def rejections_by_file(self) -> dict[str, str]:
        """`rejections`, and those of rule objects also under the names of their files."""
        stored = self.outputs.get(RULES)
        rendered = stored.config.cache.rendered if stored else {}
        files = {file_name(key): cause for key, cause in self.rejections.items() if key in rendered}
        return self.rejections | files


async def stored_manifests(reader: Reader, installation: Installation, files: Bundle) -> dict[str, Manifest]:
    """The OperatorConfig, and the objects of every kind whose source is on, in the cluster or in the files."""
    operator_config = installation.operator.operator_config
    objects = [operator_config] if operator_config else []
    configs = [*objects, *([files.config.obj] if files.config else [])]
    for kind in listed_kinds():
        if not kind.source or any(map(kind.is_read, configs)):
            found = await reader.objects(kind, "")
            if found is None:
                raise CommandError(f"diff needs to list the {kind.plural} of the whole cluster, and you may not")
            objects += ({"spec": {}, **obj} for obj in found)
    return manifests_of(objects)


async def propose(
    reader: Reader,
    installation: Installation,
    stored: dict[str, Manifest],
    files: Bundle,
    services: list[Json] | None = None,
) -> Proposal:
    """It reads the Services that it needs, unless `services` has them."""
    applied = {key: _with_creation_time(each, stored.get(key)) for key, each in files.manifests.items()}
    bundle = replace(files, manifests=stored | applied)
    settings = settings_of(bundle.settings)
    kinds = [KINDS[name] for name in {each.obj["kind"] for each in bundle.manifests.values()} if name in KINDS]
    kinds += (kind for kind in KINDS.values() if kind.of_service and kind.is_read(bundle.settings))
    used = {each.output for kind in kinds for each in kind.renderers}
    outputs = [
        output(installation.options, settings) for name, output in OUTPUTS.items() if output.is_main or name in used
    ]
    services = await _services(reader, outputs, bundle) if services is None else services
    bundle.others = list((manifests_of(services) | {each.key: each for each in files.others}).values())
    proposal = Proposal({}, {}, [])
    for output in outputs:
        standing = _secret_rejections(installation, stored, files, output)
        rendering = render_bundle(bundle, installation.options, output.name, standing, is_only_output=False)
        if not rendering.stored:
            raise CommandError(*(each for each in rendering.remarks if each.severity == "error"))
        config = rendering.stored.config
        if output.is_main or not config.cache.is_empty:
            proposal.outputs[output.name] = rendering.stored
        proposal.rejections.update({key: str(why) for key in config.cache.rendered if (why := config.rejection(key))})
        known = set(_known_rejections(stored, files, config, standing))
        for remark in (each for each in rendering.remarks if each.file or each in files.remarks):
            proposal.remarks.append(replace(remark, severity="warning") if remark in known else remark)
    return replace(proposal, remarks=list(dict.fromkeys(proposal.remarks)))


def _known_rejections(
    stored: dict[str, Manifest], files: Bundle, config: RenderedConfig, standing: Rejections
) -> Iterator[Remark]:
    """A rejection for a Secret or a limit that the cluster has already is only a warning about the files."""
    for key, manifest in files.manifests.items():
        if problem := config.left_out.get(key):
            verdict = (key in stored and current_condition(stored[key].obj)) or {}
            if key in standing or verdict.get("reason") == problem.reason:
                yield manifest.remark("error", problem)


def _with_creation_time(manifest: Manifest, stored: Manifest | None) -> Manifest:
    """At a limit the newest objects are rejected, and an edit does not make an object new."""
    if stored:
        manifest.obj["metadata"]["creationTimestamp"] = stored.obj["metadata"]["creationTimestamp"]
    return manifest


async def _services(reader: Reader, outputs: list[Output], bundle: Bundle) -> list[Json]:
    """All Services when a source may select some, and otherwise those that the OperatorConfig names."""
    if any((kind.services or kind.of_service) and kind.is_read(bundle.settings) for kind in KINDS.values()):
        if (services := await reader.services("")) is not None:
            return services
        raise CommandError("diff needs to list the services of the whole cluster, and you may not")
    found = [await reader.get(SERVICES, *name) for name in sorted({name for each in outputs for name in each.services})]
    return [each for each in found if each]


def _secret_rejections(
    installation: Installation, stored: dict[str, Manifest], files: Bundle, output: Output
) -> Rejections:
    """Only the operator reads Secrets. Its rejection still applies, unless the files change or supply the Secret."""
    reported = {each["object"]: each for each in installation.operator.status.get("rejectedObjects", [])}
    supplied, standing = {each.key for each in files.others}, {}
    for key, manifest in stored.items():
        kind = KINDS.get(manifest.obj["kind"])
        verdict = reported.get(key) or (current_condition(manifest.obj) if kind and kind.crd else None) or {}
        if kind and verdict.get("reason") in _SECRET_REASONS:
            versions = (kind.object_of(each.obj) for each in (manifest, files.manifests.get(key, manifest)))
            old, new = ({use.ref for use in references_of(each, output.context)} for each in versions)
            if old and old <= new and not any(key_of(ref.kind, *ref.secret) in supplied for ref in old):
                standing[key] = Problem((), verdict.get("message", ""), verdict["reason"])
    return standing
