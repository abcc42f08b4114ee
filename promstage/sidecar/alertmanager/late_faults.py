"""Finds the parts of a config that Alertmanager reads only when it sends a notification, and so loads unchecked."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import glob
from pathlib import Path

from promstage.sidecar.alertmanager.document import Document, Field
from promstage.sidecar.alertmanager.refusal import Refusal

_FILE_KEY = re.compile(r"(\w+_)?(ca|cert|key|password|secret|token|url|credentials|username|id)_file")
_MAPS_OF_ANY_KEYS = {"details", "labels", "match", "match_re", "headers", "custom_fields", "fields", "payload"}
_NEVER_A_TEMPLATE = re.compile(r"http_config|tls_config|sigv4|\w*(password|secret|token)")
_CALL = re.compile(r'\{\{-?\s*template\s+"([\w./-]+)"')
_DEFINITION = re.compile(r'\{\{-?\s*(?:define|block)\s+["`]([^"`]+)')
# Alertmanager's own templates are named like __subject and slack.default.title.
_BUILT_IN = re.compile(r"__.*|\w+\.default\..*")


def missing_file(document: Document, folder: Path) -> Refusal | None:
    for field in document.fields:
        names_a_file = field.text and _FILE_KEY.fullmatch(field.key) and _MAPS_OF_ANY_KEYS.isdisjoint(field.path)
        if names_a_file and not os.access(folder / field.text, os.R_OK):
            fix = "add its Secret to the chart's alertmanager.secrets, or correct the path"
            return Refusal.at(field, f"the pod has no such file; {fix}")
    return None


def inline_templates(document: Document) -> list[Field]:
    return [each for each in document.fields if "{{" in each.text and _is_templated(each)]


def undefined_template(document: Document, in_files: Iterable[str]) -> Refusal | None:
    inline = inline_templates(document)
    defined = {*in_files, *(name for each in inline for name in _DEFINITION.findall(each.text))}
    for field in inline:
        for name in _CALL.findall(field.text):
            if name not in defined and not _BUILT_IN.fullmatch(name):
                return Refusal.at(field, f'no file that `templates` lists defines the template "{name}"')
    return None


def _is_templated(field: Field) -> bool:
    section, *rest = field.path or [""]
    if section == "route":
        return "labels" in rest
    is_in_integration = section == "receivers" and len(rest) > 3
    return is_in_integration and not any(_NEVER_A_TEMPLATE.fullmatch(str(part)) for part in rest)


def names_in_files(document: Document, folder: Path) -> Iterator[str]:
    for pattern in (each.text for each in document.fields if each.text and each.path[:1] == ("templates",)):
        for path in map(Path, glob(str(folder / pattern), include_hidden=True)):  # noqa: PTH207
            yield from (path.name, *_DEFINITION.findall(path.read_text(errors="replace")))
