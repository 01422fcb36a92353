"""Excel number formats under which a cell shows something other than its value."""

import re
from functools import cache

from loboo_stan.baskets.cells import Flaw

_REFORMAT = "Give it the format General, and see whether the value is the one that was meant."
PERCENT = Flaw("the cell is shown in percent, as 100 times its value.", _REFORMAT)
_SCALED = Flaw("the cell is shown in thousands or millions.", _REFORMAT)
_REPLACED = Flaw("the cell's format hides its value, or shows other text.", _REFORMAT)

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_SHOWS_VALUE = re.compile("[0#?@]|general", re.IGNORECASE)
_SCALING_COMMA = re.compile(r"[0#?],+(?![0#?,])")
_POSITIVE, _NEGATIVE, _ZERO, _TEXT = range(4)


def flaw_of(number_format: str, value: object) -> Flaw | None:
    if not isinstance(value, int | float):
        return _flaw(number_format, _TEXT)
    return _flaw(number_format, _POSITIVE if value > 0 else _NEGATIVE if value else _ZERO)


@cache
def _flaw(number_format: str, kind: int) -> Flaw | None:
    """A format has up to four sections, one for each kind of value."""
    dashes_kept = re.sub(r'"\s*[-–—]\s*"|\\-', "-", number_format)
    sections = _LITERAL.sub("", dashes_kept).split(";")
    if kind == _TEXT and len(sections) <= _TEXT:
        return None
    section = sections[kind if kind < len(sections) else _POSITIVE]
    if number_format and not _SHOWS_VALUE.search(section):
        return None if kind == _ZERO and "-" in section else _REPLACED
    if kind in (_ZERO, _TEXT):
        return None
    return PERCENT if "%" in section else _SCALED if _SCALING_COMMA.search(section) else None
