"""The two shortcuts for very many points give what the long way gives."""

import numpy as np
import pytest
from scipy import special

from loboo_stan.endpoints.binomial import Binomial
from loboo_stan.endpoints.poisson import Poisson
from loboo_stan.numerics import condensing
from loboo_stan.numerics.chebyshev import Interpolant
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import RANDOM_BATCHES, Weights
from loboo_stan.predictions.distribution import distribution

COUNTS = [(Binomial(), 0, 5), (Binomial(), 300, 3000), (Poisson(), 41, 2), (Poisson(), 3e9, 1e9)]


def interpolant(endpoint, count, size, calls):
    def exact(mean, sd):
        calls.append(mean.size)
        return endpoint.log_marginal(count, size, mean, sd)

    own = endpoint.own_eta(count, size)
    return Interpolant(exact, float(own), float(endpoint.resolution(size, own)) ** -0.5)


@pytest.mark.parametrize("basket", COUNTS)
def test_an_interpolant_is_accurate_and_no_point_affects_another(basket):
    rng, calls = np.random.default_rng(1), []
    mean = np.append(rng.normal(0, 2, 1500), [0.0, 1e9, -30.0])
    sd = np.append(np.exp(rng.normal(-1, 2, 1500)), [0.0, 1.0, 1e120])
    together = interpolant(*basket, calls)
    found = together(mean, sd)
    assert found == pytest.approx(basket[0].log_marginal(*basket[1:], mean, sd), 1e-7, 2e-6)
    calls.clear()
    assert (together(mean, sd) == found).all() and sum(calls) < 0.1 * len(mean)
    alone = interpolant(*basket, [])
    assert [alone(mean[[k]], sd[[k]])[0] for k in range(40)] == found[:40].tolist()


def test_beside_a_larger_probability_it_is_as_accurate_for_less_work():
    rng, work = np.random.default_rng(2), {-np.inf: [], -5.0: []}
    mean, sd = rng.normal(0, 4, 3000), np.exp(rng.normal(-1, 1, 3000))
    exact = np.logaddexp(Poisson().log_marginal(41, 2, mean, sd), -5.0)
    for beside, calls in work.items():
        found = interpolant(Poisson(), 41, 2, calls)(mean, sd, beside)
        assert np.logaddexp(found, -5.0) == pytest.approx(exact, abs=2e-6)
    assert sum(work[-5.0]) < sum(work[-np.inf])


def crowd(seed, count=30_000):
    rng = np.random.default_rng(seed)
    batch = np.arange(count) % RANDOM_BATCHES
    weights = Weights.of(rng.normal(size=count), batch, RANDOM_BATCHES, random=True)
    return NormalMixture(weights, rng.normal(size=count), np.exp(rng.normal(-0.5, 1, count)))


@pytest.mark.parametrize("seed", range(3))
def test_condensing_keeps_each_batchs_probabilities(seed):
    mixture, x = crowd(seed), np.linspace(-8, 8, 17)[:, None]
    fewer = mixture.condensed(np.full(len(mixture.mean), 0.04))
    assert len(fewer.mean) < len(mixture.mean) / 3
    long, short = (
        special.ndtr((x - each.mean) / np.hypot(each.sd, 0.2)) @ each.weights.matrix.T
        for each in (mixture, fewer)
    )
    assert short == pytest.approx(long, abs=1e-6 / RANDOM_BATCHES)


@pytest.mark.parametrize(("endpoint", "size"), [(Binomial(), 20), (Poisson(), 400)])
def test_and_so_a_counts_interval_with_its_errors(endpoint, size, monkeypatch):
    mixture = crowd(0, 12_000)
    short = distribution(endpoint, size, mixture, 0.9, whole=False)
    monkeypatch.setattr(condensing, "FEWEST", np.inf)
    long = distribution(endpoint, size, mixture, 0.9, whole=False)
    for name in ("lower", "median", "upper"):
        a, b = getattr(short, name), getattr(long, name)
        assert a.value == b.value
        assert (a.cdf_at.value, a.cdf_error) == pytest.approx(
            (b.cdf_at.value, b.cdf_error), abs=1e-6
        )
