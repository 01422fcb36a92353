"""Effective sample sizes, against closed forms, RBesT's values and a brute-force density."""

import math

import numpy as np
import pytest

from loboo_stan.endpoints.conjugate_priors import Beta, Gamma, Gaussian, HazardGamma
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights
from loboo_stan.plan import plan_from_mapping
from loboo_stan.predictions.sample_size import elir_of_conjugates, elir_of_normals
from loboo_stan.results import prior_prediction
from tests.results import trials
from tests.results.brute_force import BruteForce
from tests.results.trials import exchangeable, half_normal, independent, normal, pooled

# Baeten et al. 2013, Lancet 382:1705.
SPONDYLITIS = [(23, 107), (12, 44), (19, 51), (9, 39), (39, 139), (6, 20), (9, 78), (10, 35)]


def normals(weight, mean, sd):
    weights = Weights.of(np.log(weight), np.zeros(len(weight), int), 1, random=False)
    return NormalMixture(weights, np.array(mean, float), np.array(sd, float))


@pytest.mark.parametrize(
    ("conjugate", "components", "expected"),
    [
        (Beta(), [(0.7, 6, 18), (0.3, 2, 2)], 13.550770),  # as RBesT
        (Beta(), [(0.8, 10, 2), (0.2, 1, 1)], 8.051520),  # RBesT, on the rate's scale: 7.651520
        (Gaussian(10), [(0.5, 0, 2), (0.5, 3, 4)], 10.827963),  # as RBesT
        (Beta(), [(1, 1.1, 9)], 10.1),
        (Gamma(), [(1, 3, 40)], 40),
        (HazardGamma(), [(1, 3, 40)], 3),
    ],
)
def test_the_elir_of_a_conjugate_mixture(conjugate, components, expected):
    found = elir_of_conjugates(conjugate, *np.array(components, float).T)
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_mixture_whose_elir_is_infinite_has_none():
    assert elir_of_conjugates(Beta(), *np.array([(0.8, 0.6, 5), (0.2, 1, 1)]).T) is None


def test_a_normal_on_the_logit_scale_has_its_closed_form():
    rng = np.random.default_rng(15)
    for mean, sd in zip(rng.uniform(-4, 4, 30), np.exp(rng.uniform(-5, 0.5, 30)), strict=True):
        expected = (2 + 2 * math.cosh(mean) * math.exp(sd**2 / 2)) / sd**2
        found = elir_of_normals(normals([1.0], [mean], [sd]), Beta())
        assert found.value == pytest.approx(expected, rel=1e-6)


def test_both_ways_agree_on_random_normal_mixtures():
    rng = np.random.default_rng(16)
    for _ in range(20):
        parts = rng.dirichlet([2] * 3), rng.normal(0, 3, 3), np.exp(rng.normal(0, 0.7, 3))
        found = elir_of_normals(normals(*parts), Gaussian(10))
        assert abs(found.value - elir_of_conjugates(Gaussian(10), *parts)) < 3 * found.error


@pytest.mark.parametrize("sd", [3, 10, 1000])
def test_a_vague_prior_has_only_its_moment_matched_size(sd):
    plan = plan_from_mapping(trials.mapping("binomial", SPONDYLITIS, pooled(normal(0, sd)))).plan
    found = prior_prediction(plan, "primary")
    assert found.ess is None
    assert found.ess_moment == pytest.approx(0.25 / found.effect.sd**2 - 1, rel=1e-4)


def test_a_planned_prior_that_its_body_decides():
    model = exchangeable(normal(0, 0.6), trials.fixed(0.8), reference=0.2)
    plan = plan_from_mapping(trials.mapping("binomial", SPONDYLITIS, model)).plan
    expected = 2 + 2 * math.cosh(math.log(0.25)) * math.exp(0.5)
    trials.assert_within_error(prior_prediction(plan, "primary"), ess=expected)


@pytest.mark.parametrize("engine", trials.ENGINES)
def test_spondylitis_is_worth_37_patients(engine):
    """RBesT's introduction gives 38 from its mixture."""
    found = trials.primary("binomial", SPONDYLITIS, engine=engine)
    assert found.full_fit.typical.ess == pytest.approx(37.0, abs=0.2)
    borrowed = [26.50, 27.67, 50.23, 27.81, 26.80, 31.03, 100.99, 28.96]
    assert [each.borrowed for each in found.baskets] == pytest.approx(borrowed, rel=0.01)


def test_a_tau_whose_tail_makes_the_elir_infinite():
    found = trials.primary("binomial", SPONDYLITIS, exchangeable(tau=half_normal(2)))
    assert all(each.borrowed is None and each.borrowed_moment > 10 for each in found.baskets)


def test_nothing_is_borrowed_by_a_basket_that_stands_alone():
    found = trials.primary("normal", [(0.2, 1), (0.5, 2)], independent())
    assert [(each.borrowed, each.borrowed_moment) for each in found.baskets] == [(0, 0)] * 2


def test_estimates_are_counted_in_patients_only_if_the_plan_says_how():
    rows, model = (
        [(0.2, 1), (-0.1, 1), (0.4, 1), (2.2, 1)],
        exchangeable(normal(0, 1), trials.fixed(0.5)),
    )
    assert trials.primary("normal", rows, model).baskets[3].borrowed is None
    plan = trials.mapping("normal", rows, model)
    plan["endpoint"]["patient_sd"] = 5
    found = trials.analyse((file := plan_from_mapping(plan)).plan, trials.read_baskets(file))
    worth = 25 / (0.25 + 1 / (1 + 3 / 1.25))
    check = found.results.models["primary"].baskets[3]
    trials.assert_within_error(check, borrowed=worth, borrowed_moment=worth)


@pytest.mark.parametrize("endpoint", ["binomial", "poisson"])
def test_against_a_brute_force_density(endpoint):
    rows = [(3, 12), (7, 15), (1, 9), (5, 20)]
    model = exchangeable(normal(-1, 1.5), {"dist": "uniform", "lower": 0.3, "upper": 0.9})
    brute = BruteForce(endpoint, rows, model)
    theta, mass = brute.theta, brute.effect(0, [0])
    near = mass > 1e-14
    log = np.polynomial.Chebyshev.fit(theta[near], np.log((mass / brute.width)[near]), 40)
    theta, mass = theta[near], mass[near]
    one_patient = 0.25 / np.cosh(theta / 2) ** 2 if endpoint == "binomial" else np.exp(theta)
    expected = mass @ (-log.deriv(2)(theta) / one_patient)
    trials.assert_within_error(trials.primary(endpoint, rows, model).baskets[0], borrowed=expected)
