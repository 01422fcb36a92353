"""Published priors whose tails no grid can hold, against sums written apart from the package."""

import numpy as np
import pytest
from scipy import linalg, special, stats

from tests.results import trials
from tests.results.trials import BERRY, ENGINES, exchangeable, exnex, normal
from tests.simulation import helpers

N, THRESHOLD, STEP = 10, 0.2, 0.04
THETA = special.logit(THRESHOLD) + STEP * (np.arange(-400, 400) + 0.5)
PMF = stats.binom.pmf(np.arange(N + 1), N, special.expit(THETA)[:, None])
"""The first and last rows stand for every effect beyond them."""
BEATING = PMF * (special.expit(THETA) > THRESHOLD)[:, None]
MU = normal(-1.3, 2)


@pytest.fixture(scope="module")
def berry():
    """The prior of each tau and mu, and given them P(y), and P(y, beating the threshold)."""
    edges = np.exp(np.arange(-9, 14, 0.125))
    prior = np.diff([*stats.invgamma.cdf(edges**2, BERRY["shape"], scale=BERRY["scale"]), 1])
    given, gaps = [], STEP * np.arange(len(THETA))
    for tau in [*edges[:-1] * np.exp(0.0625), 1e30]:
        cells = linalg.toeplitz(np.diff(special.ndtr((np.append(0 - STEP, gaps) + STEP / 2) / tau)))
        beyond = special.ndtr(-(gaps + STEP / 2) / tau)
        cells[:, 0] += beyond
        cells[:, -1] += beyond[::-1]
        given.append(cells @ np.hstack([PMF, BEATING]))
    return np.outer(prior, stats.norm.pdf(THETA, MU["mean"], MU["sd"])), *np.dsplit(
        np.array(given), 2
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("weight", [1, 0.5])
@pytest.mark.parametrize("counts", [(0, 0, 0, 4), (0, 0, 0), (2, 1, 5)])
def test_berrys_inverse_gamma(berry, counts, weight, engine):
    prior, marginal, beating = berry
    apart = (1 - weight) * stats.norm.pdf(THETA, 0, 2) * STEP
    marginal, beating = weight * marginal + apart @ PMF, weight * beating + apart @ BEATING
    model = (exchangeable if weight == 1 else exnex)(mu=MU, tau_squared=BERRY)
    keys = {"decision": {"threshold": THRESHOLD, "probability": 0.9}, "computation": trials.SHORT}
    found = trials.primary("binomial", [(y, N) for y in counts], model, engine, **keys)
    for j, (y, check) in enumerate(zip(counts, found.baskets, strict=True)):
        others = [*counts[:j], *counts[j + 1 :]]
        posterior = prior * marginal[..., others].prod(axis=2)
        predicted = np.tensordot(posterior / posterior.sum(), marginal, 2)
        assert check.distribution.probabilities == pytest.approx(predicted, abs=5e-4)
        assert check.log_score == pytest.approx(np.log(predicted[y]), abs=0.01)
        chance = (posterior * beating[..., y]).sum() / (posterior * marginal[..., y]).sum()
        assert found.full_fit.decisions[j].probability == pytest.approx(chance, abs=1e-3)
        if weight == 1:
            assert check.absurd_tau or any(others)
            assert check.absurd_tau is None or not all(others)


@pytest.mark.parametrize("structure", [exchangeable, exnex])
def test_every_null_trial_is_simulated_under_it(structure):
    model = structure(mu=normal(-1.34, 10), tau_squared=BERRY)
    design = helpers.design([N] * 4, [0.05] * 4, model, simulation={"trials": 300})
    results = helpers.simulated(design)
    found = results.simulation["s"]["m"]
    assert (results.failures, found.trials, found.failed) == ([], 300, 0)
    assert found.diagnostics.largest_error < 1e-3


@pytest.mark.parametrize("rows", [[(8, 19), (1, 10)], [(0, 19), (3, 10)], [(0, 19), (10, 10)]])
def test_a_cauchy_prior_on_mu_with_two_baskets(rows):
    """Holding out one leaves mu as heavy-tailed as its prior, if the other has none or all."""
    u = np.linspace(-14, 14, 1401)
    mu, (z, shares) = np.sinh(u), special.roots_hermitenorm(60)
    rates = special.expit(mu[:, None] + 0.5 * z).clip(1e-200)
    each = [stats.binom.pmf(y, n, rates) @ shares / shares.sum() for y, n in rows]
    prior = stats.cauchy.pdf(mu, 0, 2.5) * np.cosh(u)
    model = exchangeable(trials.student_t(1, 0, 2.5), trials.fixed(0.5))
    found = trials.primary("binomial", rows, model)
    for check, other in zip(found.baskets, each[::-1], strict=True):
        score = np.log(prior @ (each[0] * each[1]) / (prior @ other))
        assert check.log_score == pytest.approx(score, abs=1e-4)
    unknown_tau = trials.primary("binomial", rows, exchangeable(trials.student_t(1, 0, 2.5)))
    assert unknown_tau.mcse["elpd"] < 1e-3
