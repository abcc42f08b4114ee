"""Whether a change of a Service can change the jobs of a ServiceMonitor that selects it before and after."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import orjson

from monitoring.common.monitor import Monitor
from monitoring.common.regexes import matches
from monitoring.common.service import Service
from monitoring.common.values import NODE_NAME
from monitoring.kinds.coreos.placement import is_annotated, relabelings
from monitoring.node.meta_labels import META, discovered_name

_LABEL_PREFIXES = ("service_label", "endpoints_label", "endpointslice_label")
_LONGEST_REGEX = 256


def is_affected(monitor: Monitor, old: Service, new: Service) -> bool:
    """This runs before rendering, on a spec that may be invalid. In doubt, it is True."""
    if replace(old, labels=new.labels, annotations=new.annotations) != new or is_annotated(old) != is_annotated(new):
        return True
    labels, annotations = _changed(old.labels, new.labels), _changed(old.annotations, new.annotations)
    names = {*_meta_labels(_LABEL_PREFIXES, labels), *_meta_labels(("service_annotation",), annotations)}
    with suppress(Exception):
        spec = orjson.loads(monitor.spec)
        copied = [spec.get("jobLabel") or "", *(spec.get("targetLabels") or ())]
        if not labels.isdisjoint(map(discovered_name, copied)):
            return True
        return any(_reads(rule, names) for rule in relabelings(spec))
    return True


def _changed(old: Mapping[str, str], new: Mapping[str, str]) -> set[str]:
    return {discovered_name(key) for key, _ in old.items() ^ new.items()}


def _meta_labels(prefixes: tuple[str, ...], keys: set[str]) -> Iterator[str]:
    return (f"{META}{prefix}{form}_{key}" for prefix in prefixes for form in ("", "present") for key in keys)


def _reads(rule: Mapping[str, object], names: set[str]) -> bool:
    if str(rule.get("action")).lower() == "labelmap":
        regex = str(rule.get("regex") or "(.*)")
        may_be_costly = "{" in regex or "\\p" in regex.lower() or len(regex) > _LONGEST_REGEX
        return may_be_costly or NODE_NAME in regex or any(matches(regex, name) for name in names)
    sources = rule.get("sourceLabels") or []
    return not isinstance(sources, list) or not names.isdisjoint([*sources, rule.get("targetLabel")])
