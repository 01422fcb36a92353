"""Ways to state that a stored value follows from others. Each yields the contradictions."""

import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from loboo_stan.workflows.comparison.rounding import Change, shown


def follow(place: str, record: Any, **expected: Any) -> Iterator[str]:
    """Each named field has the expected value, to rounding."""
    for key, value in expected.items():
        yield from equal(f"{place}.{key}" if place else key, getattr(record, key), value, key)


def follow_within_error(place: str, record: Any, **expected: float) -> Iterator[str]:
    """For a field that is tied to others, but may have been estimated apart from them."""
    for key, value in expected.items():
        yield from equal(f"{place}.{key}", getattr(record, key), value, "", 5 * record.mcse[key])


def equal(
    place: str, stored: Any, expected: Any, key: str = "", allowance: float = 0.0
) -> Iterator[str]:
    if stored != expected and Change(place, stored, expected, key).exceeds(allowance):
        old, new = (f"{v!r:.200}" if isinstance(v, list) else shown(v) for v in (stored, expected))
        yield f"{place} is {old}, but the rest of the bundle gives {new}"


def between(place: str, stored: float, low: float, high: float) -> Iterator[str]:
    if (nearest := min(max(stored, low), high)) != stored and any(equal("", stored, nearest)):
        bounds = f"{low:.9g} to {high:.9g}"
        yield f"{place} is {shown(stored)}, but the rest of the bundle gives {bounds}"


def each_of(place: str, rows: Iterable[Any], key: str, names: Iterable[Any]) -> Iterator[str]:
    """One row for each of `names`, in that order."""
    return equal(f"{place}[].{key}", [getattr(row, key) for row in rows], list(names))


def standard_error_of_sum(values: Sequence[float]) -> float | None:
    return math.sqrt(len(values)) * statistics.stdev(values) if len(values) > 1 else None
