"""The values of the Secrets among some manifests."""

from base64 import b64decode
from collections.abc import Iterable

from monitoring.common.problems import Invalid
from monitoring.credentials.gather import Secrets
from monitoring.credentials.references import Source
from monitoring.manifests.bundle import Bundle, Manifest


def secrets_among(bundle: Bundle, sources: Iterable[Source]) -> Secrets:
    """None stands for a Secret that the files lack. Raises `Invalid` for one that the API server would refuse."""
    manifests = {each.key: each for each in bundle.others if each.obj["apiVersion"] == "v1"}
    found = {source: manifests.get(f"{source.kind}/{source.namespace}/{source.name}") for source in sources}
    return {source: _values(source, manifest) if manifest else None for source, manifest in found.items()}


def _values(source: Source, manifest: Manifest) -> dict[str, bytes]:
    data, texts = (manifest.obj.get(field) or {} for field in ("data", "stringData"))
    try:
        return {key: b64decode(each) for key, each in data.items()} | {
            key: each.encode() for key, each in texts.items()
        }
    except (AttributeError, TypeError, ValueError):
        raise Invalid((), f"{source} is malformed; give it base64 under data, or text under stringData") from None
