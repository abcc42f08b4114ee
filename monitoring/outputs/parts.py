"""What one namespace has in an output that is spread. `monitoring.common.parts` describes how that is stored."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from weakref import WeakValueDictionary

from monitoring.common.digest import PAGE_BREAK
from monitoring.common.parts import PART_BYTES
from monitoring.outputs.pages import Page, position, starts_page
from monitoring.outputs.rendered import Rendered

_Texts = tuple[bytes, ...]
OBJECTS_PER_PAGE = 32
LARGEST_TEXT = PART_BYTES * 99 // 100
"""A page with this much text fits into a part, even if gzip makes it larger."""

# The last published parts keep their pages alive, so an edit hashes and compresses only the page that it changes.
_pages: WeakValueDictionary[_Texts, Page] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class NamespacePart:
    """`keys` are the copied keys that its entries read. With `is_local`, only the nodes of its pods need it."""

    pages: list[Page]
    keys: frozenset[str]
    is_local: bool

    @cached_property
    def size(self) -> int:
        return sum(page.size for page in self.pages)

    @cached_property
    def gzipped_size(self) -> int:
        return sum(len(page.gzipped) for page in self.pages)

    @cached_property
    def has_large_page(self) -> bool:
        return any(page.size > LARGEST_TEXT for page in self.pages)

    @cached_property
    def digest(self) -> bytes:
        return sha256(b"".join(page.digest for page in self.pages)).digest()


def own_text(rendered: Rendered) -> _Texts:
    return (rendered.text,) if rendered.text else ()


def part_of(
    objects: list[Rendered], text_of: Callable[[Rendered], _Texts], keys_of: Callable[[Rendered], Iterable[str]]
) -> NamespacePart:
    texts = sorted((position(each.monitor.key), text) for each in objects if (text := text_of(each)))
    pages = [_pages.get(each) or _pages.setdefault(each, Page(*each)) for each in _page_texts(texts)]
    keys = frozenset(key for each in objects if each.text for key in keys_of(each))
    return NamespacePart(pages, keys, all(each.is_local for each in objects))


def _page_texts(texts: list[tuple[str, _Texts]]) -> Iterator[_Texts]:
    """A page begins at each key that passes a hash test, so that an edit moves no other page's start."""
    page, size = list[bytes](), 0
    for key, text in texts:
        length = sum(map(len, text))
        size += length
        if page and (size > LARGEST_TEXT - len(PAGE_BREAK) or starts_page(key, OBJECTS_PER_PAGE)):
            yield PAGE_BREAK, *page
            page, size = [], length
        page += text
    if page:
        yield PAGE_BREAK, *page
