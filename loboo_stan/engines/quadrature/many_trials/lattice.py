"""One lattice over the shared parameters for many trials: the nodes that the most extreme need."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from loboo_stan.engines.quadrature.many_trials.baskets import distinct_baskets, pilots
from loboo_stan.engines.quadrature.many_trials.centres import Centres
from loboo_stan.engines.quadrature.many_trials.layout import Layout, Row
from loboo_stan.engines.quadrature.many_trials.small_tau import TauRule
from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.mixtures import SMOOTH_SD, widening
from loboo_stan.numerics.trapezoid import UnresolvedError

MOST_ENTRIES = 16_000_000
"""In any one array, which bounds a worker's memory."""
MOST_PILOT_FOLDS = 16
LEFT_OUT = 1e-6
"""At most this share of any pilot's posterior lies off the lattice."""
FRINGE = 3e-5
"""The same, with the lattice's fringe."""
ENTRIES_AT_ONCE = 1_000_000
NEGLIGIBLE = 1e-12
"""A node's share of its row."""
TINY_TAU, SMALL_TAU = 0.01, (1.3, 0.65)
"""In sds of the pooled estimate. The first stands for any less; rows below the others may merge."""
MOST_CHANGE = 1e-5
"""Of any pilot fit's log evidence, when they do."""
LEAST_LOG_LIKELIHOOD = -100.0
"""Below a basket's peak, where likelihoods are interpolated and multiplied."""


@dataclass(frozen=True)
class Lattice:
    """Arrays have one entry a node."""

    log_prior: Floats
    """Of each node's cell, up to a constant."""
    marks: Floats
    """Columns whose posterior means give the `error`, after a first one of 1."""
    points: Points
    """Where baskets are integrated, with their centre as the one coefficient. Without covariates
    these are the nodes."""
    spacing: Floats
    """Between the centres of `points`."""
    rows: list[tuple[slice, slice, Centres]]
    """With covariates, the nodes and the `points` at each `tau`."""
    likely_centres: Floats
    """The lowest and highest posterior mean of any basket's centre in the pilots' fits."""

    @classmethod
    def covering(cls, data: TrialData, finer: int) -> "Lattice":
        fits = _PilotFits(data.take(pilots(data)), finer)
        rule, design = fits.tau_rule(), fits.layout.design
        found, weights = fits.rows(rule.tau), fits.row_weights(rule)
        weights = np.exp(weights - log_sum(weights, axis=1)[:, None]).T
        by_pilot = weights.reshape(len(found), len(fits.data), -1).max(axis=2)
        tops = [
            (w[:, None] * each.shares).max(axis=0) for w, each in zip(by_pilot, found, strict=True)
        ]
        means = np.einsum("rf,rfp->fp", weights, [each.means for each in found])
        rising = np.sort(np.concatenate(tops))
        least, inner = rising[np.searchsorted(rising.cumsum()[:-1], [LEFT_OUT, FRINGE])]
        rows, log_prior, marks = [], [], []
        for k, top in enumerate(tops):
            if (kept := top >= least).any():
                rows.append(row := found[k].row.take(kept))
                log_prior.append(rule.log_prior[k] + row.log_prior)
                marks.append(_marks(row, row.outermost | (top[kept] < inner), rule.alternating[k]))
        common = np.concatenate(log_prior), np.vstack(marks)
        likely = np.quantile(means @ design.T, [0, 1])
        if design.shape[1] < 2:
            points = Points.joined([_points(row.tau, row.coefficients) for row in rows])
            return cls(*common, points, np.concatenate([r.spacing for r in rows]), [], likely)
        _refuse_above(len(common[0]) * len(fits.layout.x) * 3)
        centres = [Centres.of(row, fits.layout) for row in rows]
        each = [_points(r.tau, c.values[:, None]) for r, c in zip(rows, centres, strict=True)]
        parts = list(zip(_slices(log_prior), _slices(each), centres, strict=True))
        spacing = np.concatenate([c.spacing for c in centres])
        return cls(*common, Points.joined(each), spacing, parts, likely)

    def error(self, sums: Floats) -> Floats:
        """Of each posterior, from its weighted sums of the `marks`.

        Less lies beyond the fringe than on it, and halving a trapezoid rule's step squares its
        error. What widening or filtering leaves is in proportion to the highest frequencies.
        """
        means = np.abs(sums / sums[:, :1])
        return means[:, 1] / 2 + (means[:, 2:-2] ** 2).sum(axis=1) + np.hypot(*means.T[-2:]) / 8


def _marks(row: Row, fringe: Floats, alternating: float) -> Floats:
    signs = (-1.0) ** row.index
    if not signs.size:
        high = 0 * fringe, 0 * fringe
    elif signs.shape[1] == 1:
        added = widening(np.array(row.tau), row.spacing) / (SMOOTH_SD * row.spacing) ** 2
        phase = np.pi / 2 * row.index[:, 0]
        high = added**4 * np.cos(phase), added**4 * np.sin(phase)
    else:
        left = np.exp(-0.5 * np.minimum(np.pi * row.tau / row.spacing, 20) ** 2)
        high = left * signs[:, 0], left * signs[:, 1:].sum(axis=1)
        signs = np.column_stack([signs, signs.prod(axis=1)])
    return np.column_stack([1 + 0 * fringe, fringe, alternating + 0 * fringe, signs, *high])


def _points(tau: float, centres: Floats) -> Points:
    return Points(np.full(len(centres), tau), centres)


def _slices(parts: list[Floats] | list[Points]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, parts)]).tolist())]


def _refuse_above(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise UnresolvedError("it needs too many nodes")


@dataclass(frozen=True)
class _FittedRow:
    row: Row
    log_evidences: Floats
    means: Floats
    """Of the coefficients, one row a fit."""
    shares: Floats
    """Of the row's mass at each node, one row a pilot: the most that any of its fits has."""


class _PilotFits:
    """The whole of each pilot trial, and its first few folds."""

    def __init__(self, data: TrialData, finer: int) -> None:
        self.data, self.model, self.layout = data, data.variant.model, Layout(data, finer)
        self.finer = finer
        self.distinct, self.baskets = distinct_baskets(data)
        folds = [(), *list(dict.fromkeys(data.held_with))[:MOST_PILOT_FOLDS]]
        every = np.arange(data.outcome.shape[1])
        self.training = np.array([~np.isin(every, held) for held in folds], dtype=float)
        self._found: dict[float, _FittedRow] = {}
        self._spent = 0

    def tau_rule(self) -> TauRule:
        axis = TauAxis.of(self.model, self.data.observed(0).known, far_quantiles=False)
        sd = self.layout.pooled_sd

        def rule_at(t: Floats) -> TauRule:
            tiny = 0.0 if axis.prior.fixed else TINY_TAU * sd
            return TauRule(np.maximum(axis.tau(t), tiny), axis.log_prior(t), 0 * t)

        widest = self.data.observed(int(np.ptp(self.layout.own, axis=1).argmax()))
        grid = axis.tabulate(lambda t: self.row_weights(rule_at(t)), self.model, widest)
        parts = 1 + (self.finer > 1)
        index = np.arange(parts * grid.index[0], parts * grid.index[-1] + 1)
        whole = rule_at(index * grid.step / parts)
        whole.alternating[:] = (-1.0) ** index * (len(index) > 1)
        exact = log_sum(self.row_weights(whole), axis=1)
        for limit in SMALL_TAU:
            rule = whole.merged(limit * sd)
            change = log_sum(self.row_weights(rule), axis=1) - exact
            if np.abs(change).max() < MOST_CHANGE:
                return rule
        return whole

    def row_weights(self, rule: TauRule) -> Floats:
        """Their logs, one row a fit."""
        return np.transpose([each.log_evidences for each in self.rows(rule.tau)]) + rule.log_prior

    def rows(self, tau: Floats) -> list[_FittedRow]:
        if len(new := np.setdiff1d(tau, list(self._found))):
            self._found |= {row.tau: self._fitted(row) for row in self.layout.rows(new)}
        return [self._found[each] for each in tau.tolist()]

    def _fitted(self, row: Row) -> _FittedRow:
        log_evidences, means, shares = [], [], []
        for log_likelihoods in self._log_likelihoods(row):
            mass = self.training @ np.ascontiguousarray(log_likelihoods) + row.log_prior
            mass -= (peaks := mass.max(axis=2, keepdims=True))
            np.exp(np.maximum(mass, -100.0, out=mass), out=mass)
            mass /= (total := mass.sum(axis=2, keepdims=True))
            log_evidences.append((peaks + np.log(total)).ravel())
            means.append(mass.reshape(-1, mass.shape[2]) @ row.coefficients)
            shares.append(mass.max(axis=1))
        kept = (every := np.vstack(shares)).max(axis=0) > NEGLIGIBLE
        self._spent += every.size
        _refuse_above(self._spent // 8)
        found = np.concatenate(log_evidences), np.vstack(means), every[:, kept].astype(np.float32)
        return _FittedRow(row.take(kept), *found)

    def _log_likelihoods(self, row: Row) -> Iterator[Floats]:
        """By pilot, basket and node, for a few pilots at a time."""
        _refuse_above(entries := len(row.log_prior) * self.baskets.shape[1])
        at_once = max(ENTRIES_AT_ONCE // entries, 1)
        blocks = np.split(self.baskets, range(at_once, len(self.baskets), at_once))
        if row.coefficients.shape[1] < 2:
            table = self.model.log_marginal(self.distinct, _points(row.tau, row.coefficients))
            yield from (np.maximum(table[block], -1e6) for block in blocks)
            return
        centres = Centres.of(row, self.layout)
        table = self.model.log_marginal(self.distinct, _points(row.tau, centres.values[:, None]))
        peaks = table.max(axis=1, keepdims=True)
        table = np.exp(np.maximum(table - peaks, LEAST_LOG_LIKELIHOOD))
        for block in blocks:
            each = [to @ table[own].T for own, to in zip(block.T, centres.to_nodes, strict=True)]
            yield np.log(np.abs(each) + 1e-300).transpose(2, 0, 1) + peaks[block]
