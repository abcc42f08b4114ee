"""How many bytes of the stored config each monitor of a namespace uses."""

import zlib
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from monitoring.outputs.pages import MONITORS_PER_PAGE, position, starts_page
from monitoring.outputs.rendered import Rendered

_WINDOW = 2**zlib.MAX_WBITS
_MEMBER_BYTES = 18

# A cluster at its limit needs the costs on every pass, so they are cached. The key is a namespace's newest monitor,
# and the value has the older monitors with the size of a page, and the costs of all.
_of_groups: WeakKeyDictionary[Rendered, tuple[object, list[int]]] = WeakKeyDictionary()
# A monitor's gzipped size depends on the text before it. This has its size after each of the last few such texts.
_of_monitors: WeakKeyDictionary[Rendered, dict[int, int]] = WeakKeyDictionary()


def plain_costs(group: tuple[Rendered, ...]) -> Iterator[int]:
    return (len(rendered.text) for rendered in group)


def gzipped_costs(group: tuple[Rendered, ...], per_page: int = MONITORS_PER_PAGE) -> list[int]:
    """Count compressed bytes, so that one tenant's random text cannot displace another's many ordinary monitors."""
    inputs, newest = (group[:-1], per_page), group[-1]
    known = _of_groups.get(newest)
    if not known or known[0] != inputs:
        costs = dict(_as_stored(group, per_page))
        known = _of_groups[newest] = (inputs, [costs[each] for each in group])
    return known[1]


def _as_stored(group: tuple[Rendered, ...], per_page: int) -> Iterator[tuple[Rendered, int]]:
    """Measures in the pages' order and with their breaks, since a tenant controls both by choosing names."""
    before = b""
    for rendered in sorted(group, key=lambda each: position(each.monitor.key)):
        if starts_page(position(rendered.monitor.key), per_page):
            before = b""
        yield rendered, _cost(rendered, before)
        before = (before + rendered.text[-_WINDOW:])[-_WINDOW:]


def _cost(rendered: Rendered, before: bytes) -> int:
    known, before_hash = _of_monitors.get(rendered, {}), hash(before)
    if before_hash not in known:
        stream = zlib.compressobj(wbits=-zlib.MAX_WBITS, zdict=before)
        size = len(stream.compress(rendered.text) + stream.flush()) + (0 if before else _MEMBER_BYTES)
        known = _of_monitors[rendered] = {**dict(list(known.items())[-15:]), before_hash: size}
    return known[before_hash]
