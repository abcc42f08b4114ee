"""`promstage render --node`: the config as the sidecar of one node would write it."""

import sys
from io import BytesIO

import typer

from monitoring.common.problems import Problem
from monitoring.common.values import NODE_NAME, OBJECT_NAME
from monitoring.manifests.bundle import Bundle, Manifest
from monitoring.node.pods import Pod
from monitoring.node.selection import JobSummary, PodIndex, select
from monitoring.outputs.formats.registry import COLLECTORS
from monitoring.outputs.nodes.settings import NODES
from monitoring.outputs.rendered_config import RenderedFile
from monitoring.settings.options import Options


def check_node(node: str, options: Options, output: str) -> None:
    if not node:
        return
    if not OBJECT_NAME.fullmatch(node):
        raise typer.BadParameter("no node can have this name", param_hint="--node")
    if output != NODES:
        raise typer.BadParameter(f"works only with --for={NODES}", param_hint="--node")
    if not COLLECTORS[options.collector].has_sidecar:
        cause = f"--collector={options.collector} loads every job on every node; pass --collector=prometheus or otel"
        raise typer.BadParameter(cause, param_hint="--node")


def for_node(node: str, file: RenderedFile, bundle: Bundle) -> bytes:
    manifests = (each for each in bundle.others if (each.obj["apiVersion"], each.obj["kind"]) == ("v1", "Pod"))
    pods = [pod for each in manifests if (pod := _pod_if_on(node, each))]
    if not pods:
        print(f"warning: no Pod in the input has spec.nodeName {node}", file=sys.stderr)
    lines = select(BytesIO(file.text()), PodIndex(pods), JobSummary())
    return b"".join(lines).replace(NODE_NAME.encode(), node.encode())


def _pod_if_on(node: str, manifest: Manifest) -> Pod | None:
    try:
        return Pod.of(manifest.obj) if manifest.obj["spec"].get("nodeName") == node else None
    except (LookupError, TypeError, AttributeError) as error:
        cause = "is not a valid Pod; it needs a name and named containers, and its labels must be strings"
        print(manifest.remark("error", Problem((), cause)), file=sys.stderr)
        raise typer.Exit(2) from error
