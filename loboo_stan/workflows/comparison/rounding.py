"""Holding two documents to each other, leaf by leaf, with only rounding allowed for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

ERRORS = "mcse"

RELATIVE_ROUNDING = 1e-6
ABSOLUTE_ROUNDING = 1e-8
SHARE_OF_ERROR = 0.01
"""Another CPU or library may move a value by these two and this share of its numerical error."""

_TAILS = ("p_below", "p_lower", "p_upper", "tail_probability")
_NAMING_KEYS = ("basket", "fold", "group", "model", "name", "fit", "subject")
ABSENT = object()

Fields = dict[str, Any]


@dataclass(frozen=True)
class Change:
    place: str
    old: Any
    new: Any
    key: str = ""
    old_error: float = 0
    error: float = 0

    def exceeds(self, allowance: float) -> bool:
        """Rounding is always allowed for, except in whole numbers such as a seed."""
        if not (is_number(self.old) and is_number(self.new)):
            return True
        if type(self.old) is type(self.new) is int:
            return abs(self.old - self.new) > allowance
        floor = 1e-300 if self.key in _TAILS else ABSOLUTE_ROUNDING
        return not abs(self.old - self.new) <= allowance + RELATIVE_ROUNDING * abs(self.new) + floor

    def __str__(self) -> str:
        old, new = shown(self.old), shown(self.new)
        error = f" (numerical error {self.error:.2g})" if self.error else ""
        return f"{self.place} is {old} in the bundle, and {new} when worked out again{error}"


def beyond_rounding(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    """For numbers computed again from the same draws, by the same code."""
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in fresh | stored:
            change = change_at(place, key, stored, fresh)
            if isinstance(change.new, dict | list):
                yield from beyond_rounding(change.old, change.new, change.place)
            elif change.old != change.new and change.exceeds(SHARE_OF_ERROR * change.error):
                yield str(change)
    elif same_length(stored, fresh):
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            yield from beyond_rounding(old, new, f"{place}[{name_of(new, index)}]")
    elif (change := Change(place, stored, fresh)).exceeds(0):
        yield str(change)


def change_at(place: str, key: str, stored: Fields, fresh: Fields) -> Change:
    old, new = stored.get(key, ABSENT), fresh.get(key, ABSENT)
    where = f"{place}.{key}" if place else key
    return Change(where, old, new, key, error_of(stored, key), error_of(fresh, key))


def same_length(stored: Any, fresh: Any) -> bool:
    return isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh)


def name_of(item: Any, index: int) -> object:
    names = (item[key] for key in _NAMING_KEYS if isinstance(item, dict) and key in item)
    return next(names, index)


def error_of(record: Fields, key: str) -> float:
    errors = record.get(ERRORS)
    error: Any = errors.get(key) if isinstance(errors, dict) else None
    return abs(error) if is_number(error) else 0


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return f"{len(value)} entries"
    if value is ABSENT:
        return "absent"
    return f"{value:.9g}" if is_number(value) else repr(value)[:80]
