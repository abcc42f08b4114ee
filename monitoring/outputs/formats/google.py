"""Google's fork of Prometheus, which exports to Cloud Monitoring and reads the monitors' Secrets itself."""

from collections.abc import Sequence
from typing import ClassVar

from monitoring.common.models import Json
from monitoring.common.problems import Problem
from monitoring.common.text import inline, non_empty
from monitoring.credentials.references import SecretRef, SecretUse
from monitoring.outputs.formats.base import CollectorFormat, ConfigTemplate, GlobalSettings
from monitoring.outputs.formats.prometheus import prometheus_template, remote_write, utf8_warnings
from monitoring.settings.filters import filter_warnings
from monitoring.settings.models import OperatorConfig


class Google(CollectorFormat):
    required_labels: ClassVar[tuple[str, ...]] = ("project_id", "cluster")
    copies_secrets = has_sidecar = may_be_spread = reports_loaded = False

    def own_secrets(self, config: OperatorConfig) -> list[SecretUse]:
        at, key = ("collection", "credentials"), config.collection.credentials
        return [SecretUse(SecretRef(self.options.public_namespace, key.name, key.key).checked(at), at)] if key else []

    def secret_field(self, name: str, ref: SecretRef) -> Json:
        """The collector reads Secrets itself, but not ConfigMaps."""
        return {f"{name}_ref": str(ref)} if ref.kind == "Secret" else super().secret_field(name, ref)

    def secrets_text(self, refs: Sequence[SecretRef]) -> str:
        configs = {
            str(ref): {"namespace": ref.namespace, "name": ref.name, "key": ref.key}
            for ref in refs
            if ref.kind == "Secret"
        }
        entries = "".join(f"- {inline({'name': name, 'config': config})}\n" for name, config in configs.items())
        return entries and f"kubernetes_secrets:\n{entries}"

    def templates(self, settings: GlobalSettings) -> list[ConfigTemplate]:
        collection = settings.config.collection
        export = non_empty(
            compression=collection.compression,
            credentials=next((use.ref.file for use in self.own_secrets(settings.config)), None),
            match=collection.filter.match_one_of,
        )
        if collection.filter.enable_match_one_of is not None:
            export["enable_match"] = collection.filter.enable_match_one_of
        return [
            prometheus_template(
                {"external_labels": settings.external_labels},
                remote_write(settings),
                f"google_cloud:\n  export: {inline(export)}\n",
                "".join(map(self.job_text, settings.jobs)),
            )
        ]

    def warnings(self, settings: GlobalSettings) -> list[Problem]:
        return filter_warnings(settings.config.collection.filter) + utf8_warnings(settings)
