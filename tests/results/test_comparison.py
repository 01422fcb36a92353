"""Models against the primary one: paired differences, and stacking weights."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from loboo_stan.numerics.estimates import Estimate
from loboo_stan.results.comparison import compare, stacking_weights
from tests.results import arviz_reference, trials

ROWS = [(3, 20), (4, 22), (5, 25), (4, 18), (14, 20), (0, 25)]
MODELS = {
    "primary": trials.exchangeable(),
    "pooled": trials.pooled(),
    "alone": trials.independent(),
}


@pytest.fixture(scope="module")
def compared():
    found = trials.results("binomial", [*ROWS, (0, 0)], models=MODELS)
    scores = {name: [b.log_score for b in m.baskets[:-1]] for name, m in found.models.items()}
    return found.comparison, scores


def test_differences_are_paired_over_the_checked_baskets(compared):
    rows, scores = compared
    assert [row.model for row in rows] == list(MODELS)
    for row in rows:
        gaps = np.subtract(scores[row.model], scores["primary"])
        assert [each.difference for each in row.contributions] == pytest.approx(gaps)
        assert (row.elpd, row.elpd_diff) == pytest.approx((sum(scores[row.model]), gaps.sum()))
        assert row.se_diff == pytest.approx(np.sqrt(len(gaps)) * gaps.std(ddof=1))


def test_stacking_weights_are_arvizs(compared):
    rows, scores = compared
    weights = {row.model: row.stacking_weight for row in rows}
    assert sum(weight > 0.1 for weight in weights.values()) > 1
    # ArviZ stops its search early, and 1.x rounds.
    assert weights == pytest.approx(arviz_reference.stacking_weights(scores), abs=0.01)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=7),
        elements=st.floats(-40, 0),
    )
)
def test_no_shift_of_weight_could_improve_a_stacking(log_scores):
    weights, densities = stacking_weights(log_scores), np.exp(log_scores)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert (densities / (weights @ densities)).mean(axis=1).max() < 1 + 1e-4


@pytest.mark.parametrize("apart", [0.01, 1.0])
def test_a_weight_misses_by_its_stated_error_even_where_it_jumps_from_0_to_1(apart):
    rng, misses, stated = np.random.default_rng(0), [], []
    true = -2 + apart * np.array([[1, -1, 1, -1, 0.5], [-1, 1, -1, 1, 0]])
    for _ in range(60):
        batches = true[..., None] + rng.normal(0, 0.08, (*true.shape, 16))
        scores = {
            name: {str(j): Estimate(b.mean(), (b - b.mean()) / 16) for j, b in enumerate(rows)}
            for name, rows in zip("ab", batches, strict=True)
        }
        found = compare(scores)[0]
        misses.append(abs(found.stacking_weight - stacking_weights(true)[0]))
        stated.append(found.mcse["stacking_weight"])
    assert (max(misses) > 0.99) == (apart < 0.1)
    assert np.mean(np.divide(misses, 2) > stated) < 0.1 and all(np.divide(misses, 5) <= stated)
    assert np.mean(np.square(stated)) < 4 * np.mean(np.square(misses))


def test_under_stan_the_comparison_is_within_its_errors():
    rows, models = [(0, 0.3), (0.1, 0.3), (0.2, 0.3), (1.2, 0.3)], dict(list(MODELS.items())[1:])
    stan, exact = (
        trials.results(
            "normal", rows, None, engine, models=models, computation=trials.SHORT
        ).comparison
        for engine in ("stan", "quadrature")
    )
    assert 0.05 < exact[0].stacking_weight < 0.95
    for ours, theirs in zip(stan, exact, strict=True):
        trials.assert_same_within_error(ours, theirs, "elpd_diff", "se_diff", "stacking_weight")
