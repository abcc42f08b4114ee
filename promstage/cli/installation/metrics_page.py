"""Reads a target's metrics page through the API server's proxy, with the caller's own rights."""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from prometheus_client.parser import text_string_to_metric_families

from kube.errors import ApiError
from kube.resources import NODES, PODS
from monitoring.node.meta_labels import Labels
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.installation.reader import Reader

MAX_PAGE_BYTES = 64 * 2**20
_TEXT_FORMAT = "text/plain;version=0.0.4"
_CREDENTIALS = ("authorization", "basic_auth", "oauth2")


class UnreadablePage(Exception):
    """`status` is the HTTP status of the reply, 413 for a page that is too large to read, or 0."""

    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.status = status


@dataclass(frozen=True)
class MetricsPage:
    """`scraped` counts its samples. `series` has the labels of those that the job's metric rules keep."""

    scraped: int
    series: list[Labels]


async def fetch_page(reader: Reader, job: ScrapeJob, target: Target, limit: int = MAX_PAGE_BYTES) -> bytes:
    try:
        return await reader.client.read("GET", _proxy_path(target), accept=_TEXT_FORMAT, limit=limit)
    except ApiError as error:
        raise _unreadable(error, job, target) from None


async def read_page(reader: Reader, job: ScrapeJob, target: Target) -> MetricsPage:
    samples = samples_of(await fetch_page(reader, job, target))
    kept = (job.stored_labels(target, sample) for sample in samples)
    return MetricsPage(len(samples), [labels for labels in kept if labels])


def has_credentials(job: ScrapeJob) -> bool:
    return any(name in job.fields for name in _CREDENTIALS) or "cert_file" in job.fields.get("tls_config", {})


def _proxy_path(target: Target) -> str:
    url, candidate = urlsplit(target.url), target.candidate
    # A tenant wrote the path. With a dot segment, it would reach other parts of the API with the caller's rights.
    if {".", ".."} & set(unquote(url.path).split("/")):
        raise UnreadablePage("its path has a . or .. segment")
    request = f"{url.path}?{url.query}" if url.query else url.path
    if candidate.role == "node":
        return NODES.path("", candidate.name, "proxy") + request
    scheme = "https:" if url.scheme == "https" else ""
    return PODS.path(candidate.namespace, f"{scheme}{candidate.name}:{target.port}", "proxy") + request


def _unreadable(error: ApiError, job: ScrapeJob, target: Target) -> UnreadablePage:
    resource = f"{target.candidate.role}s/proxy"
    if error.status == 403 and resource in str(error):
        return UnreadablePage(f"you may not get {resource}")
    if error.status in (401, 403) or (error.status == 400 and has_credentials(job)):
        return UnreadablePage("it needs credentials, which only the collector has")
    if error.status == 404 and f'"{target.candidate.name}" not found' in str(error):
        return UnreadablePage("it no longer exists")
    return UnreadablePage("it answers 404" if error.status == 404 else str(error), error.status)


def samples_of(body: bytes) -> list[Labels]:
    # Given a TYPE line, this parser would add _total to a counter's name, which Prometheus does not.
    lines = (line for line in body.decode(errors="replace").split("\n") if not line.startswith("#"))
    try:
        families = list(text_string_to_metric_families("\n".join(lines)))
    except (ValueError, IndexError):
        raise UnreadablePage("it is not in the text format of Prometheus") from None
    samples = (sample for family in families for sample in family.samples)
    return [{"__name__": each.name} | {name: value for name, value in each.labels.items() if value} for each in samples]
