"""Keeps Thanos Rule's folder equal to the operator's outputs."""

import gzip
import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from monitoring.common.digest import hash_of_pages
from monitoring.common.text import inline
from monitoring.outputs.rules.evaluator_config import CONFIG_KEY, EvaluatorConfig
from monitoring.promql.syntax import SourceError
from promstage.sidecar.evaluator.rules import Rule, RuleFile, translated
from promstage.sidecar.log import log
from promstage.sidecar.unpack import GZIP_MAGIC
from promstage.sidecar.volume import View

OUTAGE_QUERY = "promstage_store_unreachable"
"""The sidecar answers this query itself, so its alert needs no store."""
HEARTBEAT = "promstage_evaluator_heartbeat"
"""Rule records this series from a query of the same name, which the sidecar answers too."""
_OWN_FILE = "promstage.yaml"


@dataclass(frozen=True)
class WrittenRules:
    """`files` are by name, and `rules` by id."""

    hash: str = ""
    config: EvaluatorConfig = field(default_factory=EvaluatorConfig)
    files: dict[str, RuleFile] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)


class RuleFolder:
    """`default_url` is the base of alerts' links when the OperatorConfig names none.

    `pod` is this pod's name if Rule keeps its results itself, and otherwise empty.
    """

    def __init__(self, path: Path, default_url: str, outage_alert_after: str, pod: str) -> None:
        self._pod = pod
        self.path, self._default_url, self._outage_alert_after = path, default_url, outage_alert_after
        self.written = WrittenRules()
        self.loaded: WrittenRules | None = None
        """What Thanos Rule runs, which is older than `written` until it has been reloaded."""
        self._by_digest: dict[bytes, RuleFile] = {}

    def rule(self, rule_id: str) -> Rule | None:
        return self.written.rules.get(rule_id) or (self.loaded.rules.get(rule_id) if self.loaded else None)

    def write(self, view: View) -> None:
        """Only the files that have changed are parsed and written."""
        config = self._config(view.folder / CONFIG_KEY)
        known = self._by_digest if config == self.written.config else {}
        digests, files, by_digest = [], {}, {}
        self.path.mkdir(parents=True, exist_ok=True)
        for name in sorted(path.name for path in view.folder.glob("*.yaml") if _is_rule_file(path.name)):
            stored = (view.folder / name).read_bytes()
            text = gzip.decompress(stored) if stored.startswith(GZIP_MAGIC) else stored
            digest = hashlib.sha256(text).digest()
            digests.append(digest)
            try:
                if text:
                    files[name] = by_digest[digest] = known.get(digest) or translated(text, config)
            except SourceError:  # The operator checks templates, but its limits may have been different.
                log("warning", "left out a rule file, as one of its templates could run without end", file=name)
        for name, file in files.items():
            if file is not self.written.files.get(name):
                self._replace(name, file.text)
        for path in self.path.glob("*.yaml"):
            if path.name not in files and path.name != _OWN_FILE:
                path.unlink()
        self._replace(_OWN_FILE, self._own_rules())
        rules = {rule.id: rule for file in files.values() for rule in file.rules.values()}
        self.written, self._by_digest = WrittenRules(hash_of_pages(digests), config, files, rules), by_digest

    def _config(self, path: Path) -> EvaluatorConfig:
        config = EvaluatorConfig.model_validate_json(path.read_bytes() if path.exists() else b"{}")
        return config.model_copy(update={"generator_url": config.generator_url or self._default_url})

    def _own_rules(self) -> bytes:
        alert = {
            "alert": "PromstageStoreUnreachable",
            "expr": OUTAGE_QUERY,
            "for": self._outage_alert_after,
            "labels": {"severity": "critical"},
            "annotations": {"summary": "The store does not answer, so no rule is evaluated. Run promstage status."},
        }
        heartbeat = [{"record": HEARTBEAT, "expr": HEARTBEAT, "labels": {"pod": self._pod}}] if self._pod else []
        group = {"name": "own", "interval": "2s", "query_offset": "0s", "rules": [*heartbeat, alert]}
        return inline({"groups": [group]}).encode()

    def _replace(self, name: str, content: bytes) -> None:
        temporary = self.path / ".written.tmp"
        temporary.write_bytes(content)
        temporary.replace(self.path / name)


def _is_rule_file(name: str) -> bool:
    """The same volume has the evaluator's config and its secrets, whose names may end in .yaml too."""
    return name != CONFIG_KEY and not name.startswith(("secret_", "configmap_"))
