"""Where two JSON documents of results differ by more than they may."""

import math
from collections.abc import Iterator
from typing import Any

ERRORS = "mcse"

RELATIVE_ROUNDING = 1e-6
ABSOLUTE_ROUNDING = 1e-8
SHARE_OF_ERROR = 0.01
"""Another CPU or library may move a value by these two and this share of its numerical error."""

STANDARD_ERRORS = 5.0
"""Two runs are compared on hundreds of values, so one at four standard errors is no surprise."""

_MAY_BE_TINY = ("p_below", "p_lower", "p_upper", "tail_probability")
_NAMING_KEYS = ("basket", "fold", "group", "model", "name", "fit", "subject")
# These describe one run's draws, or are laid out on a grid that the draws choose.
_OF_ONE_RUN = frozenset({ERRORS, "diagnostics", "cross_check", "distribution", "tau_curves"})


def beyond_rounding(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    """For numbers computed again from the same draws."""
    for where, key, old, new, _, error in _pairs(stored, fresh, place, frozenset()):
        if not _within(old, new, _rounding(key, new) + SHARE_OF_ERROR * (error or 0)):
            yield _difference(where, old, new)


def beyond_error(stored: Any, fresh: Any) -> Iterator[str]:
    """For numbers from other draws. Marks and counts that follow from them are passed over."""
    for where, key, old, new, old_error, error in _pairs(stored, fresh, "", _OF_ONE_RUN):
        if error is not None:
            # A bundle cannot excuse a difference by overstating its own error.
            spread = math.hypot(min(old_error or 0, 3 * error), error)
            if not _within(old, new, _rounding(key, new) + STANDARD_ERRORS * spread):
                yield f"{_difference(where, old, new)} (numerical error {error:.2g})"
        elif key not in _DERIVED and not _within(old, new, _rounding(key, new)):
            yield _difference(where, old, new)


_DERIVED = frozenset(
    {"position", "lower_uncertain", "upper_uncertain", "met", "uncertain", "decision_changed"}
)

Pair = tuple[str, str, Any, Any, float | None, float | None]


def _pairs(stored: Any, fresh: Any, place: str, skipped: frozenset[str]) -> Iterator[Pair]:
    """(place, key, stored value, fresh value, stored error, fresh error) for each leaf."""
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in {**fresh, **stored}:
            if (
                key in skipped
                and isinstance(fresh.get(key), dict | list | None)
                and _is_record(fresh)
            ):
                continue
            where = f"{place}.{key}" if place else key
            old, new = stored.get(key, _ABSENT), fresh.get(key, _ABSENT)
            if isinstance(new, dict | list):
                yield from _pairs(old, new, where, skipped)
            else:
                yield where, key, old, new, _error(stored, key), _error(fresh, key)
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            yield from _pairs(old, new, f"{place}[{_name(new, index)}]", skipped)
    else:
        yield place, "", stored, fresh, None, None


def _is_record(fields: dict[str, Any]) -> bool:
    """As against a mapping by the user's names, where a model may be called `diagnostics`."""
    return not all(isinstance(value, dict) for value in fields.values())


_ABSENT = object()


def _name(item: Any, index: int) -> object:
    names = (item[key] for key in _NAMING_KEYS if isinstance(item, dict) and key in item)
    return next(names, index)


def _error(record: dict[str, Any], key: str) -> float | None:
    errors = record.get(ERRORS)
    error = errors.get(key) if isinstance(errors, dict) else None
    return error if _is_number(error) else None


def _is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 1e300)


def _rounding(key: str, value: Any) -> float:
    if not _is_number(value):
        return 0
    return RELATIVE_ROUNDING * abs(value) + (1e-300 if key in _MAY_BE_TINY else ABSOLUTE_ROUNDING)


def _within(old: Any, new: Any, allowance: float) -> bool:
    return abs(old - new) <= allowance if _is_number(old) and _is_number(new) else old == new


def _difference(place: str, old: Any, new: Any) -> str:
    return f"{place} is {_shown(old)} in the bundle, and {_shown(new)} when worked out again"


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return f"{len(value)} entries"
    return (
        "absent" if value is _ABSENT else f"{value:.9g}" if _is_number(value) else repr(value)[:80]
    )
