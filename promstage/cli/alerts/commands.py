"""`promstage alerts` and `promstage silence`."""

from typing import Annotated

import typer

from promstage.cli.terminal import flags

_MATCHERS = "An alert's name, or a label as NAME=VALUE, NAME!=VALUE, NAME=~REGEX or NAME!~REGEX. All must match."

silence = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Add, list or end the silences of a namespace.")


def alerts(
    words: Annotated[list[str] | None, typer.Argument(metavar="[MATCHER]...", help=_MATCHERS)] = None,
    namespace: flags.OwnNamespace = None,
    all_namespaces: flags.AllNamespaces = False,
    output: flags.FormatFlag = "text",
    operator_namespace: flags.OperatorNamespace = None,
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """List the alerts of a namespace.

    An alert is firing, pending, silenced, inhibited by another alert, or muted by a route's times. Exits 2 on an error.
    """
    from promstage.cli.alerts.listing import read_alerts
    from promstage.cli.alerts.matchers import read_matchers
    from promstage.cli.installation.gateway import GatewayFlags, use_gateway
    from promstage.cli.terminal.printing import show

    place = GatewayFlags(namespace, all_namespaces, operator_namespace, kubeconfig, context)
    show(use_gateway(place, lambda gateway: read_alerts(gateway, read_matchers(words or []))), output)


@silence.command("add")
def add(
    words: Annotated[list[str], typer.Argument(metavar="MATCHER...", help=_MATCHERS)],
    duration: Annotated[str, typer.Option("--for", metavar="DURATION", help="How long the silence lasts.")] = "1h",
    comment: Annotated[str, typer.Option("--comment", "-c", help="Why the alerts are silenced.")] = "",
    namespace: flags.OwnNamespace = None,
    all_namespaces: flags.AllNamespaces = False,
    output: flags.FormatFlag = "text",
    operator_namespace: flags.OperatorNamespace = None,
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """Stop the notifications of the alerts that match, for some time.

    The silence applies to its own namespace alone, unless it is made with -A.
    """
    from promstage.cli.alerts.silences import add_silence
    from promstage.cli.installation.gateway import GatewayFlags, use_gateway
    from promstage.cli.terminal.printing import show

    place = GatewayFlags(namespace, all_namespaces, operator_namespace, kubeconfig, context)
    show(use_gateway(place, lambda gateway: add_silence(gateway, words, duration, comment)), output)


@silence.command("list")
def list_(
    with_expired: Annotated[bool, typer.Option("--expired", help="Also list the silences that have ended.")] = False,
    namespace: flags.OwnNamespace = None,
    all_namespaces: flags.AllNamespaces = False,
    output: flags.FormatFlag = "text",
    operator_namespace: flags.OperatorNamespace = None,
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """List the silences of a namespace."""
    from promstage.cli.alerts.silences import read_silences
    from promstage.cli.installation.gateway import GatewayFlags, use_gateway
    from promstage.cli.terminal.printing import show

    place = GatewayFlags(namespace, all_namespaces, operator_namespace, kubeconfig, context)
    show(use_gateway(place, lambda gateway: read_silences(gateway, with_expired)), output)


@silence.command("end")
def end(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="A silence's id, as `silence list` shows it.")],
    namespace: flags.OwnNamespace = None,
    all_namespaces: flags.AllNamespaces = False,
    output: flags.FormatFlag = "text",
    operator_namespace: flags.OperatorNamespace = None,
    kubeconfig: flags.Kubeconfig = None,
    context: flags.KubeContext = None,
) -> None:
    """End silences now. Exits 2 if one could not be ended, after trying the others."""
    from promstage.cli.alerts.silences import end_silences
    from promstage.cli.installation.gateway import GatewayFlags, use_gateway
    from promstage.cli.terminal.errors import CommandError, exit_on_error
    from promstage.cli.terminal.printing import show

    place = GatewayFlags(namespace, all_namespaces, operator_namespace, kubeconfig, context)
    ended = use_gateway(place, lambda gateway: end_silences(gateway, ids))
    if ended.ids:
        show(ended, output)
    with exit_on_error():
        if ended.failures:
            raise CommandError(*ended.failures)
