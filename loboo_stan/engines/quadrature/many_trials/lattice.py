"""One lattice over the shared parameters for many trials, laid out from the most extreme."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.engines.quadrature.many_trials.trials import Rows
from loboo_stan.engines.quadrature.nodes import Nodes
from loboo_stan.engines.quadrature.posterior import Integrator
from loboo_stan.engines.quadrature.tau_axis import TauAxis
from loboo_stan.folds.masking import Observed, mask
from loboo_stan.model.points import Points
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Bools, Floats, Ints, log_sum
from loboo_stan.numerics.trapezoid import UnresolvedError

MOST_ENTRIES = 16_000_000
"""In any one array, which bounds a worker's memory."""
MOST_PILOT_FOLDS = 16
MOST_PILOTS_BETWEEN = 10
LEFT_OUT = 3e-7
"""The share of any pilot's posterior that lies off the lattice."""
FRINGE = 1e-5
"""The same, with the lattice's fringe."""


def own_effects(variant: Variant, outcome: Floats) -> Floats:
    """A rough `theta` of each basket that has patients, from its own outcome."""
    known = variant.everything.known
    return variant.model.likelihood(Observed(known, outcome)).own_estimate[:, known.size > 0]


def information(variant: Variant, outcome: Floats) -> Floats:
    endpoint, size = variant.model.endpoint, variant.everything.known.size
    return endpoint.resolution(size, endpoint.own_eta(outcome, size))


def distinct_baskets(variant: Variant, outcome: Floats) -> tuple[Observed, Ints]:
    """Baskets that differ in their outcome or in what is known of them, and which each one is."""
    known = variant.everything.known
    _, first, kind = np.unique(known.facts(), axis=0, return_index=True, return_inverse=True)
    pairs, row = np.unique(kind.ravel() + 1j * outcome, return_inverse=True)
    distinct = Observed(known.take(first[pairs.real.astype(int)]), pairs.imag.copy())
    return distinct, row.reshape(outcome.shape)


@dataclass(frozen=True)
class Lattice:
    points: Points
    log_prior: Floats
    """Of each node's cell, up to a constant."""
    marks: Floats
    """One column for each interleaved sub-lattice, then one for the fringe: 1 at its nodes."""
    pilot_means: Floats
    """The coefficients' posterior means in the pilots' fits."""
    _nodes: Nodes
    _kept: Bools

    @classmethod
    def covering(
        cls, variant: Variant, outcome: Floats, folds: Sequence[Rows], finer: int
    ) -> "Lattice":
        model, pilots = variant.model, outcome[_pilots(variant, outcome)]
        distinct, rows = distinct_baskets(variant, pilots)
        folds = [(), *[held for held in folds if held][:MOST_PILOT_FOLDS]]
        training = (np.delete(pilot, held) for held in folds for pilot in rows)
        counts = np.array(
            [np.bincount(t, minlength=len(distinct.outcome)) for t in training], float
        )
        ratios, spent = counts - counts[0], 0

        def tilts(points: Points) -> Floats:
            """Each pilot fit's likelihood over that of the first, which is the one integrated."""
            nonlocal spent
            if (spent := spent + len(points) * max(ratios.shape)) > 2 * MOST_ENTRIES:
                raise UnresolvedError("it needs too many nodes")
            return ratios @ model.log_marginal(distinct, points)

        first = Observed(variant.everything.known, pilots[0])
        integrator = Integrator(model, first, TauAxis.of(model, first.known, far_quantiles=False))
        nodes = integrator.integrate(mask(first, variant.labels, ()), tilts, finer).nodes
        log_likelihoods = counts @ model.log_marginal(distinct, nodes.points)
        log_prior = nodes.weights.log - log_likelihoods[0]
        kept, inner = np.zeros((2, len(log_prior)), dtype=bool)
        means = []
        for log_likelihood in log_likelihoods:
            log_mass = log_prior + log_likelihood
            mass = np.exp(log_mass - log_sum(log_mass))
            rising = np.sort(mass)
            cuts = rising[np.searchsorted(rising.cumsum()[:-1], [LEFT_OUT, FRINGE])]
            kept |= mass >= cuts[0]
            inner |= mass >= cuts[1]
            means.append(mass @ nodes.points.coefficients)
        batches = nodes.weights.batch[kept, None] == np.arange(nodes.weights.batches)
        marks = np.column_stack([batches, ~inner[kept]]).astype(float)
        return cls(nodes.points.take(kept), log_prior[kept], marks, np.array(means), nodes, kept)

    def spacing(self, design: Floats) -> Floats:
        return self._nodes.spacing(design)[self._kept]

    def error(self, shares: Floats) -> Floats:
        """Of each posterior, from its share under each of `marks`.

        Halving a trapezoid rule's step squares its error. Less lies beyond the fringe than on it.
        """
        batches = shares[:, :-1]
        return np.abs(batches - 1 / batches.shape[1]).sum(axis=1) ** 2 + shares[:, -1] / 2


def _pilots(variant: Variant, outcome: Floats) -> list[int]:
    """The most informative trial first, as it sets the step, then those at the extremes."""
    known, own = variant.everything.known, own_effects(variant, outcome)
    mean, sd = own.mean(axis=1), own.std(axis=1)
    seen = known.design[known.size > 0, 1:]
    slopes = own @ (seen - seen.mean(axis=0))
    lowest = [sd - mean, sd + mean, -mean, mean, -sd, *slopes.T, *-slopes.T]
    sharpness = information(variant, outcome).sum(axis=1)
    # Where baskets agree, the posterior of mu is narrow, so such trials are needed all along.
    gaps = int(min(np.ptp(mean) * np.sqrt(sharpness.max()) / 4, MOST_PILOTS_BETWEEN))
    between = np.linspace(mean.min(), mean.max(), gaps + 2)[1:-1]
    lowest = [-sharpness, *lowest, *(sd + 2 * np.abs(mean - each) for each in between)]
    return list(dict.fromkeys(int(each.argmin()) for each in lowest))
