"""`promstage top`."""

from typing import Annotated

import typer

from monitoring.settings.options import Options
from promstage.cli.terminal import flags


@flags.with_options
def top(
    options: Options,
    invocation: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KIND/NAME]", help="A monitor, or `kubelet`. Shows its costliest metrics and labels."),
    ] = None,
    namespace: Annotated[
        str | None,
        flags.namespace_flag("Count only this namespace. With KIND/NAME, the default is the context's namespace."),
    ] = None,
    all_namespaces: Annotated[
        bool, typer.Option("--all-namespaces", "-A", help="Count every namespace, as it does without -n.")
    ] = False,
    rows: Annotated[int, typer.Option(min=1, help="The number of rows in each table. JSON output has all rows.")] = 15,
    pages_per_job: Annotated[
        int, typer.Option(min=1, help="The number of a job's targets to read in each namespace.")
    ] = 3,
    collector_url: flags.CollectorUrls = None,
    output: flags.FormatFlag = "text",
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """Show series and samples per second, by namespace and by monitor, and each tenant's use of its budget.

    It asks the collectors if they answer queries. Otherwise it reads some targets' pages through the API server, with
    your own permissions, and asks the built-in store about the pages that it cannot read. Exits 2 on an error.
    """
    from promstage.cli.installation.reader import Reader, read_cluster
    from promstage.cli.terminal.arguments import checked_namespace, read_kind_and_name
    from promstage.cli.terminal.errors import CommandError, exit_on_error
    from promstage.cli.terminal.printing import show
    from promstage.cli.top.from_cluster import TopRequest, read_ranking

    with exit_on_error():
        subject = read_kind_and_name(words) if words and words != ["kubelet"] else None
        if subject and not subject.is_monitor:
            raise CommandError(f"top takes a monitor, not a {subject.kind}; promstage explain names a pod's monitors")
        place = checked_namespace(namespace) if namespace and not all_namespaces else ""

    async def rank(reader: Reader) -> None:
        monitor = subject.key(place or reader.client.namespace) if subject else "".join(words or [])
        given = flags.given_options(invocation, options)
        request = TopRequest(place, monitor, given, collector_url or [], pages_per_job, rows)
        show(await read_ranking(reader, request), output)

    read_cluster(kubeconfig, context, rank)
