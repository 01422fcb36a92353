"""A fold is training baskets with their outcomes, and held-out baskets without."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.baskets.table import ControlArms
from loboo_stan.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Description:
    """The table of baskets without its outcomes."""

    labels: tuple[str, ...]
    size: Floats
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    control: ControlArms | None = None

    @classmethod
    def of(cls, baskets: Baskets) -> "Description":
        return cls(
            baskets.labels, baskets.size, baskets.numbers, baskets.categories, baskets.control
        )


@dataclass(frozen=True)
class Known:
    """What a model may know of baskets before their outcomes."""

    rows: Ints
    """Positions in the data."""
    size: Floats
    offset: Floats
    """The reference, on the link scale."""
    design: Floats
    """One row a basket: 1 for `mu`, then the covariates."""
    weight: Floats
    """Prior probability of being exchangeable."""
    nex_mean: Floats
    nex_sd: Floats
    """Of the normal prior of an effect that is not."""
    control: Floats
    """One row a basket: its control arm's outcome and size, and the mean and sd of the prior on
    that arm. There are no columns in a trial without control arms."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: Ints | Sequence[int] | slice) -> "Known":
        at = index if isinstance(index, slice) else np.asarray(index, dtype=int)
        return Known(*(column[at] for column in vars(self).values()))

    def facts(self) -> Floats:
        """One row a basket. Baskets with equal rows are alike to the model."""
        return np.column_stack(list(vars(self).values())[1:])


@dataclass(frozen=True)
class Observed:
    known: Known
    outcome: Floats

    @property
    def informative(self) -> Bools:
        """Whether each basket has patients. Time at risk tells something even with no event."""
        return (self.known.size > 0) | (self.outcome > 0)

    def take(self, index: Ints | Sequence[int]) -> "Observed":
        return Observed(self.known.take(index), self.outcome[np.asarray(index, dtype=int)])

    def plus(self, other: "Observed") -> "Observed":
        columns = zip(vars(self.known).values(), vars(other.known).values(), strict=True)
        known = Known(*map(np.concatenate, columns))
        return Observed(known, np.concatenate([self.outcome, other.outcome]))

    def distinct(self) -> tuple["Observed", Ints]:
        """Like baskets with equal outcomes once each, and which of those each basket is."""
        seen: dict[bytes, int] = {}
        rows = np.column_stack([self.outcome, self.known.facts()])
        first = [seen.setdefault(row.tobytes(), j) for j, row in enumerate(rows)]
        return self.take(list(seen.values())), np.searchsorted(list(seen.values()), first)


@dataclass(frozen=True)
class Fold:
    training: Observed
    held_out: Known
    labels: tuple[str, ...]
    """Of the held-out baskets; none for the full-data fit."""


def announced(known: Known, planned_size: Floats | None) -> Known:
    """A size that depends on the outcome is hidden with it: the design's stands in its place."""
    return known if planned_size is None else replace(known, size=planned_size)


def mask(
    everything: Observed,
    labels: Sequence[str],
    rows: Sequence[int],
    planned_size: Floats | None = None,
) -> Fold:
    """Drop the rows from the training set."""
    kept = np.ones(len(labels), dtype=bool)
    kept[list(rows)] = False
    held_out = announced(everything.known, planned_size).take(rows)
    return Fold(everything.take(np.flatnonzero(kept)), held_out, tuple(labels[r] for r in rows))
