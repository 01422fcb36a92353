"""Trials on a shared grid, against `run` on each."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.engines.quadrature.many_trials import fitting
from loboo_stan.engines.quadrature.many_trials.small_tau import TauRule
from loboo_stan.simulation.fitting import by_quadrature
from loboo_stan.simulation.trials import Case, draw
from tests.results.trials import BERRY, exchangeable, exnex
from tests.simulation import helpers
from tests.simulation.helpers import EXCHANGEABLE, EXNEX, INDEPENDENT, POOLED, by_run, normal

SIZES = {"binomial": [12, 12, 25, 0, 7], "poisson": [30, 30, 12.5, 0, 60], "normal": [0.2, 0.2, 1]}
SCATTERED = {"center": 0.25, "tau": 0.6}
MODELS = {"exchangeable": EXCHANGEABLE, "exnex": EXNEX, "pooled": POOLED, "alone": INDEPENDENT}


def assert_like_run(design, trials, table, row):
    model = by_run(design, trials.outcome[row])["m"]
    found, fit = table[row], model.full_fit
    checked = design.baskets.size > 0
    for name in ("p_lower", "log_score"):
        assert found[name] == pytest.approx([getattr(b, name) for b in model.baskets], abs=2e-4)
    assert found["chance"] == pytest.approx([d.probability for d in fit.decisions], abs=2e-4)
    means = np.array([effect.mean for effect in fit.effects])[checked].astype(float)
    assert found["estimate"][checked] == pytest.approx(means, abs=1e-4)
    for name in ("testable_below", "testable_above"):
        assert found[name].tolist() == [bool(getattr(basket, name)) for basket in model.baskets]
    sides = [("below", "inside", "above")[side + 1] for side in found["side"]]
    assert sides == [basket.position for basket in model.baskets]
    pairs = zip(fit.effects, trials.truth[row], strict=True)
    assert found["covered"].tolist() == [e.lower <= truth <= e.upper for e, truth in pairs]


def assert_extremes_like_run(design, count=300):
    trials = draw(design, Case("scenario", "s"), 0, count)
    found, alone = by_quadrature(design, "m", trials)
    assert not found.problems
    assert alone < count / 20
    missed = (~found.table["covered"]).sum(axis=1)
    for row in {found.table["log_score"].sum(axis=1).argmin(), missed.argmax()}:
        assert_like_run(design, trials, found.table, row)


@pytest.mark.parametrize("endpoint", SIZES)
@pytest.mark.parametrize("model", MODELS)
def test_the_most_extreme_trials_match_run(endpoint, model):
    assert_extremes_like_run(helpers.design(SIZES[endpoint], SCATTERED, MODELS[model], endpoint))


@pytest.mark.parametrize(
    ("endpoint", "holdout"),
    [
        ("binomial", {"scheme": "groups", "by": "site"}),
        ("normal", {"scheme": "kfold", "folds": 2}),
    ],
)
def test_folds_columns_and_a_lower_rule_match_run(endpoint, holdout):
    normal_endpoint = endpoint == "normal"
    sizes = [0.3, 0.2, 0.5, 0.3] if normal_endpoint else [15, 10, 20, 15]
    columns = zip("ABCD", "xxyy", [0.1, 0.2, 0.2, 0.3], [0, 1, 3, 1], strict=True)
    rows = [{"basket": b, "site": s, "usual": u, "lines": n} for b, s, u, n in columns]
    model = EXCHANGEABLE | {"reference": "usual"}
    if normal_endpoint:
        model |= {"covariates": {"lines": {"center": 1, "prior": normal(0.1, 0.5)}}}
    design = helpers.design(
        sizes,
        SCATTERED,
        model,
        endpoint,
        data={"rows": rows},
        holdout=holdout | {"keep": ["usual", "lines"]},
        decision={"threshold": "usual", "probability": 0.7, "better": "lower"},
        checks={"interval": 0.8},
    )
    assert max(len(group.rows) for group in design.variants["m"].partitions.headline) == 2
    assert_extremes_like_run(design)


def test_student_t_effects_and_heavy_priors_match_run():
    priors = {
        "mu": {"dist": "student_t", "df": 5, "location": 0, "scale": 1},
        "tau": {"dist": "half_cauchy", "scale": 0.5},
    }
    model = EXCHANGEABLE | {"priors": priors, "effects": {"dist": "student_t", "df": 5}}
    assert_extremes_like_run(helpers.design([0.3] * 4, SCATTERED, model, "normal"), 40)


@pytest.mark.parametrize("structure", [exchangeable, exnex])
def test_berrys_prior_matches_run_where_nobody_responds(structure):
    design = helpers.design([10] * 3, [0.1] * 3, structure(tau_squared=BERRY))
    trials = draw(design, Case("scenario", "s"), 0, 100)
    trials.outcome[:3] = [[0, 0, 0], [0, 4, 0], [1, 2, 1]]
    found, _ = by_quadrature(design, "m", trials)
    assert not found.problems
    for row in range(3):
        assert_like_run(design, trials, found.table, row)


def test_a_covariate_on_the_lattice_matches_run():
    model = POOLED | {"covariates": {"n": {"center": 15, "scale": 10, "prior": normal(0, 1)}}}
    assert_extremes_like_run(helpers.design([8, 14, 20, 26], SCATTERED, model))


@pytest.mark.parametrize(
    ("endpoint", "model", "sizes", "holdout"),
    [
        ("binomial", EXCHANGEABLE, [8, 14, 0, 26], {"scheme": "kfold", "folds": 2}),
        ("normal", EXNEX, [0.5, 0.4, 0.6], {}),
    ],
)
def test_a_covariate_beside_tau_matches_run(endpoint, model, sizes, holdout):
    model = model | {"covariates": {"x": {"center": 0, "prior": normal(0, 0.5)}}}
    baskets = {f"B{j}": {"x": x} for j, x in enumerate([0, 0.3, 1, 2.2][: len(sizes)])}
    design = helpers.design(sizes, SCATTERED, model, endpoint, baskets=baskets, holdout=holdout)
    assert_extremes_like_run(design, 100)


def test_the_rule_for_small_tau_keeps_the_moments_of_its_rows():
    tau = np.exp(np.arange(-8, 1, 0.25))
    whole = TauRule(tau, np.log(tau) - tau**2, (-1.0) ** np.arange(len(tau)))
    merged = whole.merged(0.2)
    assert len(merged.tau) == (tau >= 0.2).sum() + 3
    for power in range(6):
        first, second = (
            np.exp(r.log_prior) * (r.tau < 0.2) @ r.tau ** (2 * power) for r in (whole, merged)
        )
        assert second == pytest.approx(first, rel=1e-9)
    first, second = (np.exp(r.log_prior) @ (r.alternating * r.tau**2) for r in (whole, merged))
    assert second == pytest.approx(first)


@settings(derandomize=True, max_examples=6, deadline=None, database=None)
@given(st.lists(st.sampled_from([0, 1, 39, 40]) | st.integers(0, 40), min_size=3, max_size=3))
def test_any_trial_among_ordinary_ones_matches_run(outcome):
    design = helpers.design([40] * 3, [0.2] * 3)
    trials = draw(design, Case("scenario", "s"), 0, 50)
    trials.outcome[7] = outcome
    assert_like_run(design, trials, by_quadrature(design, "m", trials)[0].table, 7)


def test_a_trial_that_fails_its_error_check_is_fitted_alone(monkeypatch):
    design = helpers.design([10] * 3, [0.3] * 3)
    trials = draw(design, Case("scenario", "s"), 0, 8)
    monkeypatch.setattr(fitting, "TOLERANCE", 1e-12)
    found, alone = by_quadrature(design, "m", trials)
    assert alone == 8
    assert_like_run(design, trials, found.table, 3)


def test_a_trial_depends_only_on_its_number():
    design = helpers.design([10] * 3, SCATTERED)
    whole, part = (draw(design, Case("scenario", "s"), start, 2100) for start in (0, 990))
    assert (whole.outcome[990:] == part.outcome).all()
    assert (whole.outcome != draw(design, Case("calibration", "s"), 0, 2100).outcome).any()
