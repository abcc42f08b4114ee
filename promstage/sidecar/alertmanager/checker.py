"""Judges a config with the pod's second Alertmanager, which gets no alerts and only reloads.

That one has the image, the features and the mounts of the first, so it refuses exactly what the first would.
"""

import re
from contextlib import suppress
from pathlib import Path

import yaml

from monitoring.outputs.alertmanager.keys import DISCARD_ALL
from promstage.sidecar.alertmanager.api import AlertmanagerApi, UnreachableError
from promstage.sidecar.alertmanager.document import Document
from promstage.sidecar.alertmanager.files import Config
from promstage.sidecar.alertmanager.late_faults import (
    inline_templates,
    missing_file,
    names_in_files,
    undefined_template,
)
from promstage.sidecar.alertmanager.locate import locate
from promstage.sidecar.alertmanager.refusal import Refusal, redacted
from promstage.sidecar.log import log

CRASH = Refusal("Alertmanager crashes when it reads this config; look for an empty item in a list")
_TEMPLATE_ERROR = re.compile(r"failed to parse templates: template: ([-.\w]+):(\d+): (.*)", re.DOTALL)
_YAML_ERROR = re.compile(r"yaml: (?:unmarshal errors:\s+)?line (\d+): (.*?)(?:\n  line \d+: .*)?", re.DOTALL)


class Checker:
    """Its methods raise `UnreachableError` while that Alertmanager is down."""

    def __init__(self, api: AlertmanagerApi, folder: Path) -> None:
        self._api, self._folder = api, folder

    def loads(self, config: Config) -> bool:
        return self._reload(config) == ""

    def refusal(self, config: Config) -> Refusal | None:
        """This also refuses a config that loads, but with which a notification must fail."""
        error = self._reload(config)
        if error is None:
            return CRASH
        try:
            document = Document(config.text)
            return self._explained(error, config, document) if error else self._late_fault(config, document)
        except (ValueError, RecursionError, yaml.YAMLError) as failure:
            # A config must not end the sidecar, so Alertmanager's own verdict then stands.
            log("warning", f"cannot examine the config further: {type(failure).__name__}")
            return Refusal("Alertmanager refuses it; the log of the container checker says why") if error else None

    def parts_refusal(self, merged: Config, alone: bytes, *, locates: bool) -> Refusal | None:
        """Judges the parts of some objects. `alone` is a config of just those, so that no other fault counts."""
        error = self._reload(merged)
        if error is None:
            return CRASH
        if error:
            document = Document(merged.text, is_valid=True)
            return self._explained(error, merged, document) if locates else Refusal(redacted(error, document))
        if b"{{" not in alone:
            return None
        parts = Document(alone, is_valid=True)
        if refusal := self._broken_inline_template(parts):
            return refusal
        try:
            merged.write(self._folder)
            return undefined_template(parts, names_in_files(Document(merged.text, is_valid=True), self._folder))
        finally:
            self.reset()

    def reset(self) -> None:
        """Leaves a config with which the container can start."""
        Config().write(self._folder)

    def _reload(self, config: Config) -> str | None:
        """Alertmanager's error, which is empty for a config that loads. None when the config ends the process."""
        self._api.get("/-/healthy")
        try:
            config.write(self._folder)
            return self._api.reload()
        except UnreachableError:
            return None
        finally:
            self.reset()

    def _explained(self, error: str, config: Config, document: Document) -> Refusal:
        if match := _TEMPLATE_ERROR.fullmatch(error):
            return Refusal(redacted(match[3], document), int(match[2]), file=match[1])
        if match := _YAML_ERROR.fullmatch(error):
            # For a syntax error, Go's parser often names the line before the fault.
            line = document.syntax_error_line or int(match[1])
            field = document.field_at(line)
            return Refusal(redacted(match[2], document), line, field.name if field else "")
        with suppress(UnreachableError):
            if field := locate(config.text, error, lambda text: self._reload(Config(text, config.files)) or ""):
                return Refusal.at(field, redacted(error, document))
        return Refusal(redacted(error, document), document.syntax_error_line)

    def _late_fault(self, config: Config, document: Document) -> Refusal | None:
        if refusal := self._broken_inline_template(document):
            return refusal
        try:
            config.write(self._folder)
            return missing_file(document, self._folder) or undefined_template(
                document, names_in_files(document, self._folder)
            )
        finally:
            self.reset()

    def _broken_inline_template(self, document: Document) -> Refusal | None:
        """Alertmanager parses files of templates when it loads, so each inline template is given to it as a file."""
        fields = {f"{index}.tmpl": each for index, each in enumerate(inline_templates(document))}
        files = {name: each.text.encode(errors="replace") for name, each in fields.items()}
        error = self._reload(Config(DISCARD_ALL + b"templates: ['*.tmpl']\n", files))
        if error is None:
            return CRASH
        if not (match := _TEMPLATE_ERROR.fullmatch(error)):
            return None
        field, cause = fields[match[1]], re.sub(r" started at \S+", "", match[3])
        is_block = getattr(field.node, "style", "") == "|"
        line = field.line + min(int(match[2]), len(field.text.splitlines())) if is_block else field.line
        return Refusal(f"this template cannot be parsed: {redacted(cause, document)}", line, field.name)
