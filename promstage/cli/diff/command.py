"""`promstage diff`."""

import sys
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

    With no file, it shows what taking over from the running operator would change. The operator's flags are read from
    the cluster unless given. Exits 1 when something would change, and 2 on errors, those in the files included.
    """
    from promstage.cli.diff.from_cluster import read_comparison
    from promstage.cli.installation.reader import read_cluster
    from promstage.cli.terminal.printing import show

    paths, given = [*(files or []), *(filename or [])], flags.given_options(invocation, options)
    comparison = read_cluster(kubeconfig, context, lambda reader: read_comparison(reader, paths, namespace, given))
    for remark in comparison.remarks:
        print(remark, file=sys.stderr)
    show(comparison, output)
    has_errors = any(remark.severity == "error" for remark in comparison.remarks)
    raise typer.Exit(2 if has_errors else int(comparison.has_changes))
