"""Many trials of one design, and what is wanted of each: at its end, or at a look."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.folds.looks import Looks
from loboo_stan.folds.masking import Observed
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Bools, Floats, Ints

Rows = tuple[int, ...]
Ending = tuple[Looks, int]
"""A basket's looks, and its outcome's rank among those that they allow."""


@dataclass(frozen=True)
class TrialData:
    variant: Variant
    outcome: Floats
    """One row a trial and one column a basket, like every field in `by_trial`."""
    size: Floats
    control: Floats | None = field(default=None, kw_only=True)
    """Each control arm's outcome and size, along a third axis."""

    by_trial: ClassVar[tuple[str, ...]] = ("outcome", "size")

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, kept: Ints | slice) -> Self:
        names = [*self.by_trial, *["control"] * (self.control is not None)]
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    @cached_property
    def known_control(self) -> Floats:
        """`Known.control` of each trial."""
        found = np.tile(self.variant.everything.known.control, (len(self), 1, 1))
        if self.control is not None:
            found[..., :2] = self.control
        return found

    @cached_property
    def endpoint(self) -> Endpoint:
        return self.variant.model.endpoint.given(self.known_control)

    def observed(self, trial: int) -> Observed:
        known = replace(
            self.variant.everything.known, size=self.size[trial], control=self.known_control[trial]
        )
        return Observed(known, self.outcome[trial])

    def alone(self, trial: int) -> Variant:
        """The model with one trial's data, as `run` would have it."""
        return self.variant.with_data(self.observed(trial), self.variant.folder)

    def distinct(self, *more: Ints) -> list[Ints]:
        """The trials that have each distinct set of data."""
        data = np.hstack([self.outcome, self.size, *self.known_control.T[:2].swapaxes(1, 2), *more])
        twin = np.unique(data, axis=0, return_inverse=True)[1].ravel()
        order = np.argsort(twin, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(twin[order])) + 1) if len(self) else []

    @cached_property
    def size_patterns(self) -> tuple[Floats, Ints]:
        """The distinct rows of `size`, and which each trial has: a lone 0 if all have the same."""
        if (self.size == self.size[0]).all():
            return self.size[:1], np.zeros(1, dtype=int)
        sizes, which = np.unique(self.size, axis=0, return_inverse=True)
        return sizes, which.ravel()

    def size_of(self, basket: int) -> Floats:
        sizes, which = self.size_patterns
        return sizes[which, basket]

    @cached_property
    def held_with(self) -> list[Rows]:
        """For each basket, the baskets of its fold."""
        by_row = {
            row: group.rows for group in self.variant.partitions.headline for row in group.rows
        }
        return [by_row[row] for row in sorted(by_row)]


@dataclass(frozen=True)
class ManyTrials(TrialData):
    """At their end."""

    threshold: Floats | None
    """Each basket's decision threshold, as an effect."""
    true_theta: Floats
    ending: Ints
    """A place in `endings`, or -1 for a basket that is predicted at its actual size."""
    endings: list[Ending]

    by_trial = ("outcome", "size", "true_theta", "ending")


@dataclass(frozen=True)
class AtLook(TrialData):
    """At a look. A basket that is judged has the same size in every trial."""

    judged: Bools
    thresholds: Floats
    """One row a basket and one column a rule, as effects."""
    levels: Floats | None
    """By rule, the probability below its threshold at which it turns, if `turns` are wanted."""

    by_trial = ("outcome", "size", "judged")

    @cached_property
    def held_with(self) -> list[Rows]:
        return [(row,) for row in range(self.outcome.shape[1])]


@dataclass(frozen=True)
class Found:
    """One row a trial and one column a basket."""

    error: Floats
    """The largest numerical error of the probabilities, and of any log score."""

    def fill(self, rows: Ints, found: Self, kept: Ints | slice = slice(None)) -> None:
        for name, array in vars(self).items():
            array[rows] = getattr(found, name)[kept]


@dataclass(frozen=True)
class Probabilities(Found):
    below_threshold: Floats
    below_truth: Floats
    estimate: Floats
    """The posterior mean of the mean outcome, on the scale of its errors."""
    p_lower: Floats
    log_score: Floats
    p_lowest: Floats
    p_highest: Floats
    """The held-out probabilities of the two most extreme outcomes: 0 where there is none."""

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Probabilities":
        return cls(*np.zeros((8, *shape)))


@dataclass(frozen=True)
class LookProbabilities(Found):
    """With the rules along a third axis."""

    below_threshold: Floats
    turns: Floats
    """The fewest responders that would have brought `below_threshold` under the rule's level."""
    margin: Floats
    """How near to the level it comes, with that many responders or one fewer."""

    @classmethod
    def blank(cls, trials: AtLook) -> "LookProbabilities":
        shape = trials.outcome.shape
        return cls(np.zeros(shape), *np.zeros((3, *shape, trials.thresholds.shape[1])))

    def set_turns(
        self, at: tuple[Ints, int, int], below: Floats, outcome: Floats, level: float
    ) -> None:
        """`below` has a column for each count. It falls along them, but has lost its digits at
        counts that are all but impossible, so the search goes outward from the observed one."""
        counts, own = np.arange(below.shape[1]), outcome.astype(int)[:, None]
        over = below > level
        first_under = np.where(~over & (counts > own), counts, len(counts)).min(axis=1)
        last_over = np.where(over & (counts < own), counts, -1).max(axis=1)
        turns = np.where(np.take_along_axis(over, own, 1)[:, 0], first_under, last_over + 1)
        beside = np.clip(turns[:, None] + [-1, 0], 0, counts[-1])
        self.turns[at] = turns
        self.margin[at] = np.abs(np.take_along_axis(below, beside, 1) - level).min(axis=1)
