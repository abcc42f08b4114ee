"""`promstage run`."""

import gc
import re
from typing import Annotated, Any

import typer

from monitoring.common.durations import milliseconds
from monitoring.common.problems import Invalid
from monitoring.settings.options import Options
from promstage.cli.terminal.flags import CollectorUrls, Kubeconfig, flag, with_options
from promstage.operator.settings import Address, LogFormat, RunSettings


def _seconds(text: str) -> float:
    """Read a duration, or a number of seconds with or without an `s`."""
    try:
        seconds = milliseconds(text) / 1000 if re.search("[mhdwy]", text) else float(text.removesuffix("s"))
    except (Invalid, ValueError):
        seconds = 0
    if not 0 < seconds <= 86400:
        raise typer.BadParameter(f"{text!r} is not a duration above zero and up to a day, such as 500ms, 0.5s or 1m")
    return seconds


def _address(name: str, text: str) -> Address | None:
    if text in ("0", ""):
        return None
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise typer.BadParameter(f"{text!r} is not [HOST]:PORT, or 0 for none", param_hint=name)
    return Address(host.strip("[]") or None, int(port))


def _verbosity(text: str) -> int:
    return int(str(text).removeprefix("="))  # Go programs take -v=1.


def _duration(name: str, help: str) -> Any:
    return flag(name, help, parser=_seconds, metavar="DURATION")


Ignored = Annotated[str, typer.Option(hidden=True)]


@with_options
def run(
    options: Options,
    kubeconfig: Kubeconfig = None,
    probe_addr: Annotated[str, flag("probe_addr", "The address for /healthz and /readyz; 0 turns it off.")] = ":18081",
    metrics_addr: Annotated[str, flag("metrics_addr", "The address for /metrics; 0 turns it off.")] = ":18080",
    requeue_delay: Annotated[
        Any, _duration("requeue_delay", "The wait after a failure. It doubles with each further failure.")
    ] = "0.5s",
    max_requeue_delay: Annotated[Any, _duration("max_requeue_delay", "The longest wait after a failure.")] = "60s",
    leader_elect: Annotated[bool, flag("leader_elect", "Write only while holding the Lease named promstage.")] = True,
    lease_duration: Annotated[Any, _duration("lease_duration", "How long the Lease lasts if not renewed.")] = "15s",
    annotate_collectors: Annotated[
        bool, flag("annotate_collectors", "Annotate the collector pods, so that a change reaches them at once.")
    ] = True,
    collector_url: CollectorUrls = None,
    target_poll_interval: Annotated[Any, _duration("target_poll_interval", "The wait between target polls.")] = "10s",
    verbosity: Annotated[
        int, flag("v", "The log level: 1 logs each stage.", "-v", "--v", parser=_verbosity, metavar="LEVEL")
    ] = 0,
    log_format: Annotated[
        LogFormat, flag("log_format", "The log format. auto means text on a terminal, and JSON otherwise.")
    ] = "auto",
    webhook_addr: Ignored = "",
    cert_dir: Ignored = "",
    tls_cert_base64: Ignored = "",
    tls_key_base64: Ignored = "",
    ca_cert_base64: Ignored = "",
    cleanup_unless_annotation_key: Ignored = "",
) -> None:
    """Run the operator, in a pod or from a kubeconfig.

    Each flag is also an environment variable: --project-id is PROMSTAGE_PROJECT_ID. The webhook and certificate
    flags of Google's operator are accepted and ignored.
    """
    gc.disable()  # Collecting garbage only slows the imports. The operator turns it on again.
    from promstage.operator.main import operate

    settings = RunSettings(
        kubeconfig=kubeconfig,
        probe_address=_address("--probe-addr", probe_addr),
        metrics_address=_address("--metrics-addr", metrics_addr),
        requeue_delay=requeue_delay,
        max_requeue_delay=max_requeue_delay,
        leader_elect=leader_elect,
        lease_seconds=max(1, round(lease_duration)),
        annotate_collectors=annotate_collectors,
        collector_urls=tuple(collector_url or ()),
        target_poll_seconds=target_poll_interval,
        log_level="debug" if verbosity > 0 else "info",
        log_format=log_format,
    )
    raise typer.Exit(operate(options, settings))
