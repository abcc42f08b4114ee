"""Prepares a volume for Thanos Receive, as its init container."""

import fcntl
import json
import os
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path


def wait_until_closed(folder: Path) -> None:
    """Prometheus and Receive both hold this lock while they run, but Receive deletes the file instead of waiting."""
    with suppress(FileNotFoundError), (folder / "lock").open("r+") as lock:
        print(f"waiting until no other program has {folder} open", flush=True)
        fcntl.flock(lock, fcntl.LOCK_EX)


def allow_upload(block: Path) -> None:
    """Mark a block that Prometheus has compacted as one of level 1.

    Receive uploads no block of a higher level, and deletes no block that it has not uploaded.
    """
    file, new_file = block / "meta.json", block / "meta.json.new"
    try:
        meta = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError) as error:
        print(f"skipping the damaged block {block.name}: {error}", flush=True)
        return
    if meta["compaction"]["level"] == 1:
        return
    meta["compaction"]["level"] = 1
    with new_file.open("w") as output:
        json.dump(meta, output, indent="\t")
        output.flush()
        os.fsync(output.fileno())
    new_file.replace(file)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--path", type=Path, required=True, help="The folder with the blocks and the write-ahead log.")
    parser.add_argument("--upload", action="store_true", help="Receive will upload the blocks to object storage.")
    options = parser.parse_args()
    wait_until_closed(options.path)
    if options.upload:
        for block in options.path.glob("[0-9A-Z]" * 26):
            allow_upload(block)


if __name__ == "__main__":
    main()
