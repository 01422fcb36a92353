"""Many trials of one design, and what is wanted of each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats, Ints

Rows = tuple[int, ...]


@dataclass(frozen=True)
class ManyTrials:
    variant: Variant
    threshold: Floats | None
    """Each basket's decision threshold, as an effect."""
    outcome: Floats
    """One row a trial and one column a basket, like `true_theta`."""
    true_theta: Floats

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, kept: Ints | slice) -> "ManyTrials":
        return replace(self, outcome=self.outcome[kept], true_theta=self.true_theta[kept])

    @cached_property
    def held_with(self) -> list[Rows]:
        """For each basket, the baskets of its fold."""
        by_row = {
            row: group.rows for group in self.variant.partitions.headline for row in group.rows
        }
        return [by_row[row] for row in sorted(by_row)]


@dataclass(frozen=True)
class Probabilities:
    """One row a trial and one column a basket."""

    below_threshold: Floats
    below_truth: Floats
    estimate: Floats
    """The posterior mean of the mean outcome."""
    p_lower: Floats
    log_score: Floats
    error: Floats
    """The largest numerical error of the probabilities and the log score."""

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Probabilities":
        return cls(*np.zeros((6, *shape)))

    def fill(self, rows: Ints, found: "Probabilities", kept: Ints | slice = slice(None)) -> None:
        for name, array in vars(self).items():
            array[rows] = getattr(found, name)[kept]
