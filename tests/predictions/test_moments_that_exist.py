"""Finitely many points always give a number, but a moment that does not exist must be None."""

import numpy as np
import pytest
from scipy import special, stats

from tests.results import trials
from tests.results.trials import (
    ENGINES,
    assert_within_error,
    exchangeable,
    exnex,
    half_cauchy,
    half_normal,
    normal,
    primary,
)

TWO, THREE = [(1, 1), (0, 2)], [(1, 1), (0, 2), (-1, 1)]
EVENTS = [(4, 3), (6, 5), (3, 4)]
CAUCHY = exchangeable(tau=half_cauchy(1))
INVERSE_GAMMA = {"dist": "inverse_gamma", "shape": 3, "scale": 1}
# The number of predictive moments that exist for the first basket.
CASES = [
    ("normal", TWO, CAUCHY, 1),
    ("normal", THREE, CAUCHY, 2),
    ("normal", THREE, exnex(tau=half_cauchy(1)), 0),
    ("normal", TWO, exchangeable(tau_squared=half_cauchy(1)), 2),
    ("normal", TWO, exchangeable(df=1), 0),
    ("normal", TWO, exchangeable(df=2), 1),
    ("normal", TWO, exchangeable(df=2.5), 2),
    ("binomial", [(0, 5), (0, 5)], CAUCHY, 2),
    ("poisson", EVENTS, exchangeable(tau=half_normal(0.45)), 2),
    ("poisson", EVENTS, exchangeable(tau=half_normal(0.5)), 2),
    ("poisson", EVENTS[:2], exchangeable(tau=half_normal(0.5)), 1),
    ("poisson", EVENTS, exchangeable(tau=half_normal(0.55)), 1),
    ("poisson", EVENTS, exchangeable(tau=half_normal(1)), 1),
    ("poisson", [*EVENTS[:2], (0, 4)], exchangeable(tau=half_normal(1)), 0),
    ("poisson", EVENTS, exchangeable(tau=half_normal(1.1)), 0),
    ("poisson", EVENTS, exchangeable(tau={"dist": "exponential", "rate": 20}), 0),
    ("poisson", EVENTS, exchangeable(tau_squared={"dist": "exponential", "rate": 1}), 1),
    ("poisson", EVENTS, exchangeable(tau_squared=INVERSE_GAMMA), 0),
    ("poisson", EVENTS, exchangeable(tau=half_normal(0.1), df=30), 0),
]


@pytest.mark.parametrize(("endpoint", "rows", "model", "existing"), CASES)
def test_a_predictive_moment_is_given_only_if_it_exists(endpoint, rows, model, existing):
    check = primary(endpoint, rows, model).baskets[0]
    assert (check.mean is not None, check.sd is not None) == (existing > 0, existing > 1)
    assert (check.discrepancy is None) == (check.variance_between is None) == (existing < 2)
    assert check.lower <= check.median < check.upper < np.inf


@pytest.mark.parametrize(("responders", "existing"), [((0, 5), 0), ((0, 2), 1), ((3, 2), 2)])
def test_only_two_sided_baskets_rein_in_tau(responders, existing):
    fit = primary("binomial", [(y, 5) for y in responders], CAUCHY).full_fit
    for summary in (fit.tau, fit.new_theta):
        assert (summary.mean is not None, summary.sd is not None) == (existing > 0, existing > 1)
    assert fit.new_effect.sd is not None and fit.mu.sd is not None


@pytest.mark.parametrize("engine", ENGINES)
def test_a_variance_that_barely_exists_is_still_right(engine):
    """The posterior of tau falls like its fourth power, so the variance lies far out."""
    tau, (y, se) = np.geomspace(1e-8, 1e10, 2001), np.array(THREE[1:]).T
    variance = se**2 + tau[:, None] ** 2
    precision = 1 / 4 + (1 / variance).sum(axis=1)
    mu = (y / variance).sum(axis=1) / precision
    log_mass = stats.halfcauchy.logpdf(tau) + np.log(tau) - np.log(precision) / 2 - mu**2 / 8
    log_mass += stats.norm.logpdf(y, mu[:, None], np.sqrt(variance)).sum(axis=1)
    weights = special.softmax(log_mass)
    check = primary("normal", THREE, CAUCHY, engine).baskets[0]
    shared = weights @ ((mu - weights @ mu) ** 2 + 1 / precision)
    assert_within_error(check, variance_between=weights @ tau**2, variance_shared=shared)
    assert check.mcse["sd"] < 0.02 * check.sd


@pytest.mark.parametrize("engine", ENGINES)
def test_a_variance_that_lies_beyond_any_number_is_never_given_too_small(engine):
    """Here tau's density falls like its power 3.002, and most of its square lies past 1e100.

    The sd below comes from a grid in log tau up to 30, and the power law beyond.
    """
    vague = exchangeable(tau_squared={"dist": "inverse_gamma", "shape": 0.001, "scale": 0.001})
    check = primary("normal", [(0, 1), (2, 1), (3, 1)], vague, engine).baskets[0]
    if check.sd is not None:
        assert_within_error(check, slack=1e-3, sd=58.61)
    assert check.lower < check.mean < check.upper


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("scale", [0.48, 0.5])
def test_a_poisson_variance_that_barely_exists_is_still_right(engine, scale):
    """With mu all but known and exposures vast, the integral is over tau alone."""
    rows = [(10**9, 1e9), (12 * 10**8, 1e9), (7 * 10**8, 1e9), (9 * 10**8, 1e9)]
    model = exchangeable(normal(0, 1e-4), half_normal(scale))
    tau, logs = np.geomspace(1e-3, 1e5, 2001), np.log([y / size for y, size in rows[1:]])
    log_mass = np.log(tau) + stats.norm.logpdf(logs, 0, tau[:, None]).sum(axis=1)
    rate = 0.5 / scale**2
    whole, first, second = (np.exp(log_mass + (k * k / 2 - rate) * tau**2).sum() for k in range(3))
    sd = 1e9 * np.sqrt(second / whole - (first / whole) ** 2)
    check = primary("poisson", rows, model, engine, computation=trials.SHORT).baskets[0]
    assert_within_error(check, slack=1e-5, mean=1e9 * first / whole, sd=sd)
