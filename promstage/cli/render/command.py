"""`promstage render`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from monitoring.settings.options import Options
from promstage.cli.terminal.flags import namespace_flag, with_options


@with_options
def render(
    options: Options,
    files: Annotated[list[Path], typer.Argument(help="Manifest files, folders, or - for standard input.")],
    namespace: Annotated[str, namespace_flag("The namespace of manifests that name none.")] = "default",
    output: Annotated[str, typer.Option("--for", metavar="OUTPUT", help="The output to print.")] = "nodes",
    node: Annotated[
        str, typer.Option(metavar="NAME", help="Print only what this node would load for the Pods in the files.")
    ] = "",
) -> None:
    """Print the collector config for manifests, with no cluster.

    Exits 1 when an object is rejected, and still prints the rest. Exits 2 when nothing can be rendered.
    """
    from monitoring.common.problems import Invalid
    from monitoring.manifests.offline import render_bundle
    from monitoring.manifests.secrets import secrets_among
    from monitoring.outputs.registry import OUTPUTS
    from monitoring.settings.operator_config import settings_of
    from promstage.cli.render.node import check_node, for_node
    from promstage.cli.terminal.files import read_bundle

    if output not in OUTPUTS:
        raise typer.BadParameter(f"use one of {', '.join(OUTPUTS)}", param_hint="--for")
    check_node(node, options, output)
    bundle = read_bundle(files, namespace, options.public_namespace)
    rendering = render_bundle(bundle, options, output)
    for remark in rendering.remarks:
        print(remark, file=sys.stderr)
    if not rendering.stored and not bundle.config and options.collector == "google" and not options.project_id:
        print("For the chart's default collector, pass --collector=prometheus --cluster=NAME.", file=sys.stderr)
    failed = any(remark.severity == "error" for remark in rendering.remarks)
    if not rendering.stored or (failed and not bundle.found_ours):
        raise typer.Exit(2)
    if not bundle.found_ours:
        print("warning: the input has no monitor and no OperatorConfig", file=sys.stderr)
    if node:
        sys.stdout.buffer.write(for_node(node, rendering.stored.config.files[0], bundle))
    else:
        declared = OUTPUTS[output](options, settings_of(bundle.settings))
        try:
            secrets = secrets_among(bundle, (each.source for each in declared.generated_secrets))
            sys.stdout.buffer.write(declared.printed(rendering.stored, secrets))
        except Invalid as invalid:
            print(f"error: {invalid}", file=sys.stderr)
            raise typer.Exit(2) from None
    raise typer.Exit(int(failed))
