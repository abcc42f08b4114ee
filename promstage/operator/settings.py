"""The flags of `promstage run`, apart from those that shape the config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

LogFormat = Literal["auto", "text", "json"]


class Address(NamedTuple):
    """With no host, every interface."""

    host: str | None
    port: int


@dataclass(frozen=True)
class RunSettings:
    kubeconfig: Path | None
    probe_address: Address | None
    metrics_address: Address | None
    requeue_delay: float
    max_requeue_delay: float
    leader_elect: bool
    lease_seconds: int
    annotate_collectors: bool
    collector_urls: tuple[str, ...]
    target_poll_seconds: float
    log_level: str
    log_format: str
