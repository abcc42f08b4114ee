"""The config's text in pages, so that a change is hashed and compressed for one page alone.

A page begins at each monitor whose key passes a hash test. The cuts thus depend on names and not on positions or on
the order of changes, and the same monitors always give the same bytes.
"""

import gzip
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from zlib import crc32

from monitoring.common.digest import PAGE_BREAK
from monitoring.outputs.rendered import Rendered

MONITORS_PER_PAGE = 128


class Page:
    def __init__(self, *parts: bytes) -> None:
        self.parts = parts
        self.size = sum(map(len, parts))

    @cached_property
    def digest(self) -> bytes:
        return sha256(b"".join(self.parts)).digest()

    @cached_property
    def gzipped(self) -> bytes:
        """One gzip member. A gzip reader treats consecutive members as one file."""
        return gzip.compress(b"".join(self.parts), compresslevel=6, mtime=0)


class Pages:
    """The monitors' texts, in the order of their job names."""

    def __init__(self) -> None:
        self._starts = [""]
        self._page_texts = [_PageTexts({})]
        self._text_size = 0

    @property
    def size(self) -> int:
        """With the page breaks. Only the first page can be empty, and then has none."""
        return self._text_size + len(PAGE_BREAK) * (len(self._starts) - (not self._page_texts[0].texts))

    def put(self, rendered: Rendered) -> None:
        key = position(rendered.monitor.key)
        index = bisect_right(self._starts, key) - 1
        if starts_page(key) and self._starts[index] != key:
            texts = self._page_texts[index].texts.items()
            before, after = {k: v for k, v in texts if k < key}, {k: v for k, v in texts if k > key}
            self._page_texts[index : index + 1] = _PageTexts(before), _PageTexts(after)
            index += 1
            self._starts.insert(index, key)
        self._page_texts[index].change(key, rendered.text)
        self._text_size += len(rendered.text)

    def remove(self, rendered: Rendered) -> None:
        key = position(rendered.monitor.key)
        self._text_size -= len(rendered.text)
        self._page_texts[bisect_right(self._starts, key) - 1].change(key, None)
        index = bisect_left(self._starts, key)
        if self._starts[index : index + 1] == [key]:
            self._page_texts[index - 1 : index + 1] = [
                _PageTexts(self._page_texts[index - 1].texts | self._page_texts[index].texts)
            ]
            del self._starts[index]

    def without(self, monitor_keys: Iterable[str]) -> list[Page]:
        left_out = defaultdict(set)
        for key in map(position, monitor_keys):
            left_out[bisect_right(self._starts, key) - 1].add(key)
        pages = (texts.page(frozenset(left_out.get(index, ()))) for index, texts in enumerate(self._page_texts))
        return [page for page in pages if page.size > len(PAGE_BREAK)]


class _PageTexts:
    """The texts of one page's monitors. The last few pages are cached, by the monitors that they leave out."""

    def __init__(self, texts: dict[str, bytes]) -> None:
        self.texts = texts
        self._pages: dict[frozenset[str], Page] = {}

    def change(self, key: str, text: bytes | None) -> None:
        self._pages.clear()
        if text is None:
            del self.texts[key]
        else:
            self.texts[key] = text

    def page(self, left_out: frozenset[str]) -> Page:
        page = self._pages.pop(left_out, None)
        page = page or Page(PAGE_BREAK, *(self.texts[key] for key in sorted(self.texts) if key not in left_out))
        self._pages = {**dict(list(self._pages.items())[-3:]), left_out: page}
        return page


def starts_page(position: str, per_page: int = MONITORS_PER_PAGE) -> bool:
    return crc32(position.encode()) % per_page == 0


def position(monitor_key: str) -> str:
    """The prefix of a monitor's job names. With the slash `a-b/` sorts before `a/`, as the job names do."""
    return f"{monitor_key}/"
