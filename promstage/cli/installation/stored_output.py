"""Reads the files of an output as if it were in one ConfigMap, also when it is spread over parts."""

from typing import NamedTuple

from kube.resources import CONFIG_MAPS, Json
from monitoring.common.gzipped import BadGzip, unpacked
from monitoring.common.parts import FORMAT_KEY, OUTPUT_LABEL, IncompleteError, Version, assemble, files_of, version_name
from monitoring.outputs.rules.documents import PARTS_FORMAT, files_in
from promstage.cli.installation.parsed_config import BadConfig, unpacked_files
from promstage.cli.installation.reader import Reader


class StoredOutput(NamedTuple):
    """`hash` is empty unless it is spread."""

    files: dict[str, bytes]
    hash: str = ""


async def read_output(reader: Reader, stored: Json) -> StoredOutput | None:
    """`stored` is the output's own ConfigMap. Returns None if the caller may not list the parts."""
    if FORMAT_KEY not in stored.get("data", ()):
        return StoredOutput(unpacked_files(files_of(stored)))
    namespace, name = stored["metadata"]["namespace"], stored["metadata"]["name"]
    listed = await reader.each(CONFIG_MAPS, namespace, _named_files, labelSelector=f"{OUTPUT_LABEL}={name}")
    if listed is None:
        return None
    config_maps = dict(listed)
    try:
        content = assemble(name, config_maps)
        settings = unpacked_files({key: text for key, text in content.settings.items() if key != FORMAT_KEY})
        if content.settings[FORMAT_KEY] == PARTS_FORMAT.encode():
            files = files_in(content.texts)
        else:
            files = {key: b"".join([text, *map(unpacked, content.texts)]) for key, text in settings.items()}
    except IncompleteError as error:
        raise BadConfig(f"it {error}; try again") from None
    except BadGzip as error:
        raise BadConfig(f"the gzip of one of its parts {error}") from None
    return StoredOutput(files, Version.of(config_maps.get(version_name(name), {})).hash)


def _named_files(config_map: Json) -> tuple[str, dict[str, bytes]]:
    return config_map["metadata"]["name"], files_of(config_map)
