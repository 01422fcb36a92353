"""Numbers as people and spreadsheets write them. Where two readings differ, none is guessed."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.baskets.cells import Cells, Stored
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.mistakes import quoted
from loboo_stan.plan.scalars import NUMBER

MISSING = frozenset({"", ".", "NA", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None"})
"""How SAS, R, Python and spreadsheets write a number that is not there."""

_OTHER_MARK = {".": ",", ",": "."}
_PLAIN = str.maketrans("０１２３４５６７８９．＋－−", "0123456789.+--")
_SPACES = " \u00a0\u202f\u2009'’"
_THOUSANDS = re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([.,{_SPACES}])[0-9]{{3}}(\1[0-9]{{3}})*(?![0-9])")


@dataclass(frozen=True)
class Notation:
    mark: str | None
    """The decimal mark, or None if nothing in the table settles it."""
    stated: bool = False
    """Only a stated mark lets the other one separate thousands."""

    def read(self, text: str) -> float:
        """The number, or NaN if the text is not one in this notation."""
        if not isinstance(text, Stored):
            text = text if text.isascii() else text.translate(_PLAIN)
            if groups := _THOUSANDS.match(text):
                separator = groups[1]
                if separator in _SPACES or (self.stated and separator != self.mark):
                    text = groups[0].replace(separator, "") + text[groups.end() :]
            if any(mark in text for mark in ".," if mark != self.mark):
                return math.nan
            text = text.replace(",", ".")
        return float(text) + 0.0 if NUMBER.fullmatch(text) else math.nan


_STATED = {mark: Notation(mark, stated=True) for mark in _OTHER_MARK}


def readings(text: str) -> dict[str, float]:
    """What the text means under each decimal mark that can read it."""
    values = {mark: notation.read(text) for mark, notation in _STATED.items()}
    return {mark: value for mark, value in values.items() if not math.isnan(value)}


def column_readings(texts: Sequence[str]) -> Iterator[Floats]:
    """A column under each decimal mark in turn. NaN marks what that mark cannot read."""
    distinct = set(texts)
    for notation in _STATED.values():
        by_text = {text: notation.read(text) for text in distinct}
        yield np.array([by_text[text] for text in texts], dtype=float)


def notation_of(cells: Cells, names: Iterable[str]) -> Notation:
    """The notation that the plan states, or that the numbers in these columns allow."""
    if cells.decimal is not None:
        return _STATED[cells.decimal]

    def proves(mark: str) -> bool:
        texts = (text for name in names for text in cells.columns[name])
        typed = (text for text in texts if mark in text or not text.isascii())
        return any(not isinstance(t, Stored) and list(readings(t)) == [mark] for t in typed)

    names = list(names)
    if proves(",") and not proves("."):
        return Notation(",")
    return Notation(None if cells.point_in_doubt and not proves(".") else ".")


def read_numbers(cells: Cells, name: str, notation: Notation) -> Floats:
    """A column of finite numbers, with NaN for each cell that was complained of."""
    texts = cells.columns[name]
    values = np.array([notation.read(text) for text in texts], dtype=float)
    for row in np.flatnonzero(~np.isfinite(values)):
        cells.complain(int(row), name, *_why_not(texts[row], notation))
        values[row] = math.nan
    return values


def read_given(cells: Cells, name: str, notation: Notation) -> Floats:
    """A column in which a value may be left out, with NaN for each that is."""
    given = [text not in MISSING for text in cells.columns.get(name, [""] * len(cells))]
    values = np.full(len(cells), np.nan)
    if any(given):
        values[given] = read_numbers(cells.select(given), name, notation)
    return values


def last_digits(values: Floats) -> Floats:
    """The decimal place at which each number ends, at most 1; 0 if it seems not to be rounded."""
    places = np.zeros(len(values))
    with np.errstate(all="ignore"):
        for decimals in reversed(range(9)):
            places[values.round(decimals) == values] = 10.0**-decimals
    return places


def last_digit(*columns: Floats) -> float:
    """The place to which a table was rounded."""
    values = np.concatenate(columns)
    return float(last_digits(values[np.isfinite(values)]).min(initial=1.0))


def _why_not(text: str, notation: Notation) -> tuple[str, str]:
    if text in MISSING:
        return "the value is missing.", "Fill it in; no row is dropped for a missing value."
    if text.endswith("%"):
        return (
            f"{quoted(text)} is in percent.",
            "Give a plain number, such as 0.15 for a rate of 15%.",
        )
    possible = {mark: value for mark, value in readings(text).items() if math.isfinite(value)}
    if not possible:
        return f"{quoted(text)} is not a finite number.", "Give one number and nothing else."
    if notation.stated:
        problem = f"{quoted(text)} does not fit the decimal mark {notation.mark!r}."
        return problem, "Correct the cell, or data.decimal in the plan."
    remedy = "Use one decimal mark throughout, and state it: data.decimal is '.' or ','."
    if len(possible) == 2:
        low, high = sorted(possible.values(), key=abs)
        return f"{quoted(text)} is ambiguous: it could be {low:.15g} or {high:.15g}.", remedy
    return (
        f"{quoted(text)} has a thousands separator, or another decimal mark than the rest.",
        remedy,
    )
