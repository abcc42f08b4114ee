"""Reads what `diff` compares: the published outputs, and those that the cluster's objects and the files would give."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cluster.outputs.config_maps import HASH_ANNOTATION, INHERITED_ANNOTATION
from kube.resources import CONFIG_MAPS, NODES, PODS
from monitoring.common.parts import files_of
from monitoring.manifests.bundle import Bundle
from monitoring.node.discovery import Candidate
from monitoring.outputs.rules.context import RULES
from monitoring.outputs.rules.files import RULES_GENERATED
from monitoring.outputs.rules.output import EVALUATOR
from promstage.cli.diff.changes import Difference, compare_jobs, compare_settings, differences
from promstage.cli.diff.comparison import Comparison
from promstage.cli.diff.in_namespaces import are_namespaced, compare_in_namespaces
from promstage.cli.diff.proposal import Proposal, propose, stored_manifests
from promstage.cli.diff.rules import RuleChange, compare_rules
from promstage.cli.diff.settings import flattened
from promstage.cli.diff.specs import compare_specs
from promstage.cli.installation.candidate_index import CandidateIndex
from promstage.cli.installation.installation import Installation, read_installation
from promstage.cli.installation.parsed_config import PROMETHEUS_KEY, read_config, unpacked_files
from promstage.cli.installation.reader import Reader
from promstage.cli.installation.stored_output import read_output
from promstage.cli.terminal.arguments import checked_namespace
from promstage.cli.terminal.errors import CommandError
from promstage.cli.terminal.files import read_bundle


async def read_comparison(reader: Reader, paths: list[Path], given: str | None, flags: Mapping[str, Any]) -> Comparison:
    namespace = checked_namespace(given or reader.client.namespace)
    installation = await read_installation(reader, flags)
    public = installation.options.public_namespace
    files = read_bundle(paths, namespace, public)
    if paths and not files.found_ours and not files.others:
        raise CommandError(*files.remarks, "the files have no manifest")
    if installation.config is None or installation.operator.operator_config is None:
        if not paths or not are_namespaced(files):
            fix = "without those, it can compare files that hold only the monitors and rules of your namespaces"
            raise CommandError(*(f"diff needs {each}" for each in reader.unseen), fix)
        return await compare_in_namespaces(reader, installation, files)
    stored = await stored_manifests(reader, installation, files)
    proposal = unchanged = await propose(reader, installation, stored, files)
    if paths and not installation.is_ours:
        unchanged = await propose(reader, installation, stored, Bundle(namespace, public))
    comparison = Comparison([], [], [], proposal.rejections_by_file, proposal.remarks, reader.unseen)
    candidates = None
    for output, before in installation.configs.items():
        # The proposed files go through the same reader as the published ones, so that diff compares what is written.
        after = read_config(proposal.files(output))
        before_as_ours = before if installation.is_ours else read_config(unchanged.files(output))
        if before.sources != after.sources:
            candidates = candidates or await _candidates(reader, namespace)
            comparison.jobs.extend(compare_jobs(before, after, candidates, before_as_ours))
        if before is installation.config:
            comparison.settings.extend(compare_settings(before, after))
    settings, rules = await _rule_changes(reader, installation, proposal)
    settings += compare_specs(installation.options, stored, files)
    return replace(comparison, settings=[*comparison.settings, *settings], rules=rules)


async def _candidates(reader: Reader, namespace: str) -> CandidateIndex:
    if (pods := await reader.widest(PODS, namespace, Candidate.of_pod)) is not None:
        return CandidateIndex(pods + (await reader.each(NODES, "", Candidate.of_node) or []))
    raise CommandError("diff compares the jobs on the cluster's pods, and you may not list any")


async def _rule_changes(
    reader: Reader, installation: Installation, proposal: Proposal
) -> tuple[list[Difference], list[RuleChange]]:
    namespace = installation.options.operator_namespace
    if RULES not in proposal.outputs:  # With no rule object, the operator keeps another operator's files.
        return [], []
    stored = await reader.get(CONFIG_MAPS, namespace, RULES_GENERATED)
    if stored is None or not (output := await read_output(reader, stored)):
        return [], []
    annotations = stored.get("metadata", {}).get("annotations", {})
    is_ours, before, after = HASH_ANNOTATION in annotations, output.files, proposal.files(RULES)
    new_config = {PROMETHEUS_KEY: after.pop(PROMETHEUS_KEY)}
    inherited = proposal.outputs[RULES].inherited_keys
    if is_ours:
        inherited = inherited.intersection(annotations.get(INHERITED_ANNOTATION, "").split())
    before = {key: text for key, text in before.items() if key not in inherited}
    rules = list(compare_rules(before, after, is_ours=is_ours))
    old_config = await reader.get(CONFIG_MAPS, namespace, EVALUATOR)
    if not old_config or PROMETHEUS_KEY in proposal.outputs[RULES].inherited_keys:
        return [], rules
    sides = (
        read_config(each).settings.get(PROMETHEUS_KEY, {})
        for each in (unpacked_files(files_of(old_config)), new_config)
    )
    return differences(*(flattened({EVALUATOR: each}) for each in sides)), rules
