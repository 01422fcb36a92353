"""Each endpoint's probabilities, with the basket's effect integrated out, against SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from loboo_stan.endpoints import ENDPOINTS
from tests.results.brute_force import INVERSE_LINK, outcome_given, probability

seeded = settings(derandomize=True, deadline=None, max_examples=120)
means = st.floats(-8, 8)
sds = st.floats(-7, 3.5).map(np.exp)
NODES, WEIGHTS = special.roots_legendre(8)


@st.composite
def baskets(draw):
    name = draw(st.sampled_from(["binomial", "binomial", "poisson", "poisson", "normal"]))
    size = draw(st.sampled_from([1, 2, 7, 30, 400, 5000]))
    outcome = draw(st.sampled_from([0, 1, size - 1, size]) | st.integers(0, size))
    if name == "normal":
        return name, outcome / size, size**-0.5
    return name, outcome, size / 3 if name == "poisson" else size


def expectation(function, mean, sd, sharp_at=0.0):
    """Gauss-Legendre on panels that suit the normal, and shrink towards a sharp likelihood."""
    steps = np.geomspace(1e-3, 1e3, 250)
    edges = np.r_[mean + sd * np.linspace(-30, 30, 601), sharp_at - steps, sharp_at + steps]
    edges = np.unique(edges.clip(mean - 30 * sd, mean + 30 * sd))
    half = np.diff(edges)[:, None] / 2
    eta = edges[:-1, None] + half * (NODES + 1)
    return (function(eta) * stats.norm.pdf(eta, mean, sd) * half * WEIGHTS).sum()


@seeded
@given(baskets(), means, sds)
def test_probability_and_both_tails(basket, mean, sd):
    name, y, size = basket
    endpoint, at = ENDPOINTS[name], (float(y), float(size), np.array([mean]), np.array([sd]))
    before = y - endpoint.discrete
    pairs = [
        (endpoint.log_marginal(*at), lambda given: probability(given, y)),
        (endpoint.log_tail(*at, upper=False), lambda given: given.cdf(y)),
        (endpoint.log_tail(*at, upper=True), lambda given: given.sf(before)),
    ]
    rough = {"normal": y, "poisson": np.log((y + 0.5) / size)}.get(name)
    rough = special.logit((y + 0.5) / (size + 1)) if rough is None else rough
    for found, of in pairs:
        expected = expectation(
            lambda eta, of=of: of(outcome_given(name, size, eta)), mean, sd, rough
        )
        if expected > 1e-100:
            assert found[0] == pytest.approx(np.log(expected), abs=2e-5)
        else:
            assert found[0] < np.log(1e-99)


@seeded
@given(baskets(), means)
def test_with_no_spread_they_are_the_plain_likelihood(basket, eta):
    name, y, size = basket
    endpoint, given = ENDPOINTS[name], outcome_given(name, size, eta)
    at = float(y), float(size), np.array([eta])
    expected = given.logpmf(y) if endpoint.discrete else given.logpdf(y)
    assert endpoint.log_likelihood(*at)[0] == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert endpoint.log_marginal(*at, np.zeros(1))[0] == pytest.approx(expected, rel=1e-9, abs=1e-9)
    lower = np.exp(endpoint.log_tail(*at, np.zeros(1), upper=False)[0])
    assert lower == pytest.approx(given.cdf(y), rel=1e-6, abs=1e-250)


@seeded
@given(st.sampled_from(sorted(ENDPOINTS)), means, sds)
def test_moments_of_the_mean_outcome(name, mean, sd):
    sd = min(sd, 2.5) if name in ("poisson", "time_to_event") else sd  # the reference is truncated
    found = ENDPOINTS[name].mean_moments(np.array([mean]), np.array([sd]), np.zeros(1))
    first = expectation(INVERSE_LINK[name], mean, sd)
    variance = expectation(lambda eta: (INVERSE_LINK[name](eta) - first) ** 2, mean, sd)
    assert found[0][0] == pytest.approx(first, rel=1e-5, abs=1e-9)
    assert found[1][0] == pytest.approx(variance**0.5, rel=1e-4)


@pytest.mark.parametrize("name", ["binomial", "poisson"])
def test_a_points_bits_do_not_depend_on_the_rest_of_its_batch(name):
    rng, endpoint = np.random.default_rng(1), ENDPOINTS[name]
    outcome, mean, sd = (
        rng.integers(0, 13, 200) * 1.0,
        rng.normal(0, 3, 200),
        rng.lognormal(0, 2, 200),
    )
    together = endpoint.log_marginal(outcome, 12.0, mean, sd)
    alone = [endpoint.log_marginal(y, 12.0, mean[[j]], sd[[j]])[0] for j, y in enumerate(outcome)]
    assert together.tolist() == alone
