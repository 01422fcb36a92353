"""Where two JSON documents of results differ by more than they may."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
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
_QUANTILES = ("lower", "median", "upper")
_OF_ONE_RUN = {ERRORS, "diagnostics", "cross_check", "pareto_k", "distribution", "tau_curves"}
_OF_ONE_RUN |= {"audit"}
# These jump when an estimate, which is itself compared, crosses a bound.
_MARKS = {"position", "coverage", "met", "decision_changed", "tipping", "reliable", "source"}
_MARKS |= {"uncertain", "lower_uncertain", "upper_uncertain"}
_AT_ENDS = {"interval_probability", "cdf_below_lower", "cdf_at_lower"}
_AT_ENDS |= {"cdf_below_upper", "cdf_at_upper"}
_ABSENT = object()

Fields = dict[str, Any]


@dataclass(frozen=True)
class _Change:
    place: str
    old: Any
    new: Any
    key: str = ""
    old_error: float = 0
    error: float = 0

    def exceeds(self, allowance: float) -> bool:
        """Rounding is always allowed for."""
        if not (_is_number(self.old) and _is_number(self.new)):
            return True
        floor = 1e-300 if self.key in _MAY_BE_TINY else ABSOLUTE_ROUNDING
        return not abs(self.old - self.new) <= allowance + RELATIVE_ROUNDING * abs(self.new) + floor

    def __str__(self) -> str:
        old, new = _shown(self.old), _shown(self.new)
        error = f" (numerical error {self.error:.2g})" if self.error else ""
        return f"{self.place} is {old} in the bundle, and {new} when worked out again{error}"


def beyond_rounding(stored: Any, fresh: Any) -> Iterator[str]:
    """For numbers computed again from the same draws."""
    for change in _changes(stored, fresh, "", lambda *_: set()):
        if change.exceeds(SHARE_OF_ERROR * change.error):
            yield str(change)


def beyond_error(stored: Any, fresh: Any) -> Iterator[str]:
    """For numbers from other draws."""
    for change in _changes(stored, fresh, "", _not_comparable):
        # A bundle cannot excuse a difference by overstating its own error.
        spread = math.hypot(min(change.old_error, 3 * change.error), change.error)
        wavering_count = change.key in _QUANTILES and change.old_error >= 0.5 and not change.error
        if change.exceeds(1 if wavering_count else STANDARD_ERRORS * spread):
            yield str(change)


def _not_comparable(stored: Fields, fresh: Fields) -> set[str]:
    if all(isinstance(value, dict) for value in fresh.values()):
        return set()  # The keys are the user's names: a model may be called `diagnostics`.
    skipped = _OF_ONE_RUN | _MARKS
    if any(stored.get(end) != fresh.get(end) for end in ("lower", "upper")):
        skipped |= _AT_ENDS
    if "pareto_k" in fresh and not (stored.get("reliable") and fresh["reliable"]):
        skipped |= {"psis", "refit"} if None in (stored.get("refit"), fresh["refit"]) else {"psis"}
    return skipped


def _changes(
    stored: Any, fresh: Any, place: str, skipped: Callable[[Fields, Fields], set[str]]
) -> Iterator[_Change]:
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        passed_over = skipped(stored, fresh)
        for key in fresh | stored:
            old, new = stored.get(key, _ABSENT), fresh.get(key, _ABSENT)
            if key in passed_over or old == new:
                continue
            where = f"{place}.{key}" if place else key
            if isinstance(new, dict | list):
                yield from _changes(old, new, where, skipped)
            else:
                yield _Change(where, old, new, key, _error(stored, key), _error(fresh, key))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            yield from _changes(old, new, f"{place}[{_name(new, index)}]", skipped)
    else:
        yield _Change(place, stored, fresh)


def _name(item: Any, index: int) -> object:
    names = (item[key] for key in _NAMING_KEYS if isinstance(item, dict) and key in item)
    return next(names, index)


def _error(record: Fields, key: str) -> float:
    errors = record.get(ERRORS)
    error: Any = errors.get(key) if isinstance(errors, dict) else None
    return abs(error) if _is_number(error) else 0


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return f"{len(value)} entries"
    if value is _ABSENT:
        return "absent"
    return f"{value:.9g}" if _is_number(value) else repr(value)[:80]
