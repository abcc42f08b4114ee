"""`promstage diff`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from monitoring.settings.options import Options
from promstage.cli.terminal import flags


@flags.with_options
def diff(
    options: Options,
    invocation: typer.Context,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Manifest files, folders, or - for standard input.")
    ] = None,
    filename: Annotated[
        list[Path] | None, typer.Option("--filename", "-f", help="A manifest file, a folder, or -. May be repeated.")
    ] = None,
    namespace: Annotated[
        str | None, flags.namespace_flag("The namespace of manifests that name none. By default the context's.")
    ] = None,
    output: flags.FormatFlag = "text",
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """Show what manifests would change in the cluster's jobs, targets and rules.

    With no file, it shows what an upgrade, or taking over from another operator, would change. Where a limit is new or
    lower, it reads the targets' pages and shows what the limit would cut. The operator's flags are read from the
    cluster unless given. Exits 1 when something would change, and 2 on errors, those in the files included.
    """
    from promstage.cli.diff.comparison import Comparison
    from promstage.cli.diff.from_cluster import read_comparison
    from promstage.cli.diff.limits import find_cuts
    from promstage.cli.installation.reader import Reader, read_cluster
    from promstage.cli.terminal.printing import show

    paths, given = [*(files or []), *(filename or [])], flags.given_options(invocation, options)

    async def compare(reader: Reader) -> Comparison:
        comparison = await read_comparison(reader, paths, namespace, given)
        return replace(comparison, cuts=await find_cuts(reader, comparison.jobs))

    comparison = read_cluster(kubeconfig, context, compare)
    for remark in comparison.remarks:
        print(remark, file=sys.stderr)
    show(comparison, output)
    has_errors = any(remark.severity == "error" for remark in comparison.remarks)
    raise typer.Exit(2 if has_errors else int(comparison.has_changes))
