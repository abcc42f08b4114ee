"""Scrape jobs for the Prometheus receiver.

The receiver writes its config out again with one YAML library, and reads that with another. Some strings do not
survive this however we quote them: they change, or the Collector exits.
"""

import re
from collections.abc import Iterator

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import mapping
from monitoring.credentials.references import MOUNT
from monitoring.node.meta_labels import PORT_NAME
from monitoring.outputs.formats.otel.fields import texts
from monitoring.outputs.formats.prometheus3 import LEGACY_NAMES, with_fallback_protocol

_DERIVED = ("job_name", "kubernetes_sd_configs", "relabel_configs")
_ESCAPE_OR_UNUSUAL = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|([^ -~])", re.DOTALL)


def config_head(indent: str) -> str:
    """Neither the receiver nor the allocator starts without a job, so there is always one that has no target."""
    # UTF-8 names are never allowed: a target's target_info could then set service.name, which becomes its job label.
    return f"{mapping({'global': LEGACY_NAMES}, indent)}{indent}scrape_configs:\n{indent}- job_name: idle\n"


def for_receiver(job: Json) -> Json:
    rules = {name: list(map(_with_printable_regex, job[name])) for name in job if name.endswith("relabel_configs")}
    return with_fallback_protocol(job | rules)


def job_texts(job: Json, at: Path) -> Iterator[tuple[Path, str]]:
    """Yield the user's strings in a job. The endpoint's fields come first, since derived settings may repeat them."""
    yield from texts({name: value for name, value in job.items() if name not in _DERIVED}, at)
    for rule in job.get("relabel_configs", ()):
        if "regex" in rule:
            yield (*at, "port") if rule.get("source_labels") == [PORT_NAME] else ("spec", "selector"), rule["regex"]
        yield from ((at, rule[name]) for name in ("separator", "target_label", "replacement") if name in rule)
    yield (*at, "port"), job["job_name"]


def check_loadable(text: str, at: Path) -> None:
    if not text.isprintable():
        raise Invalid(at, f"{quote(text)} has a character that the OpenTelemetry Collector cannot read; remove it")
    if text == "?" or text.startswith("? ") or (text == "<<" and at[-1:] == (text,)):
        raise Invalid(at, f"the OpenTelemetry Collector would read {quote(text)} as YAML syntax; choose another value")
    if "endpointParams" in at and text.startswith(f"{MOUNT}/"):  # The sidecar would wait for that file.
        raise Invalid(at, f"may not name a file in {MOUNT}; choose another value")


def _with_printable_regex(rule: Json) -> Json:
    """`rule` with escapes for the unprintable characters of its regex, such as the newline that YAML's | leaves."""
    if rule.get("regex", "").isprintable():
        return rule
    return {**rule, "regex": _ESCAPE_OR_UNUSUAL.sub(lambda m: f"\\x{{{ord(m[1]):x}}}" if m[1] else m[0], rule["regex"])}
