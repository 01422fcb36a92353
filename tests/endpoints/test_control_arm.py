"""A treated count's probabilities, with the control arm's value integrated out, against SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from loboo_stan.endpoints import WITH_CONTROL_ARM
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights
from loboo_stan.predictions.count_table import count_probabilities

seeded = settings(derandomize=True, deadline=None, max_examples=40)
sds = st.just(0.0) | st.floats(-5, 3).map(np.exp)


@st.composite
def baskets(draw):
    name, arms = draw(st.sampled_from(list(WITH_CONTROL_ARM))), []
    for _ in range(2):
        size = draw(st.sampled_from([1, 7, 30, 400]))
        arms += [draw(st.sampled_from([0, 1, size]) | st.integers(0, size)), size]
    prior = draw(st.floats(-3, 1)), draw(st.sampled_from([0.3, 2, 10, 100]))
    return name, arms[0], arms[1], np.array([[*arms[2:], *prior]], dtype=float)


def by_sum_over_alpha(name, control, of_one_arm):
    """One arm's integrals have their own test."""
    count, size, mean, sd = control[0]
    u = np.arange(-8, 8, 0.002)
    alpha = WITH_CONTROL_ARM[name].arm.own_eta(count, size) + np.sinh(u)
    rate = special.expit(alpha) if name == "binomial" else np.exp(alpha.clip(max=50))
    given = stats.binom(size, rate) if name == "binomial" else stats.poisson(size * rate)
    log = given.logpmf(count) + stats.norm.logpdf(alpha, mean, sd) + np.log(np.cosh(u))
    kept = log > log.max() - 150
    return special.logsumexp(log[kept] + of_one_arm(alpha[kept])) - special.logsumexp(log)


@seeded
@given(baskets(), st.floats(-4, 4), sds)
def test_probability_and_both_tails(basket, mean, sd):
    name, y, size, control = basket
    endpoint = WITH_CONTROL_ARM[name].given(control)

    def both(method, *more):
        def at(which, eta):
            return getattr(which, method)(float(y), float(size), eta, np.array([sd]), *more)

        expected = by_sum_over_alpha(name, control, lambda alpha: at(endpoint.arm, alpha + mean))
        return at(endpoint, np.array([mean]))[0], expected

    for found, expected in (both("log_marginal"), both("log_tail", False), both("log_tail", True)):
        if expected > -60:
            assert found == pytest.approx(expected, abs=2e-5, rel=2e-6)
        else:
            assert found < -59


@seeded
@given(baskets(), st.floats(-4, 4), sds)
def test_a_table_of_counts_has_each_ones_probability(basket, mean, sd):
    name, y, size, control = basket
    endpoint, normal = WITH_CONTROL_ARM[name].given(control), (np.array([mean]), np.array([sd]))
    mixture = NormalMixture(Weights.of(np.zeros(1), np.zeros(1, dtype=int), 1, False), *normal)
    table = count_probabilities(endpoint, float(size), size, mixture)[0]
    for count in {0, y, size}:
        expected = np.exp(endpoint.log_marginal(float(count), float(size), *normal)[0])
        assert table[count] == pytest.approx(expected, abs=5e-6)


@pytest.mark.parametrize("treated", [None, (np.array([9.0]), np.array([10.0]))])
def test_alpha_is_drawn_from_its_posterior(treated):
    control, theta = np.array([[0.0, 15, -1, 3]]), np.full((4000, 1), 0.7)
    drawn = (
        WITH_CONTROL_ARM["binomial"]
        .given(control)
        .draw_control(np.random.default_rng(1), theta, treated)
    )
    alpha = np.arange(-25, 5, 0.005)
    density = stats.norm.pdf(alpha, -1, 3) * special.expit(-alpha) ** 15
    density *= stats.binom.pmf(9, 10, special.expit(alpha + 0.7)) if treated else 1
    cdf = density.cumsum() / density.sum()
    assert stats.kstest(drawn[:, 0], lambda x: np.interp(x, alpha, cdf)).pvalue > 0.001
