"""Deletes Thanos Rule's oldest blocks when they take too much of its volume. Rule itself deletes them only by age."""

import asyncio
import json
import os
import shutil
import time
from pathlib import Path

from promstage.sidecar.log import log

_CHECK_SECONDS = 60
# The rest of the volume is for the block that Rule writes next.
_FULL_AT = 0.8
# Rule looks for its blocks every minute, ignores a folder with this ending, and deletes one when it starts.
_DELETED = ".tmp-for-deletion"
_UNUSED_AFTER_SECONDS = 300


async def keep_within(folder: Path, volume_size: int) -> None:
    while True:
        try:
            await asyncio.to_thread(trim, folder, int(volume_size * _FULL_AT), time.time())
        except (OSError, ValueError) as error:  # Rule may have deleted a block meanwhile.
            log("warning", f"cannot measure {folder}: {error}")
        await asyncio.sleep(_CHECK_SECONDS)


def trim(folder: Path, limit: int, now: float) -> None:
    for block in folder.glob(f"*{_DELETED}"):
        if now - block.stat().st_mtime > _UNUSED_AFTER_SECONDS:
            _free(block)
    used = sum(_size(each) for each in folder.iterdir() if each.suffix != _DELETED)
    blocks = [each.parent for each in folder.glob("*/meta.json") if not each.parent.suffix]
    for block in sorted(blocks, key=lambda each: json.loads((each / "meta.json").read_bytes())["maxTime"]):
        if used <= limit:
            return
        used -= _size(block)
        os.utime(block, (now, now))
        block.rename(block.with_suffix(_DELETED))
        log("warning", "deleted the oldest recorded samples; to keep more, raise evaluator.persistence.size")


def _free(block: Path) -> None:
    """Rule keeps the files open, so only emptying them gives their space back."""
    for file in block.rglob("*"):
        if file.is_file():
            os.truncate(file, 0)
    shutil.rmtree(block)


def _size(path: Path) -> int:
    return sum(each.stat().st_size for each in path.rglob("*") if each.is_file())
