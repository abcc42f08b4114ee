"""`promstage status`."""

from typing import Annotated

import typer

from monitoring.settings.options import Options
from promstage.cli.terminal.flags import FormatFlag, Kubeconfig, KubeContext, OperatorNamespace, flag, namespace_flag


def status(
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Print the status again whenever it changes.")] = False,
    output: FormatFlag = "text",
    namespace: Annotated[str | None, namespace_flag("List the rejected objects of this namespace only.")] = None,
    operator_namespace: OperatorNamespace = None,
    public_namespace: Annotated[str | None, flag("public_namespace", "The namespace of the OperatorConfig.")] = None,
    kubeconfig: Kubeconfig = None,
    context: KubeContext = None,
) -> None:
    """Show the stages, the outputs, the components, the exports and the rejected objects.

    Exits 1 unless an operator runs, the conditions Ready and Healthy are True, and no other is False. Exits 2 when
    nothing can be read.
    """
    from monitoring.common.text import non_empty
    from promstage.cli.installation.installation import find_options
    from promstage.cli.installation.reader import Reader, read_cluster
    from promstage.cli.status.from_cluster import read_overview
    from promstage.cli.status.watch import print_changes
    from promstage.cli.terminal.printing import show

    async def report(reader: Reader) -> int:
        flags = non_empty(operator_namespace=operator_namespace, public_namespace=public_namespace)
        options = Options(**await find_options(reader, flags))
        if watch:
            await print_changes(lambda: read_overview(reader.quiet(), options, namespace), output)
        overview = await read_overview(reader, options, namespace)
        show(overview, output)
        return 0 if overview.ready and overview.healthy and not overview.failing else 1

    raise typer.Exit(read_cluster(kubeconfig, context, report))
