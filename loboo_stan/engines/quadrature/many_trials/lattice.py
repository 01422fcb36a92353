"""One lattice over the shared parameters for many trials, laid out from the most extreme."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from loboo_stan.engines.quadrature.many_trials.small_tau import merge_small_tau
from loboo_stan.engines.quadrature.many_trials.trials import Rows, TrialData
from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.posterior import Integrator
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.folds.masking import Known, Observed, mask
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.points import Points
from loboo_stan.numerics.arrays import Bools, Floats, Ints, distinct_rows, log_sum
from loboo_stan.numerics.trapezoid import UnresolvedError

MOST_ENTRIES = 16_000_000
"""In any one array, which bounds a worker's memory."""
MOST_PILOT_FOLDS = 16
MOST_PILOTS_BETWEEN = 10
LEFT_OUT = 3e-7
"""The share of any pilot's posterior that lies off the lattice."""
FRINGE = 1e-5
"""The same, with the lattice's fringe."""
SMALL_VARIANCE = 0.1
"""Of `tau`, in variances of the pooled estimate. The rows below it are tried as one."""


def own_effects(data: TrialData) -> Floats:
    """A rough `theta` of each basket that has patients in any trial, from its own outcome. In a
    trial where it has none, it gets the others' mean."""
    known, seen = data.variant.everything.known, data.size > 0
    own = data.endpoint.own_eta(data.outcome, data.size) - known.offset
    mean = (own * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
    return np.where(seen, own, mean[:, None])[:, _with_patients(data)]


def _with_patients(data: TrialData) -> Bools:
    seen = np.any(data.size > 0, axis=0)
    return seen if seen.any() else ~seen


def information(data: TrialData) -> Floats:
    endpoint = data.endpoint
    return endpoint.resolution(data.size, endpoint.own_eta(data.outcome, data.size))


def kinds(known: Known) -> tuple[Ints, Ints]:
    """Of baskets that are alike to the model, sizes and control arms aside: the first of each, and
    each one's."""
    facts = replace(known, size=np.zeros(len(known)), control=known.control[:, 2:]).facts()
    _, first, kind = np.unique(facts, axis=0, return_index=True, return_inverse=True)
    return first, kind.ravel()


def distinct_baskets(data: TrialData) -> tuple[Observed, Ints]:
    """Baskets that differ in their outcome or in what is known of them, and which each one is."""
    known = data.variant.everything.known
    first, kind = kinds(known)
    control = data.known_control.reshape(data.outcome.size, known.control.shape[1])
    columns = data.size.ravel(), data.outcome.ravel(), *control.T[:2]
    ranks = (np.searchsorted(np.unique(each), each) for each in columns)
    at, row = distinct_rows(np.column_stack([np.tile(kind, len(data)), *ranks]))
    distinct = known.take(first[kind[at % len(known)]])
    distinct = replace(distinct, size=data.size.flat[at], control=control[at])
    return Observed(distinct, data.outcome.flat[at]), row.reshape(data.outcome.shape)


@dataclass
class _PilotFits:
    """Their log likelihoods, one row a fit."""

    model: HierarchicalModel
    distinct: Observed
    counts: Floats
    """How many of each distinct basket each fit has."""
    _found: list[tuple[Points, Floats]] = field(default_factory=list)
    _spent: int = 0

    def at(self, points: Points) -> Floats:
        return self.counts @ self.model.log_marginal(self.distinct, points)

    def tilts(self, points: Points) -> Floats:
        """Each fit's likelihood over that of the first, which is the one integrated."""
        self._spent += len(points) * max(self.counts.shape)
        if self._spent > 2 * MOST_ENTRIES:
            raise UnresolvedError("it needs too many nodes")
        self._found.append((points, found := self.at(points)))
        return found - found[0]

    def found_at(self, points: Points) -> Floats:
        """`at`, for points that are all among those that `tilts` was given."""
        every = Points.joined([*(each for each, _ in self._found), points])
        table = np.column_stack([every.tau, every.coefficients])
        _, first, which = np.unique(table, axis=0, return_index=True, return_inverse=True)
        return np.hstack([each for _, each in self._found])[:, first[which.ravel()[-len(points) :]]]


@dataclass(frozen=True)
class Lattice:
    points: Points
    log_prior: Floats
    """Of each node's cell, up to a constant."""
    marks: Floats
    """One column for each interleaved sub-lattice, then one for the fringe: a node's share."""
    pilot_means: Floats
    """The coefficients' posterior means in the pilots' fits."""
    _nodes: Nodes
    _kept: Ints

    @classmethod
    def covering(cls, data: TrialData, folds: Sequence[Rows], finer: int) -> "Lattice":
        variant, model, pilots = data.variant, data.variant.model, data.take(_pilots(data))
        distinct, rows = distinct_baskets(pilots)
        folds = [(), *[held for held in folds if held][:MOST_PILOT_FOLDS]]
        training = (np.delete(pilot, held) for held in folds for pilot in rows)
        counts = np.array(
            [np.bincount(t, minlength=len(distinct.outcome)) for t in training], float
        )
        fits = _PilotFits(model, distinct, counts)
        first = pilots.observed(0)
        axis = TauAxis.of(model, first.known, far_quantiles=False)
        integrator = Integrator(model, first, axis)
        nodes = integrator.integrate(mask(first, variant.labels, ()), fits.tilts, finer).nodes
        small = np.sqrt(SMALL_VARIANCE / information(pilots).sum(axis=1).max())
        rule = merge_small_tau(nodes, axis, small, fits.found_at(nodes.points), fits.at)
        kept, inner = np.zeros((2, len(rule.log_prior)), dtype=bool)
        means = []
        for log_likelihood in rule.log_likelihoods:
            log_mass = rule.log_prior + log_likelihood
            mass = np.exp(log_mass - log_sum(log_mass))
            rising = np.sort(mass)
            cuts = rising[np.searchsorted(rising.cumsum()[:-1], [LEFT_OUT, FRINGE])]
            kept |= mass >= cuts[0]
            inner |= mass >= cuts[1]
            means.append(mass @ rule.points.coefficients)
        marks = np.column_stack([rule.batches, ~inner])[kept]
        points, log_prior = rule.points.take(kept), rule.log_prior[kept]
        return cls(points, log_prior, marks, np.array(means), nodes, rule.source[kept])

    def spacing(self, design: Floats) -> Floats:
        return self._nodes.spacing(design)[self._kept]

    def error(self, shares: Floats) -> Floats:
        """Of each posterior, from its share under each of `marks`.

        Halving a trapezoid rule's step squares its error. Less lies beyond the fringe than on it.
        """
        batches = shares[:, :-1]
        return np.abs(batches - 1 / batches.shape[1]).sum(axis=1) ** 2 + shares[:, -1] / 2


def _pilots(data: TrialData) -> Ints:
    """The most informative trial first, as it sets the step, then those at the extremes."""
    known, own = data.variant.everything.known, own_effects(data)
    mean, sd = own.mean(axis=1), own.std(axis=1)
    seen = known.design[_with_patients(data), 1:]
    slopes = own @ (seen - seen.mean(axis=0))
    lowest = [sd - mean, sd + mean, -mean, mean, -sd, *slopes.T, *-slopes.T]
    sharpness = information(data).sum(axis=1)
    # Where baskets agree, the posterior of mu is narrow, so such trials are needed all along.
    gaps = int(min(np.ptp(mean) * np.sqrt(sharpness.max()) / 4, MOST_PILOTS_BETWEEN))
    between = np.linspace(mean.min(), mean.max(), gaps + 2)[1:-1]
    lowest = [-sharpness, *lowest, *(sd + 2 * np.abs(mean - each) for each in between)]
    return np.array(list(dict.fromkeys(int(each.argmin()) for each in lowest)))
