"""The config hash. The sidecar computes it too, so this module imports only the standard library.

A config is cut into pages before each line that holds a lone `#`. Its hash is the SHA-256 of the pages' SHA-256
digests, so that a change costs the operator one page and not the whole text.
"""

from collections.abc import Iterable
from hashlib import sha256

PAGE_BREAK = b"#\n"


def hash_of_pages(digests: Iterable[bytes]) -> str:
    return sha256(b"".join(digests)).hexdigest()[:32]


def hash_of_lines(lines: Iterable[bytes]) -> str:
    """The hash of an uncompressed config, read line by line with the line ends kept."""
    pages = [sha256()]
    for line in lines:
        if line == PAGE_BREAK:
            pages.append(sha256())
        pages[-1].update(line)
    return hash_of_pages(page.digest() for page in pages)
