"""What a single value means, once the schema has said which type is wanted."""

import math
import os
import re
import unicodedata
from numbers import Integral, Real

from loboo_stan import limits
from loboo_stan.plan.mistakes import UNPRINTABLE, quoted

NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_ZERO_WIDTH = re.compile("[\u00ad\u200b\u2060\ufeff]")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Unquoted(str):
    """YAML source text with no quotes around it, which may stand for a number, a truth or null."""


class WrongValueError(Exception):
    """Holds the problem and its remedy."""


def is_null(value: object) -> bool:
    return value is None or (
        isinstance(value, Unquoted) and value in ("", "~", "null", "Null", "NULL")
    )


def is_number(value: object) -> bool:
    if isinstance(value, Unquoted):
        return NUMBER.fullmatch(value) is not None
    return isinstance(value, Real) and not isinstance(value, bool)


def to_float(value: object) -> float:
    if not is_number(value):
        raise WrongValueError(f"{quoted(value)} is not a number.", number_remedy(str(value)))
    number = float(str(value))
    if math.isnan(number) or not (
        number == 0 or 1 / limits.MAGNITUDE <= abs(number) <= limits.MAGNITUDE
    ):
        problem = f"{quoted(value)} is neither 0 nor between 1e-50 and 1e50 in size."
        raise WrongValueError(problem, "Give a finite number, changing the units if need be.")
    return number + 0.0  # -0.0 would hash apart from 0.0


def number_remedy(text: str) -> str:
    if NUMBER.fullmatch(text):
        return "Remove the quotes."
    if text.endswith("%"):
        return "Give a proportion, such as 0.15 for 15%."
    return "Write it like 0.5, 5e-1 or 10000: with a decimal point and no other separator."


def to_int(value: object) -> int:
    number = to_float(value)
    if not number.is_integer():
        raise WrongValueError(f"{quoted(value)} is not a whole number.", "Give a whole number.")
    digits = str(value)
    return int(digits) if digits.isdigit() and len(digits) < 60 else int(number)


def to_bool(value: object) -> bool:
    if str(value).lower() not in _TRUTH:
        raise WrongValueError(f"{quoted(value)} is not true or false.", "Give true or false.")
    return _TRUTH[str(value).lower()]


def as_seen(text: str) -> str:
    """The same for texts that no reader could tell apart: accents composed, and spaces plain."""
    return " ".join(unicodedata.normalize("NFC", _ZERO_WIDTH.sub("", text)).split())


def to_cell(value: object) -> str:
    """A cell of an inline table, which the table's own rules will judge."""
    text = "" if value is None else str(value).strip()
    return to_text(text) if text else ""


def to_choice(value: object) -> str:
    """A filter's value. Only quotes make it blank, since a bare key may have been forgotten."""
    if value is None or (isinstance(value, Unquoted) and not value):
        raise WrongValueError("is empty.", 'Give it a value, or "" to choose blank cells.')
    return "" if isinstance(value, str) and not value.strip() else to_text(value)


def to_verbatim(value: object) -> str:
    if not isinstance(value, str) or UNPRINTABLE.search(value):
        raise WrongValueError("is not plain text.", "Remove any control character.")
    return str(value)


def to_prose(value: object) -> str:
    """In one line, so that breaking it elsewhere changes no hash."""
    return to_text(as_seen(to_text(value)))


def to_text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral | os.PathLike):
        raise WrongValueError(f"{quoted(value)} is not text.", "Put quotes around it.")
    text = str(value).strip()
    if not text:
        raise WrongValueError("is empty.", "Give it a value, or remove it.")
    if UNPRINTABLE.search(text):
        remedy = "Remove it. Put a Windows path in single quotes, or write it with '/'."
        raise WrongValueError(f"{quoted(text)} holds a control character.", remedy)
    return text
