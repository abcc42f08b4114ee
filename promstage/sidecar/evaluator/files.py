"""Keeps Thanos Rule's folder equal to the operator's outputs."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from monitoring.common.digest import hash_of_pages
from monitoring.common.gzipped import unpacked
from monitoring.common.monitor import namespace_of
from monitoring.common.parts import COPIED_KEY_PREFIXES
from monitoring.common.shards import ONLY_SHARD, Shard, shard_of
from monitoring.common.text import inline
from monitoring.outputs.rules.documents import files_in, key_of_file
from monitoring.outputs.rules.evaluator_config import CONFIG_KEY, EvaluatorConfig
from monitoring.promql.syntax import SourceError
from promstage.sidecar.evaluator.rules import Rule, RuleFile, metrics_named_in, metrics_written_by, translated
from promstage.sidecar.files import replace_bytes
from promstage.sidecar.log import log
from promstage.sidecar.parts import Spread
from promstage.sidecar.volume import View

OUTAGE_QUERY = "promstage_store_unreachable"
"""The sidecar answers this query itself, so its alert needs no store."""
HEARTBEAT = "promstage_evaluator_heartbeat"
"""Rule records this series from a query of the same name, which the sidecar answers too."""
_OWN_FILE = "promstage.yaml"


@dataclass(frozen=True)
class WrittenRules:
    """`files` are by name, and `rules` by id. `recorded_elsewhere` has the other shards that record each metric."""

    hash: str = ""
    config: EvaluatorConfig = field(default_factory=EvaluatorConfig)
    files: dict[str, RuleFile] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    recorded_elsewhere: dict[str, set[int]] = field(default_factory=dict)

    def shards_read_by(self, expr: str) -> set[int]:
        names = metrics_named_in(expr) if self.recorded_elsewhere else ()
        return {shard for name in names for shard in self.recorded_elsewhere.get(name, ())}


class RuleFolder:
    """`default_url` is the base of alerts' links when the OperatorConfig names none.

    `pod` is this pod's name if Rule keeps its results itself, and otherwise empty.
    """

    def __init__(
        self, path: Path, default_url: str, outage_alert_after: str, pod: str, shard: Shard = ONLY_SHARD
    ) -> None:
        self._pod, self._shard = pod, shard
        self.path, self._default_url, self._outage_alert_after = path, default_url, outage_alert_after
        self.written = WrittenRules()
        self.loaded: WrittenRules | None = None
        """What Thanos Rule runs, which is older than `written` until it has been reloaded."""
        self._by_digest: dict[bytes, RuleFile] = {}

    def rule(self, rule_id: str) -> Rule | None:
        return self.written.rules.get(rule_id) or (self.loaded.rules.get(rule_id) if self.loaded else None)

    def write(self, view: View, spread: Spread | None) -> None:
        """Only the files that have changed are parsed and written."""
        config = self._config(view.folder / CONFIG_KEY)
        texts = files_in(spread.content.texts) if spread else _texts(view)
        known = self._by_digest if config == self.written.config else {}
        digests, files, by_digest, recorded = [], {}, {}, defaultdict[str, set[int]](set)
        self.path.mkdir(parents=True, exist_ok=True)
        for name, text in sorted(texts.items()):
            digests.append(digest := hashlib.sha256(text).digest())
            if (shard := shard_of(namespace_of(key_of_file(text)), self._shard.total)) != self._shard.number:
                for metric in metrics_written_by(text):
                    recorded[metric].add(shard)
            elif text and (file := known.get(digest) or _translated(name, text, config)):
                files[name] = by_digest[digest] = file
        self._write_files(files)
        rules = {rule.id: rule for file in files.values() for rule in file.rules.values()}
        config_hash = spread.version.hash if spread else hash_of_pages(digests)
        self.written, self._by_digest = WrittenRules(config_hash, config, files, rules, dict(recorded)), by_digest

    def _write_files(self, files: dict[str, RuleFile]) -> None:
        for name, file in files.items():
            if file is not self.written.files.get(name):
                replace_bytes(self.path / name, file.text)
        for path in self.path.glob("*.yaml"):
            if path.name not in files and path.name != _OWN_FILE:
                path.unlink()
        replace_bytes(self.path / _OWN_FILE, self._own_rules())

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


def _texts(view: View) -> dict[str, bytes]:
    return {path.name: unpacked(path.read_bytes()) for path in view.folder.glob("*.yaml") if _is_rule_file(path.name)}


def _translated(name: str, text: bytes, config: EvaluatorConfig) -> RuleFile | None:
    try:
        return translated(text, config)
    except SourceError:  # The operator checks templates, but its limits may have been different.
        log("warning", "left out a rule file, as one of its templates could run without end", file=name)
        return None


def _is_rule_file(name: str) -> bool:
    """The same volume has the evaluator's config and its secrets, whose names may end in .yaml too."""
    return name != CONFIG_KEY and not name.startswith(COPIED_KEY_PREFIXES)
