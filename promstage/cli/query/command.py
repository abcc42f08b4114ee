"""`promstage query`."""

import sys
from typing import Annotated

import typer

from promstage.cli.terminal import flags


def query(
    expression: Annotated[str, typer.Argument(metavar="EXPR", help="A PromQL expression.")],
    namespace: flags.OwnNamespace = None,
    all_namespaces: flags.AllNamespaces = False,
    length: Annotated[
        str | None, typer.Option("--range", "-r", metavar="DURATION", help="Plot this much time, such as 1h.")
    ] = None,
    step: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="The time between the points of a range. By default they fill the plot."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            "--time",
            metavar="TIME",
            help="The time to ask about, or the end of the range: a date, a Unix time, or 2h for two hours ago.",
        ),
    ] = None,
    output: flags.FormatFlag = "text",
    operator_namespace: flags.OperatorNamespace = None,
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """Run a PromQL query on the series of a namespace.

    It asks the built-in store, and prints a table, or a plot with --range. Exits 2 on an error.
    """
    from promstage.cli.installation.gateway import GatewayFlags, use_gateway
    from promstage.cli.query.question import Question
    from promstage.cli.terminal.errors import exit_on_error
    from promstage.cli.terminal.printing import show
    from status.wording import safe

    with exit_on_error():
        question = Question.of(expression, length, step, at)
    result = use_gateway(GatewayFlags(namespace, all_namespaces, operator_namespace, kubeconfig, context), question.ask)
    for warning in result.warnings:
        print(safe(f"warning: {warning}"), file=sys.stderr)
    show(result, output)
