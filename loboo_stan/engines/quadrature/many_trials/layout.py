"""Where the nodes of a row of equal `tau` lie: close wherever the baskets of some trial could make
a posterior sharp, and ever further apart from there to the ends of the priors.

The covariates' coefficients form a product grid, and each point of that has a line of `mu`. Along
an axis the position solves dx/di = step(x), so the trapezoid rule in i keeps its accuracy.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from loboo_stan.engines.quadrature.many_trials.baskets import (
    information,
    own_effects,
    with_patients,
)
from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.numerics.mixtures import SMOOTH_SD
from loboo_stan.numerics.trapezoid import UnresolvedError

WIDENED_STEP, FILTERED_STEP, SMOOTH_STEP = 0.4, 0.88, 0.95
"""In posterior sds. Where `tau` is 0, a basket's effect is a comb of spikes until it is widened
or, with covariates, filtered. Where `tau` is large it needs neither."""
GROWTH = 4.0
"""Far from the baskets, a posterior sd is taken to be this fraction of the distance."""
SCATTER = 0.22
"""Of the baskets' sd: under a robust model, some may agree well away from their trial's mean."""
FIRST_EXNEX_RADIUS = 0.68
"""With covariates nodes are many, and an extreme trial seldom has all its baskets exchangeable."""
SECOND_EXNEX_RADIUS = 2.0
"""Along `mu`. If only baskets with next to no events are exchangeable, it has a long tail. Where
the steps grow there, they leave a ripple that closer nodes do not remove."""
PRIOR_TAIL = 1e-7
MOST_STEPS = 2_000
MOST_NODES = 3_000_000


@dataclass(frozen=True)
class Row:
    """Arrays have one entry a node, but for the last three."""

    tau: float
    coefficients: Floats
    log_prior: Floats
    """Of each cell, given `tau`, up to a constant."""
    index: Ints
    """Along each axis."""
    spacing: Floats
    """Of `mu`."""
    outermost: Bools
    centre_steps: Floats
    """For each basket, the widest step that its centre takes in the middle of the row."""
    sd: float
    """The least that a centre's posterior has."""
    likely: Floats
    """The lowest and highest effect or centre that a pilot's data suggest."""

    def take(self, kept: Bools) -> "Row":
        names = "coefficients", "log_prior", "index", "spacing", "outermost"
        return replace(self, **{name: getattr(self, name)[kept] for name in names})


@dataclass(frozen=True)
class _Modes:
    """Where the pilots' posteriors lie, one row a `tau`."""

    tau: Floats
    weights: Floats
    """Each basket's information on its centre."""
    precision: Floats
    middle: Floats
    radius: Floats
    """How far from `middle` a sharp posterior may lie: in each coefficient, and then in the centre
    of each kind of basket."""

    @cached_property
    def shear(self) -> Floats:
        """How far the mode of `mu` falls as each coefficient rises."""
        return self.precision[:, 0] / self.precision[:, :1, 0]

    def sharpest(self, axis: int) -> Floats:
        """The precision of `mu`, or of another coefficient once `mu` is integrated out."""
        return (
            self.precision[:, axis, axis]
            - bool(axis) * (self.shear * self.precision[:, 0])[:, axis]
        )


class Layout:
    def __init__(self, pilots: TrialData, finer: int) -> None:
        """`finer` multiplies every precision."""
        self.structure = pilots.variant.model.structure
        self.second_try = finer == 3
        # A single row is cheap, and has no others to dilute its error.
        self.finer = finer * (3 if self.structure.tau_prior.fixed else 1)
        self.design, seen = pilots.variant.everything.known.design, with_patients(pilots)
        self.own, self.seen = own_effects(pilots), seen
        each = information(pilots)
        self.noise = 1 / each[each.sum(axis=1).argmax()]
        self.least_noise = 1 / each.max()
        df = self.structure.effects_df
        self.sharpening = 1.0 if df is None else 1 + 5 / df
        self.x, kind = np.unique(self.design, axis=0, return_inverse=True)
        self.kind = kind.ravel()
        """Each basket's row of `x`."""

    @cached_property
    def pooled_sd(self) -> float:
        return float((self.finer * self._weights(np.zeros(1)).sum()) ** -0.5)

    def width(self, tau: float) -> float:
        """The least length on which one basket's likelihood changes with its centre."""
        return float(np.sqrt((tau**2 / self.sharpening + self.least_noise) / self.finer))

    def step(self, sd: Floats | float, tau: Floats | float, narrowest: float) -> Floats:
        """From `narrowest` sds, where `tau` is 0, to `SMOOTH_STEP`."""
        gap = (np.minimum(tau / sd, 1e3) / SMOOTH_SD / self.sharpening) ** 2
        return sd * np.sqrt((narrowest**2 + gap) / (1 + gap / SMOOTH_STEP**2))

    def rows(self, tau: Floats) -> list[Row]:
        if not self.design.size:  # independent baskets share nothing
            zero, empty = np.zeros(1), np.zeros((1, 0))
            return [Row(0.0, empty, zero, empty, zero, zero > 0, zero, 0.0, zero)]
        modes, row = self._modes(tau), np.arange(len(tau))
        at, index = modes.middle, np.zeros(modes.middle.shape, dtype=int)
        cell, outermost, centre_steps = np.ones(len(tau)), tau < 0, 0 * modes.weights
        for axis in reversed(range(at.shape[1])):
            line, number, position, spacing, last = _march(*self._lines(modes, axis, row, at))
            row, at, index = row[line], at[line], index[line]
            at[:, axis], index[:, axis] = position, number
            cell, outermost = cell[line] * spacing, outermost[line] | last
            lever = np.abs(self.design[:, axis] - bool(axis) * modes.shear[:, [axis]])
            centre_steps = np.maximum(centre_steps, lever * spacing[~index.any(axis=1), None])
        by_node = at, self.structure.log_prior(at) + np.log(cell), index, spacing, outermost
        sd = (self.finer * modes.sharpest(0)) ** -0.5
        centres, radius = modes.middle @ self.x.T, modes.radius[:, at.shape[1] :]
        lowest = (centres - radius).min(axis=1, initial=self.own.min())
        likely = np.column_stack([lowest, (centres + radius).max(axis=1, initial=self.own.max())])
        return [
            Row(each, *by_node, centre_steps[k], sd[k], likely[k]).take(row == k)
            for k, each in enumerate(tau.tolist())
        ]

    def _lines(
        self, modes: _Modes, axis: int, row: Ints, at: Floats
    ) -> tuple[Callable[[Floats], Floats], Floats, Floats, Floats]:
        """Along an axis from each of the points `at`: the step, and the start and both ends."""
        prior, count, moved = self.structure, at.shape[1], at - modes.middle[row]
        location, scale, df = prior.location[axis], prior.scale[axis], prior.df[axis]
        start, sharpest = at[:, axis], modes.sharpest(axis)[row]
        if axis:
            apart, radius = -start[:, None], modes.radius[row, axis, None]
            weights = (sharpest - scale**-2)[:, None]
        else:
            apart, radius = moved @ self.x.T - start[:, None], modes.radius[row, count:]
            weights = (modes.weights @ np.eye(len(self.x))[self.kind])[row]
            start = start - (modes.shear[row] * moved).sum(axis=1)
        narrowest = WIDENED_STEP if count == 1 else FILTERED_STEP

        def step(x: Floats) -> Floats:
            precision = (weights * _near((x[..., None] + apart) / radius)).sum(axis=-1)
            precision += (1 + 8 / df) / (scale**2 + (x - location) ** 2 / df)
            precision += 1 / (((x - start) / GROWTH) ** 2 + 25 / sharpest)
            return self.step((self.finer * precision) ** -0.5, modes.tau[row], narrowest)

        tail = -scale * special.stdtrit(min(df, 1e9), PRIOR_TAIL)
        near = modes.radius[row, axis] + 3 * sharpest**-0.5
        low = np.minimum(location - tail, start - near)
        return step, start, low, np.maximum(location + tail, start + near)

    def _weights(self, tau: Floats) -> Floats:
        return 1 / (tau[:, None] ** 2 / self.sharpening + self.noise)

    def _modes(self, tau: Floats) -> _Modes:
        """By weighted least squares."""
        prior, design, weights = self.structure, self.design[self.seen], self._weights(tau)
        precision = (self.design.T * weights[:, None]) @ self.design + np.diag(prior.scale**-2.0)
        covariance, own = np.linalg.inv(precision), self.own - design @ prior.location
        fitted = (own * weights[:, None, self.seen]) @ design @ covariance
        scatters = (own - fitted @ design.T).std(axis=2) * np.sqrt(weights.sum(axis=1))[:, None]
        middle = (fitted.max(axis=1) + fitted.min(axis=1)) / 2
        directions = np.vstack([np.eye(design.shape[1]), self.x])
        sd = np.sqrt(((directions @ covariance) * directions).sum(axis=2))
        radius = 1.2 * np.abs((fitted - middle[:, None]) @ directions.T).max(axis=1)
        share = np.full(len(tau), SCATTER * np.sqrt(self.finer))
        if prior.robust:  # the further apart baskets lie, the less a trial's mean says of its modes
            in_widths = np.median(scatters, axis=1) / np.sqrt(len(design))
            share = np.maximum(share, np.minimum(in_widths / 8, 1.5))
        radius += sd * (3 + share * scatters.max(axis=1))[:, None]
        if prior.exnex and len(prior.names) > 1 and self.finer == 1:
            radius *= np.where(share > SCATTER, 1.0, FIRST_EXNEX_RADIUS)[:, None]
        if prior.exnex and len(prior.names) > 1 and self.second_try:
            radius[:, design.shape[1] :] *= SECOND_EXNEX_RADIUS
        return _Modes(tau, weights, precision, prior.location + middle, radius)


def _near(distance: Floats) -> Floats:
    """A smooth fall from 1 to 0, half-way at a distance of 1."""
    square = distance * distance
    return 1 / (1 + square * square)


def _march(
    step: Callable[[Floats], Floats], start: Floats, low: Floats, high: Floats
) -> tuple[Ints, Ints, Floats, Floats, Bools]:
    """Lines of nodes, both ways from each `start`, by the classical Runge-Kutta method. Of each
    node: its line, its index, its position and step, and whether it ends the line."""
    side, x = np.array([[-1.0], [1.0]]), np.stack([start, start])
    positions, steps, inside = list[Floats](), list[Floats](), list[Bools]()
    while (going := (x >= low) & (x <= high)).any():
        if len(steps) > min(MOST_STEPS, MOST_NODES / x.size):
            raise UnresolvedError("it needs too many nodes")
        first = step(x)
        second = step(x + side * first / 2)
        third = step(x + side * second / 2)
        positions, steps, inside = [*positions, x], [*steps, first], [*inside, going]
        x = x + going * side * (first + 2 * (second + third) + step(x + side * third)) / 6

    def lines(each: list[Floats]) -> Floats:
        return np.concatenate([np.array(each[:0:-1])[:, 0], np.array(each)[:, 1]]).T

    kept = np.pad(lines(inside), ((0, 0), (1, 1)))
    kept, last = kept[:, 1:-1], ~(kept[:, 2:] & kept[:, :-2])
    line, number = np.nonzero(kept)
    return line, number - len(steps) + 1, lines(positions)[kept], lines(steps)[kept], last[kept]
