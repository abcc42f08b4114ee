"""Settings of the garbage collector and of malloc, which keep a long-running operator's memory flat."""

import asyncio
import ctypes
import gc

_COLLECT_EVERY_SECONDS = 60
# These constants are from glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def configure_memory() -> None:
    """Call it once, after the imports."""
    # The garbage collector need not scan what the imports made, nor often scan the cache, which has no cycles.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    gc.enable()
    # By default glibc puts ever larger blocks on the heap, where the holes that they leave are not given back.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 512 * 1024)
        mallopt(_M_TRIM_THRESHOLD, 2 * 2**20)


async def collect_garbage() -> None:
    """A broken watch leaves cycles of old objects, which Python's own thresholds would let pile up for days."""
    while True:
        await asyncio.sleep(_COLLECT_EVERY_SECONDS)
        gc.collect()
