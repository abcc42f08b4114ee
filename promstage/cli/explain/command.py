"""`promstage explain`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from monitoring.settings.options import Options
from promstage.cli.terminal import flags


@flags.with_options
def explain(
    options: Options,
    invocation: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="KIND/NAME", help="A monitor, a pod, a workload or a node.")
    ] = None,
    namespace: Annotated[
        str | None, flags.namespace_flag("The namespace. The default is the context's, or `default` with -f.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--filename", "-f", help="Explain this file, folder, or - for standard input, with no cluster."),
    ] = None,
    collector_url: flags.CollectorUrls = None,
    output: flags.FormatFlag = "text",
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """Tell why a monitor or a pod is, or is not, scraped.

    The operator's flags are read from the cluster unless given. With -f and no KIND/NAME, every monitor in the files
    must have a target. Exits 1 when a link is broken, and 2 on an error such as a missing object.
    """
    from promstage.cli.explain.explanation import Explanation
    from promstage.cli.explain.from_cluster import ClusterExplainer
    from promstage.cli.explain.from_files import explain_files
    from promstage.cli.installation.reader import Reader, read_cluster
    from promstage.cli.terminal.arguments import checked_namespace, read_kind_and_name, split_words
    from promstage.cli.terminal.errors import exit_on_error
    from promstage.cli.terminal.printing import show

    async def in_cluster(reader: Reader) -> Explanation:
        place, given = checked_namespace(namespace or reader.client.namespace), flags.given_options(invocation, options)
        return await ClusterExplainer(reader, place, given, collector_url or []).explain(subject)

    with exit_on_error():
        if files:
            named, more_files = split_words(words or [])
            answer = explain_files([*files, *more_files], named, namespace and checked_namespace(namespace), options)
        else:
            subject = read_kind_and_name(words or [])
            answer = read_cluster(kubeconfig, context, in_cluster)
    for warning in answer.warnings:
        print(warning, file=sys.stderr)
    show(answer, output)
    raise typer.Exit(int(answer.has_failed))
