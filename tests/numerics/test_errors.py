"""The routines that give every number its error."""

import numpy as np
import pytest
from scipy import signal, special, stats

from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.numerics.marginals import Tabulated, quantiles
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.trapezoid import UnresolvedError, tabulate
from loboo_stan.numerics.weights import Weights

CHAINS = Weights.of_chains(4000)


def autocorrelated(rng, rho=0.6):
    noise = rng.normal(size=(4, 1000))
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise).ravel()


def test_errors_of_autocorrelated_draws_match_their_real_spread():
    rng, averages, tails = np.random.default_rng(1), [], []
    for _ in range(200):
        draws = autocorrelated(rng)
        average = Estimate.log_average(CHAINS, draws / 2)
        averages.append((average.value - 1 / 8) / average.error)
        mixture = NormalMixture(CHAINS, 0.8 * draws, np.full(len(draws), 0.6))
        value, error = quantiles(mixture, np.array([0.9]))
        tails.append((value[0] - special.ndtri(0.9)) / error[0])
    for z in (averages, tails):
        assert np.mean(z) == pytest.approx(0, abs=0.25)
        assert np.std(z) == pytest.approx(1, abs=0.2)


def test_errors_from_the_same_draws_add_in_full_and_cancel():
    one = Estimate.log_average(CHAINS, autocorrelated(np.random.default_rng(2)))
    assert total([one] * 3).error == pytest.approx(3 * one.error)
    assert (one - one).random_error == 0
    assert (Estimate(1.0, bound=0.1) - Estimate(1.0, bound=0.2)).error == pytest.approx(0.3)


@pytest.mark.parametrize("density", [stats.norm(3, 0.02), stats.norm(-40, 3), stats.gumbel_r(0, 2)])
def test_the_trapezoid_rule_finds_its_own_range_and_step(density):
    grid = tabulate(lambda x: density.logpdf(x)[None], 0.5, (-1, 1), (-500, 500), 5e-4)
    assert np.exp(grid.log_values).sum() * grid.step == pytest.approx(1, abs=1e-6)
    levels = np.array([0.025, 0.5, 0.975])
    found, errors = quantiles(Tabulated(grid, lambda x: x), levels)
    assert (np.abs(found - density.ppf(levels)) < 5 * errors).all()
    assert (errors < 2e-3 * density.std()).all()


def test_an_integrand_that_does_not_die_away_is_refused():
    with pytest.raises(UnresolvedError):
        tabulate(lambda x: np.zeros((1, len(x))), 0.5, (-1, 1), (-50, 50), 0.02)
