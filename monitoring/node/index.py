"""The format of the job index.

A comment such as `#filters 0 2` before a job gives the positions, in its `relabel_configs`, of the keep and drop rules
that can be checked against a pod. A node needs that job only if one of its pods passes them all. The index repeats no
name or label, so it takes almost no room in the ConfigMap. A different format must use a different word.
"""

import re

from monitoring.node.meta_labels import NAMESPACE, POD

INDEX_COMMENT = "#filters"
ANNOTATION_PREFIX = "prometheus_io_"
"""The sidecar keeps only these annotations of a pod, since others can be large and can change often."""

CLIENT_ID_COMMENT = "#client-id-from-file"
"""Before a job, this says that its OAuth2 `client_id` names a file, whose content the sidecar puts there."""

HEADER_NAME, HEADER_VALUE = r"[-\w]{1,128}", r"\w[ -~]{0,8191}"
"""The entries of `proxy_connect_header` that the sidecar fills in. The OpenTelemetry Collector exits on some others."""

LONGEST_VALUE = 512
"""No listed rule compares with a longer text, so the sidecar need not keep the whole of a long annotation."""

_KNOWN_LABEL = re.compile(
    rf"{NAMESPACE}|{POD}(?:label(?:present)?_\w+|annotation(?:present)?_{ANNOTATION_PREFIX}\w+"
    r"|container_(?:name|port_name|port_number)|phase)",
    re.ASCII,
)
_TEXT = r"(?:[-\w;:/=,@ ]|\\[-./])*+"
_ALTERNATIVES = rf"{_TEXT}(?:\|{_TEXT})*+"
_LITERALS = re.compile(rf"({_ALTERNATIVES})|({_TEXT})\((?:\?:)?({_ALTERNATIVES})\)({_TEXT})", re.ASCII)


def starts_job(line: bytes) -> bool:
    return line.lstrip().startswith(b'- job_name: "')


def namespace_of_job(line: bytes) -> str:
    """The second part of the name on a job's first line. For a tenant's job, that is its monitor's namespace."""
    return line.partition(b"/")[2].partition(b"/")[0].decode()


def is_known_label(name: str) -> bool:
    """Whether the sidecar knows the values that service discovery gives this label."""
    return bool(_KNOWN_LABEL.fullmatch(name))


def literals(regex: str) -> list[str] | None:
    """Every text that the regex matches, or None unless it has the form `a|b` or `x(a|b)y`."""
    match = _LITERALS.fullmatch(regex)
    if not match or regex in ("", "null"):  # Prometheus does not read these two as written.
        return None
    plain, before, grouped, after = (part.replace("\\", "") for part in match.groups(""))
    if len(before + after) > LONGEST_VALUE:
        return None
    texts = [before + each + after for each in (plain or grouped).split("|")]
    return texts if max(map(len, texts)) <= LONGEST_VALUE else None
