"""The routines that give every number its error."""

import numpy as np
import pytest
from loboo_stan.numerics.bridge import log_constants
from scipy import signal, special, stats

from loboo_stan.numerics.estimates import Estimate, total
from loboo_stan.numerics.marginals import Drawn, Tabulated, quantiles
from loboo_stan.numerics.trapezoid import UnresolvedError, tabulate
from loboo_stan.numerics.weights import Weights, batches


def even_weights(chains=4, draws=1000):
    return Weights.of(np.zeros(chains * draws), *batches(chains, draws), sampled=True)


def autocorrelated(rng, rho=0.6):
    noise = rng.normal(size=(4, 1000))
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise).ravel()


def test_errors_of_autocorrelated_draws_match_their_real_spread():
    rng, weights, averages, tails = np.random.default_rng(1), even_weights(), [], []
    for _ in range(200):
        draws = autocorrelated(rng)
        average = Estimate.log_average(weights, draws / 2)
        averages.append((average.value - 1 / 8) / average.error)
        value, error = quantiles(Drawn(draws, weights), np.array([0.9]))
        tails.append((value[0] - special.ndtri(0.9)) / error[0])
    for z in (averages, tails):
        assert np.mean(z) == pytest.approx(0, abs=0.25)
        assert np.std(z) == pytest.approx(1, abs=0.2)


def test_errors_from_the_same_draws_add_in_full_and_cancel():
    one = Estimate.log_average(even_weights(), autocorrelated(np.random.default_rng(2)))
    assert total([one] * 3).error == pytest.approx(3 * one.error)
    assert (one - one).error == 0
    assert (Estimate(1.0, bound=0.1) - Estimate(1.0, bound=0.2)).error == pytest.approx(0.3)


def bridged(rng, means, sds):
    part, parts = batches(2, 500)
    draws = rng.normal(means, sds, (1000, len(means))).T.ravel()
    log_densities = -0.5 * ((draws - np.c_[means]) / np.c_[sds]) ** 2
    counts = np.full(len(means), 1000)
    return log_constants(log_densities, counts, np.tile(part, len(means)), parts)


def test_bridging_finds_normalising_constants_and_their_errors():
    rng, sds = np.random.default_rng(3), [1, 2, 0.5]
    runs = [bridged(rng, [0, 1.5, -1], sds) for _ in range(150)]
    for k in (1, 2):
        z = [(run[k].value - np.log(sds[k])) / run[k].error for run in runs]
        assert np.mean(z) == pytest.approx(0, abs=0.25)
        assert np.std(z) == pytest.approx(1, abs=0.2)


def test_a_bridge_between_draws_that_never_meet_says_so():
    assert bridged(np.random.default_rng(4), [0, 40], [1, 1])[1].error == np.inf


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
