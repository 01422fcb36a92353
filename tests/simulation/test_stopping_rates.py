"""Rates under stopping rules, against published tables and sums that can be done by hand."""

import itertools
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

from tests.simulation import helpers, stopping
from tests.simulation.helpers import EXCHANGEABLE, INDEPENDENT, POOLED, normal, within_error
from tests.simulation.stopping import BOTH_WAYS, BY_COUNT

FLAT = {"structure": "independent", "priors": {"nonexchangeable": normal(0, 300)}}


@pytest.mark.parametrize(
    ("p0", "p1", "r1", "n1", "r", "n", "error", "power", "stops", "size"),
    [
        (0.05, 0.25, 0, 9, 2, 17, 0.046605, 0.812161, 0.630249, 11.958),
        (0.1, 0.3, 1, 10, 5, 29, 0.047086, 0.805063, 0.736099, 15.014),
        (0.2, 0.4, 4, 19, 15, 54, 0.048172, 0.904468, 0.673288, 30.435),
    ],
)
def test_simons_designs_have_their_published_rates(p0, p1, r1, n1, r, n, error, power, stops, size):
    """From clinfun 1.1.5."""
    rule = {"threshold": p0, "responders": r + 1}
    looks = {n1: {"futility": {"responders": r1}}}
    found = stopping.rates(n, looks, [p0, p1], INDEPENDENT, 2, decision=rule)
    null, active = found.baskets
    assert found.exact
    assert (null.type_i_error, active.power, null.stopped_futility) == pytest.approx(
        (error, power, stops), abs=5e-7
    )
    assert null.mean_size == pytest.approx(size, abs=5e-4)
    assert null.mcse["success"] == null.mcse["mean_size"] == 0
    assert found.any_true_success == pytest.approx(power, abs=5e-7)
    assert found.correct_decisions == pytest.approx(1 - error + power, abs=1e-6)
    assert found.false_discovery_rate == pytest.approx(error * (1 - power / 2), abs=1e-6)


def test_rules_that_borrow_have_the_rates_of_an_independent_integration():
    priors = {"mu": normal(0, 2), "tau": helpers.half_normal(1), "nonexchangeable": normal(0, 2)}
    model = {"structure": "exnex", "exchangeable_weight": 0.5, "priors": priors, "reference": 0.2}
    second = {"futility": {"probability": 0.25}, "efficacy": {"probability": 0.98}}
    rule = {"threshold": 0.2, "probability": 0.9}
    looks = {4: BY_COUNT, 7: second}
    found = stopping.rates(11, looks, [0.2, 0.2, 0.6], model, 3, {"trials": 50_000}, decision=rule)
    assert found.exact
    assert found.family_wise_error == pytest.approx(0.11633378, abs=1e-7)
    last = found.baskets[2]
    assert (last.success, last.stopped_futility, last.stopped_efficacy, last.mean_size) == (
        pytest.approx((0.89206812, 0.027249267, 0.4305546, 9.0919845), abs=1e-7)
    )
    assert last.looks[0].stopped_futility == pytest.approx(0.4**4)
    assert found.best_elpd is None


def test_every_simulated_rate_is_within_its_error_of_the_exact_one():
    def rates(**simulation):
        looks, checks = {2: BY_COUNT, 4: BOTH_WAYS}, {"interval": 0.7}
        return stopping.rates(6, looks, [0.2, 0.15, 0.6], simulation=simulation, checks=checks)

    exact, drawn = rates(exact=True), rates(exact=False, trials=20_000)
    assert (exact.exact, drawn.exact) == (True, False)
    pairs = [(exact, drawn), *zip(exact.baskets, drawn.baskets, strict=True)]
    pairs += [pair for a, b in pairs[1:] for pair in zip(a.looks, b.looks, strict=True)]
    compared = 0
    for known, found in pairs:
        for name in known.mcse:
            assert (getattr(known, name) is None) == (getattr(found, name) is None), name
            if getattr(known, name) is not None and found.mcse[name]:
                compared += 1
                assert within_error(found, name, getattr(known, name)), name
    assert compared > 60
    null = exact.baskets[0]
    assert null.bias_if_not_stopped > 0 and null.mean_size < 6


def test_a_plan_without_looks_is_enumerated_only_if_it_asks():
    def rates(**simulation):
        design = helpers.design([3, 4], [0.2, 0.6], simulation=simulation)
        return helpers.simulated(design).simulation["s"]["m"]

    exact, drawn = rates(exact=True), rates()
    assert (exact.exact, exact.trials, drawn.exact, drawn.trials) == (True, 20, False, 10_000)
    assert within_error(drawn.baskets[1], "power", exact.baskets[1].power)
    assert (exact.mean_size, exact.baskets[0].stopped_futility) == (7, None)


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_normal_design_is_a_group_sequential_test(better):
    """Under a flat prior, each probability is that of a z statistic."""
    sign, se, truth = (1 if better == "higher" else -1), np.array([0.5, 0.3]), 0.4
    rule = {"threshold": 0, "probability": 0.9, "better": better}
    found = stopping.rates(
        0.3, {0.5: BOTH_WAYS}, [0, sign * truth], FLAT, 2, endpoint="normal", decision=rule
    )
    low, high, last = stats.norm.ppf([0.3, 0.95, 0.9])
    for basket, mean in zip(found.baskets, (0 * se, truth / se), strict=True):
        z = stats.multivariate_normal(mean, [[1, 0.6], [0.6, 1]], seed=1)
        early = stats.norm.sf(high - mean[0])
        assert within_error(basket, "stopped_futility", stats.norm.cdf(low - mean[0]))
        assert within_error(basket, "stopped_efficacy", early)
        assert within_error(basket, "success", early + z.cdf([high, 20], lower_limit=[low, last]))


def test_a_poisson_design_stops_as_its_counts_say():
    rule = {"threshold": 0.2, "probability": 0.8}
    found = stopping.rates(
        30, {12: BOTH_WAYS}, [0.2, 0.4], INDEPENDENT, 2, endpoint="poisson", decision=rule
    )
    theta = np.linspace(-9, 4, 26_001)

    def chance(events, exposure):
        mass = stats.norm.pdf(theta, -1, 1.2) * stats.poisson.pmf(events, exposure * np.exp(theta))
        return mass[theta > np.log(0.2)].sum() / mass.sum()

    early = np.array([chance(y, 12) for y in range(30)])
    needed = next(y for y in itertools.count() if chance(y, 30) > 0.8)
    for basket in found.baskets:
        first = stats.poisson.pmf(np.arange(30), 12 * basket.truth)
        later = stats.poisson.sf(needed - 1 - np.arange(30), 18 * basket.truth)
        assert within_error(basket, "stopped_futility", first[early < 0.3].sum())
        assert within_error(
            basket, "success", first @ np.where(early > 0.95, 1, later * (early >= 0.3))
        )


def test_each_model_runs_its_own_trial_on_the_same_patients():
    def results(rules, **models):
        design = stopping.design(12, {6: rules}, [0.1, 0.2, 0.5], models=models, simulation=drawn)
        return helpers.simulated(design).simulation["s"]

    drawn = {"trials": 500, "exact": False}
    both = results(BOTH_WAYS, m=EXCHANGEABLE, pooled=POOLED)
    assert both["pooled"] == results(BOTH_WAYS, pooled=POOLED)["pooled"]
    assert both["m"].mean_size != both["pooled"].mean_size
    assert both["m"].best_elpd is None
    counted = results(BY_COUNT, m=EXCHANGEABLE, pooled=POOLED)
    assert counted["m"].mean_size == counted["pooled"].mean_size
    assert counted["m"].best_elpd + counted["pooled"].best_elpd == pytest.approx(1)


def test_a_rate_with_no_basket_behind_it_is_null():
    def lacking(truth, **sections):
        found = stopping.rates(6, {3: BY_COUNT}, truth, baskets=2, **sections)
        names = "family_wise_error", "false_discovery_rate", "any_true_success", "correct_decisions"
        return [name for name in names if asdict(found)[name] is None], found.baskets[0]

    assert lacking([0.5, 0.5])[0] == ["family_wise_error", "false_discovery_rate"]
    assert lacking([0.2, 0.1])[0] == ["any_true_success"]
    names, basket = lacking([0.2, 0.5], decision={"responders": 3})
    assert (len(names), basket.null, basket.power) == (4, None, None)
    assert basket.success > 0
