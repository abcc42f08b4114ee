"""The flags that several commands share. `--help` imports this module, so it imports little."""

import inspect
import re
from collections.abc import Callable
from dataclasses import Field, asdict, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from monitoring.settings.options import CollectorName, Options


def flag(name: str, help: str, *declarations: str, **more: Any) -> Any:
    return typer.Option(*declarations, envvar=f"PROMSTAGE_{name.upper()}", help=help, show_envvar=False, **more)


Kubeconfig = Annotated[
    Path | None,
    flag("kubeconfig", "A kubeconfig file. By default $KUBECONFIG, ~/.kube/config, or the pod's service account."),
]
FormatFlag = Annotated[
    Literal["text", "json"], typer.Option("--output", "-o", help="Print the answer as text or as JSON.")
]
KubeContext = Annotated[str | None, flag("context", "The context of the kubeconfig to use.", "--context")]


def namespace_flag(help: str) -> Any:
    return flag("namespace", help, "--namespace", "-n")


OwnNamespace = Annotated[str | None, namespace_flag("The namespace. The default is the context's.")]
AllNamespaces = Annotated[
    bool, typer.Option("--all-namespaces", "-A", help="Use the whole cluster, which needs an administrator's rights.")
]
OperatorNamespace = Annotated[str | None, flag("operator_namespace", "The namespace of the operator.")]


def _collector_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^@?#\s]+", text):
        raise typer.BadParameter("give a URL such as http://localhost:9090, with no password and no query")
    return text


CollectorUrls = Annotated[
    list[str] | None,
    flag(
        "collector_url",
        "The URL of a collector outside any DaemonSet. May be repeated.",
        parser=_collector_url,
        metavar="URL",
    ),
]


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives `command` a flag for each field of `Options`, and passes them to it as `options`."""

    @wraps(command)
    def wrapper(**given: Any) -> None:
        options = {name: given.pop(name) for name in asdict(Options())}
        command(options=Options(**{**options, "collector": str(options["collector"])}), **given)

    own = [each for name, each in inspect.signature(command).parameters.items() if name != "options"]
    shared = map(_parameter, fields(Options))
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*shared, *own)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _parameter(field: Field[Any]) -> inspect.Parameter:
    kind = CollectorName if field.name == "collector" else field.type
    annotation = Annotated[kind, flag(field.name, **field.metadata)]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation)


def given_options(invocation: typer.Context, options: Options) -> dict[str, Any]:
    """The options that the user set. The others are read from the cluster."""
    sources = {name: invocation.get_parameter_source(name) for name in asdict(options)}
    return {name: getattr(options, name) for name, source in sources.items() if source and source.name != "DEFAULT"}
