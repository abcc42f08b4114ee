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
        list[str] | None,
        typer.Argument(metavar="KIND/NAME", help="A monitor, a rule object, a pod, a workload or a node."),
    ] = None,
    namespace: Annotated[
        str | None, flags.namespace_flag("The namespace. The default is the context's, or `default` with -f.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--filename", "-f", help="Explain this file, folder, or - for standard input, with no cluster."),
    ] = None,
    rule: Annotated[str, typer.Option(help="Follow only the alert or recording rule of this name.")] = "",
    collector_url: flags.CollectorUrls = None,
    output: flags.FormatFlag = "text",
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """Tell why a monitor or a pod is not scraped, or why an alert does not fire.

    The operator's flags are read from the cluster unless given. With -f and no KIND/NAME, every monitor in the files
    must have a target. Exits 1 when a link is broken, and 2 on an error such as a missing object.
    """
    from promstage.cli.explain.explanation import Explanation
    from promstage.cli.explain.from_cluster import ClusterExplainer
    from promstage.cli.explain.from_files import explain_files
    from promstage.cli.installation.reader import Reader, read_cluster
    from promstage.cli.terminal.arguments import KindAndName, checked_namespace, read_kind_and_name, split_words
    from promstage.cli.terminal.errors import CommandError, exit_on_error
    from promstage.cli.terminal.printing import show

    async def in_cluster(reader: Reader) -> Explanation:
        place, given = checked_namespace(namespace or reader.client.namespace), flags.given_options(invocation, options)
        return await ClusterExplainer(reader, place, given, collector_url or [], rule).explain(subject)

    def check_rule_flag(subject: KindAndName | None) -> None:
        if rule and not (subject and subject.is_monitor):
            raise CommandError("--rule needs the rule's object; name it as KIND/NAME")

    with exit_on_error():
        if files:
            named, more_files = split_words(words or [])
            check_rule_flag(named)
            place = namespace and checked_namespace(namespace)
            answer = explain_files([*files, *more_files], named, place, options, rule)
        else:
            subject = read_kind_and_name(words or [])
            check_rule_flag(subject)
            answer = read_cluster(kubeconfig, context, in_cluster)
    for warning in answer.warnings:
        print(warning, file=sys.stderr)
    show(answer, output)
    raise typer.Exit(int(answer.has_failed))
