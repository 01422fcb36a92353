"""SHA256SUMS, as `sha256sum -c` reads it. Its own hash is the digest of the whole bundle."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping

from loboo_stan.bundle import layout

_LINE = re.compile(r"([0-9a-f]{64}) [ *](?:\./)?(.+)")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def with_checksums(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """The same files, one at a time, and then the list of their hashes."""
    hashes = {}
    for name, content in files:
        hashes[name] = sha256(content)
        yield name, content
    yield layout.CHECKSUMS, _listing(hashes)


def digest(hashes: Mapping[str, str]) -> str:
    """From the files as they are, whatever SHA256SUMS says of them."""
    return sha256(_listing(hashes))


def mismatches(listing: bytes, found: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """(file, what befell it). The listed names are only compared with those found, never opened."""
    listed: dict[str, str] = {}
    for number, line in enumerate(listing.splitlines(), 1):
        entry = _LINE.fullmatch(line.decode(errors="replace"))
        if entry is None or entry[2] in listed:
            yield layout.CHECKSUMS, f"is malformed at line {number}"
        else:
            listed[entry[2]] = entry[1]
    for name in sorted({*listed, *found} - {layout.CHECKSUMS}):
        if name not in found:
            yield name, "is missing"
        elif name not in listed:
            yield name, "was added"
        elif listed[name] != found[name]:
            yield name, "has changed"


def _listing(hashes: Mapping[str, str]) -> bytes:
    lines = (f"{hashes[name]}  {name}\n" for name in sorted(hashes) if name != layout.CHECKSUMS)
    return "".join(lines).encode(errors="surrogateescape")
