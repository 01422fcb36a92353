"""Making any text safe to show, and small pieces of English."""

import re
import unicodedata
from collections.abc import Sequence

# Controls move a terminal's cursor and are illegal in XML; direction overrides reorder digits.
_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SUBSCRIPT = re.compile(r"_(\w|\{[^}]*\})")


def visible(text: str) -> str:
    """Line breaks and tabs become spaces, and other control characters their escapes."""
    return _UNSHOWABLE.sub(lambda m: " " if m[0] in "\t\r\n" else ascii(m[0])[1:-1], text)


def formula_pieces(line: str) -> list[tuple[str, bool]]:
    """(text, whether it is a subscript) for each stretch of a formula."""
    pieces = enumerate(_SUBSCRIPT.split(line))
    return [(text.strip("{}"), True) if i % 2 else (text, False) for i, text in pieces]


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(label: str) -> str:
    # A left-to-right mark keeps the numbers after an Arabic or Hebrew label in their place.
    leftward = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in label)
    return f'"{label}"' + "\u200e" * leftward


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 12) -> str:
    """`a, b and c`, or the first `most` and how many more."""
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def named(labels: Sequence[str], most: int = 12) -> str:
    return listed([quoted(label) for label in labels], most)
