"""The rates, against answers that are known in other ways."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from loboo_stan.errors import InputError
from tests.simulation import helpers
from tests.simulation.helpers import (
    EXCHANGEABLE,
    EXNEX,
    INDEPENDENT,
    POOLED,
    by_run,
    half_normal,
    normal,
    simulated,
    within_error,
)


def test_rates_match_an_exact_enumeration():
    sizes, truth = [2, 2, 4], np.array([0.2, 0.15, 0.7])
    design = helpers.design(
        sizes,
        truth.tolist(),
        models={"m": EXCHANGEABLE, "pooled": POOLED},
        checks={"interval": 0.7},
        simulation={"trials": 40_000},
    )
    exact = {}
    for outcome in itertools.product(*(range(n + 1) for n in sizes)):
        model, pooled = by_run(design, outcome).values()
        met = np.array([decision.met for decision in model.full_fit.decisions])
        effects, side = model.full_fit.effects, np.array([b.position for b in model.baskets])
        miss = [effect.mean for effect in effects] - truth
        values = {
            "success": met,
            "bias": miss,
            "rmse": miss**2,
            "coverage": [e.lower <= t <= e.upper for e, t in zip(effects, truth, strict=True)],
            "outside_interval": side != "inside",
            "below_interval": side == "below",
            "above_interval": side == "above",
            "family_wise_error": met[:2].any(),
            "any_outside": (side != "inside").any(),
            "elpd": model.elpd,
            "best_elpd": model.elpd > pooled.elpd,
        }
        chance = stats.binom.pmf(outcome, sizes, truth).prod()
        exact = {k: exact.get(k, 0) + chance * np.array(v, float) for k, v in values.items()}
    exact["rmse"] = np.sqrt(exact["rmse"])
    found = simulated(design).simulation["s"]["m"]
    for name, expected in exact.items():
        records = found.baskets if expected.ndim else [found]
        assert all(map(within_error, records, itertools.repeat(name), expected.ravel())), name
    assert [each.null for each in found.baskets] == [1, 1, 0]
    first, _, last = found.baskets
    assert (first.type_i_error, first.power) == (first.success, None)
    assert (last.type_i_error, last.power) == (None, last.success)
    assert last.mcse["success"] == pytest.approx(math.sqrt(last.success * (1 - last.success) / 4e4))


@pytest.mark.parametrize(
    ("endpoint", "model", "sizes"),
    [
        ("binomial", EXNEX, [8] * 3),
        ("poisson", POOLED, [5, 8, 12]),
        ("normal", EXCHANGEABLE, [0.2, 0.3, 0.5, 1]),
        ("normal", INDEPENDENT, [0.2, 0.5]),
    ],
)
def test_data_from_the_prior_give_the_claimed_coverage(endpoint, model, sizes):
    design = helpers.design(sizes, {"prior_of": "m"}, model, endpoint, checks={"interval": 0.8})
    for basket in simulated(design).simulation["s"]["m"].baskets:
        assert within_error(basket, "coverage", 0.8)
        assert within_error(basket, "bias", 0)
        if endpoint == "normal":
            assert within_error(basket, "below_interval", 0.1)
            assert within_error(basket, "above_interval", 0.1)
        else:  # an interval of counts holds at least its level
            assert 0 < basket.outside_interval < 0.2


def test_rates_agree_with_bhmbasket():
    """Measured with bhmbasket 1.1.0 at its defaults, from 200 and 100 trials."""
    published = {
        "berry": (200, [0.100, 0.090, 0.065, 0.065, 0.900, 0.920]),
        "exnex": (100, [0.10, 0.09, 0.05, 0.04, 0.87, 0.94]),
    }
    priors = {"mu": normal(0, 2.615939), "tau": half_normal(1)}
    berry = {"structure": "exchangeable", "reference": 0.15, "priors": priors}
    exnex = berry | {"structure": "exnex", "exchangeable_weight": 0.5}
    exnex["priors"] = priors | {"nonexchangeable": normal(0, 2.80056)}
    design = helpers.design(
        [20] * 6,
        [0.15] * 4 + [0.45] * 2,
        models={"berry": berry, "exnex": exnex},
        decision={"threshold": 0.15, "probability": 0.95},
    )
    for name, model in simulated(design).simulation["s"].items():
        count, rates = published[name]
        for ours, theirs in zip(model.baskets, rates, strict=True):
            test = stats.binomtest(round(theirs * count), count, ours.success)
            assert test.pvalue > 0.05 / 12  # 5% over the twelve rates


@pytest.mark.parametrize("control", ["family_wise", "per_basket"])
def test_calibration_finds_the_known_probability_and_confirms_it(control):
    """Under a flat prior, a null basket's posterior probability is uniform."""
    flat = {"structure": "independent", "priors": {"nonexchangeable": normal(0, 30)}}
    wanted = {"scenario": "s", "error_rate": 0.1, "control": control}
    design = helpers.design(
        [0.5] * 3, [0.2, 0.2, 1], flat, "normal", simulation={"trials": 4000, "calibrate": wanted}
    )
    results = simulated(design)
    (rule,) = results.calibration
    assert within_error(rule, "probability", 0.9 if control == "per_basket" else math.sqrt(0.9))
    assert 0.099 < rule.searched_rate <= 0.1
    assert rule.confirmed_rate != rule.searched_rate
    assert within_error(rule, "confirmed_rate", 0.1)
    active = results.simulation["s"]["m"].baskets[2]
    assert within_error(
        active, "calibrated_power", stats.norm.sf(stats.norm.ppf(rule.probability) - 1.6)
    )


def test_a_calibration_that_cannot_be_had_says_so():
    wanted = {"trials": 200, "calibrate": {"scenario": "s", "error_rate": 0.01}}
    with pytest.raises(InputError, match="no basket is null"):
        simulated(helpers.design([10, 10], [0.5, 0.5], simulation=wanted))
    results = simulated(helpers.design([2, 200], [0.2, 0.8], POOLED, simulation=wanted))
    assert results.calibration[0].probability is None
    assert "no decision probability" in results.failures[0]


def test_curves_rise_and_identical_models_tie():
    curve = {"scenario": "s", "basket": "4", "values": [0.2, 0.5, 0.9]}
    design = helpers.design(
        [15] * 4,
        [0.2] * 4,
        models={"m": EXCHANGEABLE, "twin": EXCHANGEABLE},
        simulation={"trials": 500, "curve": curve},
    )
    results = simulated(design)
    low, middle, high = (point.models["m"].baskets[3] for point in results.curve)
    assert low.success < middle.success < high.success
    assert low.above_interval < middle.above_interval < high.above_interval
    assert (low.null, high.null, high.truth) == (1, 0, 0.9)
    assert results.simulation["s"]["m"] == results.simulation["s"]["twin"]
    assert results.simulation["s"]["m"].best_elpd == 0.5


def test_failed_trials_are_counted_and_shown():
    """About half of these counts lie beyond the largest that can be analysed."""
    design = helpers.design([1e12, 1], [1, 1], INDEPENDENT, "poisson", simulation={"trials": 12})
    results = simulated(design)
    found = results.simulation["s"]["m"]
    assert found.failed > 0
    assert found.failed + found.trials == 12
    assert f"{found.failed} of 12 trials could not be fitted" in results.failures[0]
    assert "above the limit" in results.failures[1]


def test_the_engine_is_quadrature_wherever_it_applies_unless_one_is_named():
    rows = [{"basket": b, "site": b} for b in "abcd"]
    site = {"site": {"levels": list("abcd"), "prior": normal(0, 1)}}
    sections = {
        "models": {"m": EXCHANGEABLE, "wide": EXCHANGEABLE | {"covariates": site}},
        "data": {"rows": rows},
        "holdout": {"keep": ["site"]},
    }

    def engines(**computation):
        return helpers.design([9] * 4, [0.2] * 4, computation=computation, **sections).engines

    assert engines(seed=2) == {"m": "quadrature", "wide": "stan"}
    assert engines(engine="stan") == {"m": "stan", "wide": "stan"}
    with pytest.raises(InputError, match="Quadrature cannot fit model 'wide'"):
        engines(engine="quadrature")


@pytest.mark.parametrize("control", ["family_wise", "per_basket"])
@pytest.mark.parametrize("model", [EXCHANGEABLE, INDEPENDENT])
def test_calibration_lands_midway_between_attainable_probabilities(model, control):
    wanted = {"trials": 4000, "calibrate": {"scenario": "s", "error_rate": 0.1, "control": control}}
    design = helpers.design([4, 4], [0.2, 0.2], model, simulation=wanted)
    (rule,) = simulated(design).calibration
    outcomes = itertools.combinations_with_replacement(range(5), 2)
    chances = np.array(
        [[d.probability for d in by_run(design, y)["m"].full_fit.decisions] for y in outcomes]
    )
    below, above = (
        chances[chances < rule.probability].max(),
        chances[chances > rule.probability].min(),
    )
    assert min(rule.probability - below, above - rule.probability) > (above - below) / 4
