"""Held-out checks of simulated trials that stop: against `run`, and against what they claim."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from loboo_stan.conduct.judging import Judge
from loboo_stan.engines.quadrature.many_trials import fitting
from loboo_stan.plan import with_engine
from loboo_stan.results import analyse
from loboo_stan.results.count_bounds import CountBounds
from loboo_stan.simulation.fitting import by_quadrature
from loboo_stan.simulation.trials import Case, draw
from tests.simulation import helpers, stopping
from tests.simulation.helpers import EXCHANGEABLE, EXNEX, INDEPENDENT, POOLED, normal
from tests.simulation.stopping import BOTH_WAYS, BY_COUNT

SCATTERED = {"center": 0.25, "tau": 0.9}


def findings(design, count):
    trials = draw(design, Case("scenario", "s"), 0, count)
    found, alone = by_quadrature(design, "m", trials)
    assert not found.problems
    return trials, found.table, alone


def by_run(design, outcome, size, at_looks=None):
    baskets = replace(design.baskets, outcome=outcome, size=size, at_looks=at_looks or {})
    results = analyse(with_engine(design.plan, "quadrature"), baskets).results
    assert not results.failures
    return results


def assert_like_run(design, found, at_looks=None):
    results = by_run(design, found["outcome"].copy(), found["size"].copy(), at_looks)
    model = results.models["m"]
    for name in ("p_lower", "log_score"):
        assert found[name] == pytest.approx([getattr(b, name) for b in model.baskets], abs=2e-4)
    chances = [each.probability for each in model.full_fit.decisions]
    assert found["chance"] == pytest.approx(chances, abs=2e-4)
    for name in ("testable_below", "testable_above"):
        assert found[name].tolist() == [bool(getattr(basket, name)) for basket in model.baskets]
    sides = [("below", "inside", "above")[side + 1] for side in found["side"]]
    assert sides == [basket.position for basket in model.baskets]
    return results.stopping.baskets


def of_each_course(table, most=4):
    """Trials that differ in where their baskets stopped, the most stops first."""
    courses = np.sort(table["stopped_at"] * 2 + table["efficacious"], axis=1)
    rows = np.unique(courses, axis=0, return_index=True)[1]
    return sorted(rows, key=lambda row: -len(set(courses[row])))[:most]


@pytest.mark.parametrize(
    ("model", "first", "sections"),
    [
        (EXCHANGEABLE, BOTH_WAYS, {}),
        (EXNEX, BY_COUNT | {"efficacy": {"probability": 0.9, "threshold": 0.3}}, {}),
        (
            POOLED | {"covariates": {"x": {"center": 0, "prior": normal(0, 1)}}},
            BOTH_WAYS,
            {"baskets": {"A": {"x": 0}, "B": {"x": 0.4}, "C": {"x": 1}}},
        ),
        (INDEPENDENT, BOTH_WAYS, {"holdout": {"scheme": "kfold", "folds": 2}}),
        (
            EXCHANGEABLE,
            BOTH_WAYS,
            {"decision": {"threshold": 0.4, "probability": 0.8, "better": "lower"}},
        ),
    ],
)
def test_trials_stop_and_are_checked_as_in_run(model, first, sections):
    looks = {5: first | {"observed": "first"}, 9: BOTH_WAYS | {"observed": "second"}}
    design = stopping.design(14, looks, SCATTERED, model, checks={"interval": 0.8}, **sections)
    trials, table, alone = findings(design, 300)
    assert alone < 10
    for row in of_each_course(table):
        found = table[row]
        counts = np.where(found["size"] >= [[5], [9]], trials.patients.outcome[row, :2], np.nan)
        courses = assert_like_run(
            design, found, dict(zip(("first", "second"), counts, strict=True))
        )
        assert all(each.followed_design for each in courses)
        assert [each.look or 0 for each in courses] == (found["stopped_at"] + 1).tolist()
        assert [each.stopped == "efficacy" for each in courses] == found["efficacious"].tolist()


def test_baskets_that_close_early_or_overrun_are_checked_as_in_run():
    accrual = {"rate": [3, 1, 0.3], "delay": 1.5, "close": 9, "pause": False}
    looks = {4: BY_COUNT | {"observed": "first"}}
    design = stopping.design(12, looks, SCATTERED, simulation={"accrual": accrual})
    trials, table, _ = findings(design, 300)
    overran = (table["stopped_at"][:, 0] == 0) & (table["outcome"][:, 0] > 0)
    seen = Counter()
    for row in [*np.flatnonzero(overran)[:2], 0, 1, table["size"][:, 2].argmin()]:
        first = np.where(table[row]["size"] >= 4, trials.patients.responders[row, :, 4], np.nan)
        seen.update(
            each.predicted_under for each in assert_like_run(design, table[row], {"first": first})
        )
    assert set(seen) == {"design", "looks_passed", "actual_size"}


@pytest.mark.parametrize("endpoint", ["normal", "poisson"])
def test_other_endpoints_are_checked_at_their_actual_size(endpoint):
    first, last = (0.6, 0.3) if endpoint == "normal" else (8, 20)
    design = stopping.design(last, {first: BOTH_WAYS}, SCATTERED, endpoint=endpoint)
    table = findings(design, 200)[1]
    for row in of_each_course(table, 2):
        assert set(table[row]["size"]) == {first, last}
        assert_like_run(design, table[row])


def test_a_trial_that_is_fitted_alone_takes_the_same_course(monkeypatch):
    design = stopping.design(10, {5: BOTH_WAYS}, SCATTERED)
    shared = findings(design, 8)[1]
    monkeypatch.setattr(fitting, "TOLERANCE", 1e-12)
    _, single, alone = findings(design, 8)
    assert alone == 8
    assert 0 < (single["stopped_at"] == 0).mean() < 1
    for name in ("size", "stopped_at", "efficacious", "side", "chance", "p_lower", "log_score"):
        assert single[name] == pytest.approx(shared[name], abs=2e-4), name


def test_data_from_the_prior_fall_outside_as_often_as_run_claims():
    looks, count = {4: BY_COUNT}, 40_000
    design = stopping.design(7, looks, {"prior_of": "m"}, checks={"interval": 0.7})
    table = findings(design, count)[1]
    claimed = 0.0
    for others, trials in Counter(map(tuple, np.sort(table["outcome"][:, 1:]))).items():
        outcome = np.array([0, *others])
        check = by_run(design, outcome, np.where(outcome > 0, 7.0, 4.0)).models["m"].baskets[0]
        claimed += (1 - check.interval_probability) * trials / count
    assert claimed > 0.08
    assert stats.binomtest(np.count_nonzero(table["side"][:, 0]), count, claimed).pvalue > 1e-3
    # With its atom spread evenly, an outcome's cumulative probability is uniform.
    spread = np.random.default_rng(1).random(count) * np.exp(table["log_score"][:, 0])
    assert stats.kstest(table["p_lower"][:, 0] - spread, "uniform").pvalue > 1e-3


def test_exnex_with_a_covariate_and_few_responders_needs_no_fit_of_its_own_at_a_look():
    x = [-0.63, -1.32, -0.11, 1, -0.02, 0.5, -1.91, 0.15, -0.91, 1.78, 0.89, 0.95]
    outcome = np.array(
        [[1.0, 1, 0, 0, 0, 0, 1, 0, 5, 2, 6, 4], [1, 0, 1, 1, 0, 0, 1, 0, 4, 7, 5, 0]]
    )
    size = np.array([[11.0, 7, 15, 14, 5, 6, 7, 6, 11, 8, 10, 7]] * 2)
    priors = {
        "mu": normal(-1, 2),
        "tau": helpers.half_normal(1),
        "nonexchangeable": normal(-1, 2.5),
    }
    model = EXNEX | {"priors": priors, "exchangeable_weight": 0.5}
    model |= {"covariates": {"x": {"center": 0, "prior": normal(0, 1)}}}
    baskets = {f"B{j}": {"x": each} for j, each in enumerate(x)}
    design = stopping.design(30, {15: BOTH_WAYS}, [0.2] * 12, model, baskets)
    variant, rule = design.variants["m"], design.rules.looks[0].futility
    found = Judge(variant, "higher")(outcome, size, size > 0, [rule])
    assert not len(found.alone)
    exact, error = CountBounds(variant, "higher").chance(outcome[0], size[0], 4, 0.2)
    assert found.chance[0, 4, 0] == pytest.approx(exact, abs=error + found.error[0, 4])
