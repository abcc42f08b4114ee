"""The flags that several commands share. `--help` imports this module, so it imports little."""

import inspect
import re
from collections.abc import Callable
from dataclasses import asdict, fields
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from monitoring.settings.options import CollectorName, Options


def flag(name: str, help: str, *declarations: str, **more: Any) -> Any:
    """A flag that is also the environment variable PROMSTAGE_NAME."""
    return typer.Option(*declarations, envvar=f"PROMSTAGE_{name.upper()}", help=help, show_envvar=False, **more)


Kubeconfig = Annotated[
    Path | None,
    flag("kubeconfig", "A kubeconfig file. By default $KUBECONFIG, ~/.kube/config, or the pod's service account."),
]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FormatFlag = Annotated[Format, typer.Option("--output", "-o", help="Print the answer as text or as JSON.")]
KubeContext = Annotated[str | None, flag("context", "The context of the kubeconfig to use.", "--context")]


def namespace_flag(help: str) -> Any:
    return flag("namespace", help, "--namespace", "-n")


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

_LIMIT = {"min": 1}
_OPTIONS: dict[str, tuple[type, str, dict[str, Any]]] = {
    "collector": (CollectorName, "The collector that the config is for.", {}),
    "prometheus_version": (int, "The major version of stock Prometheus.", {"min": 2, "max": 3}),
    "project_id": (str, "The project_id label. Google's collector needs it.", {}),
    "location": (str, "The location label.", {}),
    "cluster": (str, "The cluster label. Set it here or in collection.externalLabels.", {}),
    "operator_namespace": (str, "The namespace of the collectors and their config.", {}),
    "public_namespace": (str, "The namespace of the OperatorConfig.", {}),
    "max_monitor_bytes": (int, "Largest size in bytes of one monitor's spec, and of its rendered config.", _LIMIT),
    "max_namespace_jobs": (int, "Largest number of jobs in one namespace.", _LIMIT),
    "max_namespace_rules": (int, "Largest number of recording and alerting rules in one namespace.", _LIMIT),
    "max_namespace_secrets": (int, "Largest number of Secrets that one namespace's monitors may name.", _LIMIT),
    "max_namespace_regex_cost": (int, "Largest number of RE2 instructions in one namespace's regexes.", _LIMIT),
    "max_regex_cost": (int, "Largest number of RE2 instructions in the regexes of all monitors.", _LIMIT),
    "max_config_bytes": (int, "Largest size in bytes of the uncompressed config.", _LIMIT),
}


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives `command` a flag for each field of `Options`, and passes them to it as `options`."""

    @wraps(command)
    def wrapper(**given: Any) -> None:
        options = {name: given.pop(name) for name in _OPTIONS}
        command(options=Options(**{**options, "collector": str(options["collector"])}), **given)

    own = [each for name, each in inspect.signature(command).parameters.items() if name != "options"]
    shared = [_parameter(field.name, field.default) for field in fields(Options)]
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*shared, *own)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _parameter(name: str, default: object) -> inspect.Parameter:
    kind, help, more = _OPTIONS[name]
    annotation = Annotated[kind, flag(name, help, **more)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def given_options(invocation: typer.Context, options: Options) -> dict[str, Any]:
    """The options that the user set. The others are read from the cluster."""
    sources = {name: invocation.get_parameter_source(name) for name in asdict(options)}
    return {name: getattr(options, name) for name, source in sources.items() if source and source.name != "DEFAULT"}
