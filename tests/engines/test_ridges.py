"""EXNEX with a covariate on sharp baskets: each basket raises a ridge, and each pair a mode."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from loboo_stan.baskets import read_baskets
from loboo_stan.engines.quadrature import lattice, tiles
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.engines.stan.modes import Modes
from loboo_stan.engines.stan.sharpening import sharpen
from loboo_stan.model.variants import FULL, planned
from loboo_stan.plan import plan_from_mapping
from tests.results import trials

ESTIMATES, X, SE = np.array([0.2, -0.9, -0.7, -0.3]), np.array([-1.2, 1.8, -1.8, 0.2]), 0.02


def variant_with(tau):
    model = trials.exnex(
        0.8, trials.normal(0, 2), tau=tau, covariates={"x": {"prior": trials.normal(0, 1)}}
    )
    rows = [(estimate, SE) for estimate in ESTIMATES.tolist()]
    source = plan_from_mapping(trials.mapping("normal", rows, model, "stan", {"x": X.tolist()}))
    return planned(source.plan, read_baskets(source))[0]


def test_importance_sampling_alone_gives_the_sum_over_exchangeable_subsets():
    variant, tau = variant_with(trials.fixed(0.03)), 0.03
    design, terms = variant.everything.known.design, []
    for inside in map(np.array, itertools.product([False, True], repeat=len(X))):
        shared = np.outer(inside, inside) * (design * [4, 1] @ design.T)
        covariance = shared + np.diag(SE**2 + np.where(inside, tau**2, 4))
        prior = np.log(np.where(inside, 0.8, 0.2)).sum()
        terms.append(prior + stats.multivariate_normal(cov=covariance).logpdf(ESTIMATES))
    exact = special.logsumexp(terms) + np.log(2 * np.pi * 2)  # the priors' constants are left out
    modes = Modes.of(variant.model, variant.everything)
    found = sharpen(variant.model, variant.fold(FULL), modes, None, seed=1).log_evidence
    assert found.error < 0.002
    assert found.value == pytest.approx(exact, abs=4 * found.error)


def test_a_lattice_far_too_large_is_refused_from_a_small_part_of_it(monkeypatch):
    made, points = [], tiles.TileTable.points

    def counted(*given):
        found = points(*given)
        made.append(len(found[0]))
        return found

    monkeypatch.setattr(tiles.TileTable, "points", counted)
    refusal = QuadratureEngine(variant_with(trials.half_normal(0.05))).posterior(FULL)
    assert "more than 2,000,000 nodes" in refusal
    assert sum(made) < lattice.MOST_NODES / 3
