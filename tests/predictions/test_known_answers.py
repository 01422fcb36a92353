"""Answers that can be worked out by hand, and baskets with no patients."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights
from loboo_stan.predictions.distribution import distribution
from tests.results import trials
from tests.results.trials import ENGINES, assert_within_error, exchangeable, fixed, normal, primary

both_engines = pytest.mark.parametrize("engine", ENGINES)


@both_engines
def test_the_worked_example(engine):
    model = exchangeable(normal(0, 1), tau_squared=fixed(0.25))
    check = primary("normal", [(0.2, 1), (-0.1, 1), (0.4, 1), (2.2, 1)], model, engine).baskets[3]
    assert_within_error(
        check,
        slack=6e-4,  # the answers have four figures
        mean=0.1176,
        variance_sampling=1,
        variance_between=0.25,
        variance_shared=0.2941,
        sd=1.243,
        discrepancy=1.676,
        tail_probability=0.0938,
        lower=-2.318,
        upper=2.553,
    )
    assert check.position == "inside"
    exact = stats.norm.ppf(0.025, 0.4 / 3.4, (1.25 + 1 / 3.4) ** 0.5)
    assert abs(check.lower - exact) < (1e-3 if engine == "stan" else 1e-6)
    # Under quadrature, the stated error is only its floor of 5e-7 in probability, over the density.
    assert check.mcse["lower"] < (1e-3 if engine == "stan" else 1.1e-5)


def test_a_count_interval_reports_the_probability_that_it_really_holds():
    """The quantile rule, on a mixture of binomials built to have these cumulative probabilities."""
    cdf = {0: 0.03297, 1: 0.08392, 7: 0.90510, 8: 0.95904, 10: 1.0}
    rates = np.linspace(0.005, 0.995, 100)
    shares, misfit = optimize.nnls(stats.binom.cdf(np.c_[list(cdf)], 10, rates), list(cdf.values()))
    assert misfit < 1e-9
    rates, shares = rates[shares > 0], shares[shares > 0]
    weights = Weights.of(np.log(shares), np.zeros(len(shares), int), 1, random=False)
    mixture = NormalMixture(weights, special.logit(rates), 0 * rates)
    found = distribution(ENDPOINTS["binomial"], 10.0, mixture, 0.9)
    assert (found.lower.value, found.upper.value) == (1, 8)
    ends = found.lower.cdf_below, found.lower.cdf_at, found.upper.cdf_below, found.upper.cdf_at
    assert [end.value for end in ends] == pytest.approx(list(cdf.values())[:4])
    assert (found.upper.cdf_at - found.lower.cdf_below).value == pytest.approx(0.92607)


@both_engines
def test_an_end_that_the_error_could_move_is_marked(engine):
    rows = [(8, 19), (3, 12)]
    first = primary("binomial", rows, None, engine, checks={"interval": 0.8}).baskets[0]
    assert not first.upper_uncertain
    on_the_edge = {"interval": 2 * first.cdf_at_upper - 1}
    edge = primary("binomial", rows, None, engine, checks=on_the_edge).baskets[0]
    assert edge.upper_uncertain and edge.mcse["upper"] > 0


@both_engines
@pytest.mark.parametrize("endpoint", ["binomial", "poisson"])
def test_an_empty_basket_is_predicted_but_neither_checked_nor_felt(endpoint, engine):
    rows, model = [(8, 19), (1, 10)], exchangeable(tau=trials.half_normal(0.4))
    found = primary(endpoint, [*rows, (0, 0)], model, engine, computation=trials.SHORT)
    without, empty = primary(endpoint, rows, model), found.baskets[2]
    assert (empty.checked, empty.log_score, empty.p_lower, empty.p_upper) == (False, 0, 1, 1)
    assert (empty.lower, empty.upper, found.coverage.checked) == (0, 0, 2)
    trials.assert_same_within_error(found, without, "elpd", "elpd_se", "lppd")
    new = without.full_fit.new_effect
    trials.assert_same_within_error(found.full_fit.effects[2], new, "mean", "sd", "median", "upper")


@both_engines
def test_a_basket_with_only_empty_company_is_predicted_from_the_prior(engine):
    model = exchangeable(normal(-1, 0.6), fixed(0.8))
    found = primary("binomial", [(8, 19), (0, 0)], model, engine, computation=trials.SHORT)
    prior = primary("binomial", [(8, 19), (0, 0)], trials.independent(normal(-1, 1))).baskets[0]
    trials.assert_same_within_error(found.baskets[0], prior, "log_score", "p_upper", "mean", "sd")


def test_no_responders_is_not_extreme_just_because_nothing_lies_below():
    """Part of the trial B2225: Heinrich et al. 2008, Clin Cancer Res 14:2717."""
    rows = [(1, 15), (10, 11), (0, 9), (0, 11), (0, 6), (0, 3), (0, 2), (0, 2), (2, 17), (0, 4)]
    for check in primary("binomial", rows).baskets:
        if check.observed == 0:
            assert (check.p_below, check.p_upper) == (0, 1)
            assert check.p_lower == pytest.approx(np.exp(check.log_score))
            assert check.tail_probability > 0.5


def test_a_large_basket_gets_quantiles_in_place_of_every_probability():
    small, large = primary("binomial", [(300, 999), (300, 1000)]).baskets
    assert len(small.distribution.probabilities) == 1000
    cumulative = np.cumsum(small.distribution.probabilities)
    expected = np.searchsorted(cumulative, large.distribution.levels)
    assert large.distribution.quantiles == pytest.approx(expected, abs=2)
