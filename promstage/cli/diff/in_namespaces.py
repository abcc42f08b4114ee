"""`diff` for a tenant, who may read neither the published config nor the OperatorConfig.

Both sides are rendered here, from the objects in the files' namespaces and from the settings on the operator's Lease.
"""

from dataclasses import replace

from kube.resources import PODS, Json
from monitoring.common.containers import value_at
from monitoring.common.text import non_empty
from monitoring.kinds.registry import KINDS
from monitoring.manifests.bundle import Bundle, Manifest
from monitoring.node.discovery import Candidate
from monitoring.outputs.rules.context import RULES
from promstage.cli.diff.changes import compare_jobs
from promstage.cli.diff.comparison import Comparison
from promstage.cli.diff.proposal import Proposal, propose
from promstage.cli.diff.rules import compare_rules
from promstage.cli.diff.specs import compare_specs
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.installation import Installation, scrape_outputs
from promstage.cli.installation.monitors import assumed_sources, manifests_of, operator_config_of, with_some_identity
from promstage.cli.installation.parsed_config import PROMETHEUS_KEY, read_config
from promstage.cli.installation.reader import Reader
from promstage.cli.terminal.arguments import checked_namespace
from promstage.cli.terminal.errors import CommandError


def are_namespaced(files: Bundle) -> bool:
    kinds = (KINDS.get(each.obj["kind"]) for each in files.manifests.values())
    return all(kind and kind.namespaced for kind in kinds)


async def compare_in_namespaces(reader: Reader, installation: Installation, files: Bundle) -> Comparison:
    services_of_files = (each for each in files.others if each.obj["kind"] in KINDS)
    named = {str(each.obj["metadata"]["namespace"]) for each in (*files.manifests.values(), *services_of_files)}
    namespaces = sorted(map(checked_namespace, named))
    stored = await _stored(reader, installation, files, namespaces) | _settings(reader, installation)
    services = [each for name in namespaces for each in await reader.services(name) or []]
    pods = [each for name in namespaces for each in await reader.each(PODS, name, Candidate.of_pod) or []]
    reader.note("the published config: both sides were rendered here, from the objects in the files' namespaces")
    if not installation.options.cluster:
        reader.note("the labels project_id, location and cluster: they are among the operator's settings")
    installation = replace(installation, options=with_some_identity(installation.options))
    before = await propose(reader, installation, stored, Bundle("", files.public_namespace), services)
    after = await propose(reader, installation, stored, files, services)
    settings = compare_specs(installation.options, stored, files)
    rules = list(compare_rules(_rule_files(before), _rule_files(after), is_ours=True))
    comparison = Comparison(settings, [], rules, after.rejections_by_file, after.remarks, reader.unseen)
    for output in scrape_outputs(installation.options):
        old, new = (read_config(each.files(output)) for each in (before, after))
        comparison.jobs.extend(compare_jobs(old, new, CandidateIndex(pods), old))
    return comparison


async def _stored(
    reader: Reader, installation: Installation, files: Bundle, namespaces: list[str]
) -> dict[str, Manifest]:
    """A kind that the files lack may be forbidden. Its objects then do not count towards the namespace's limits."""
    needed, objects = {each.obj["kind"] for each in files.manifests.values()}, list[Json]()
    for kind in (each for each in installation.kinds_in_use() if each.namespaced):
        for namespace in namespaces:
            found = await reader.objects(kind, namespace)
            if found is None and kind.name in needed:
                raise CommandError(f"diff needs to list the {kind.plural} in {namespace}, and you may not")
            objects += ({"spec": {}, **obj} for obj in found or [])
    return manifests_of(objects)


def _settings(reader: Reader, installation: Installation) -> dict[str, Manifest]:
    """The exports are left out, since they name Services that a tenant may not read."""
    settings = installation.operator.settings
    if settings is None:
        reader.note("which sources are on: every kind was taken as read, and every namespace as trusted")
        settings = {"sources": assumed_sources()}
    collection = non_empty(limits=value_at(settings, "collection", "limits"))
    return operator_config_of(non_empty(collection=collection, sources=settings.get("sources")), installation.options)


def _rule_files(proposal: Proposal) -> dict[str, bytes]:
    return {name: text for name, text in proposal.files(RULES).items() if name != PROMETHEUS_KEY}
