"""The ConfigMap `promstage`: settings that change with no restart."""

from collections.abc import Callable
from typing import get_args

from loguru import logger

from kube.client import Client
from kube.resources import CONFIG_MAPS, Json, ObjectReference
from kube.watch import Watch
from monitoring.common.parse import unknown_field
from monitoring.common.problems import Invalid, quote
from monitoring.common.values import check_one_of, check_url
from promstage.operator.logs import LEVELS, configure_logs
from promstage.operator.settings import LogFormat, RunSettings
from status.reporter import Reporter

NAME = "promstage"
_SWITCH = {"on": "on", "true": "on", "off": "off", "false": "off"}


class LiveSettings:
    """An absent key takes the value of its flag. A key with a bad value keeps its previous one."""

    def __init__(self, client: Client, namespace: str, flags: RunSettings, reporter: Reporter) -> None:
        self.watch = Watch(client, CONFIG_MAPS, _keep, namespace=namespace, name=NAME, on_change=self._changed)
        self._namespace, self._reporter = namespace, reporter
        logs = {"logLevel": flags.log_level, "logFormat": flags.log_format}
        self._defaults = {**logs, "stageHistograms": "on", "tracingEndpoint": ""}
        self._values = dict(self._defaults)
        self._checks: dict[str, Callable[[str], str]] = {
            "logLevel": lambda value: check_one_of(value.lower(), LEVELS, ()),
            "logFormat": lambda value: check_one_of(value.lower(), get_args(LogFormat), ()),
            "stageHistograms": lambda value: _SWITCH[check_one_of(value.lower(), _SWITCH, ())],
            "tracingEndpoint": self._trace_to,
        }

    def _changed(self, old: Json | None, new: Json | None) -> None:
        before = dict(self._values)
        for key, value in (self._defaults | (new["data"] if new else {})).items():
            try:
                if key not in self._checks:
                    raise Invalid((), unknown_field(key, list(self._checks)))
                self._values[key] = self._checks[key](value.strip())
            except Invalid as invalid:
                kept = f"; it stays {quote(self._values[key])}" if key in self._values else ""
                self._refuse(key, f"data.{key}: {invalid}{kept}", new["uid"] if new else "")
        if self._values != before:
            configure_logs(self._values["logLevel"], self._values["logFormat"])
            self._reporter.metrics.set_stage_histograms(self._values["stageHistograms"] == "on")
            logger.info("changed {}", ", ".join(key for key in before if before[key] != self._values[key]))

    def _trace_to(self, endpoint: str) -> str:
        try:
            self._reporter.tracing.send_to(endpoint and check_url(endpoint, ()))
        except ImportError:
            raise Invalid((), "needs promstage installed with its `tracing` extra") from None
        return endpoint

    def _refuse(self, key: str, message: str, uid: str) -> None:
        logger.warning("ConfigMap {}/{}: {}", self._namespace, NAME, message)
        self._reporter.events.warning(
            ObjectReference(CONFIG_MAPS, self._namespace, NAME, uid), "InvalidSetting", message, key
        )


def _keep(config_map: Json) -> Json:
    return {"uid": config_map["metadata"]["uid"], "data": config_map.get("data", {})}
