"""One binomial basket's looks as bounds on its count: what a fold knows in place of its size."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bound:
    """At `size` patients, stop with `low` responders or fewer, or with `high` or more.

    -1 and `size + 1` stop nothing.
    """

    size: int
    low: int
    high: int


@dataclass(frozen=True)
class Looks:
    bounds: tuple[Bound, ...]
    size: int
    """Of a basket that passes them all."""
