"""Both engines share the prediction, so it is held against integration written apart from it."""

import copy

import numpy as np
import pytest

from tests.results.brute_force import probability
from tests.results.cases import BASKETS, CASES, ROWS, analysed, brute_force
from tests.results.trials import ERRORS, assert_quantiles, assert_within_error

every_case = pytest.mark.parametrize(("endpoint", "name", "engine"), CASES)


@every_case
def test_log_scores_and_tails(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), brute_force(endpoint, name)
    expected = [truth.check(j, truth.effect(j, {j})) for j in BASKETS]
    for check, values in zip(model.baskets, expected, strict=True):
        assert_within_error(check, **values)
        score, tail = (1e-4, 1e-3) if engine == "quadrature" else (0.01, 0.02)
        assert check.log_score == pytest.approx(values["log_score"], abs=score)
        assert check.tail_probability == pytest.approx(values["tail_probability"], rel=tail)
    scores = [each["log_score"] for each in expected]
    assert_within_error(model, elpd=sum(scores), elpd_se=2 * np.std(scores, ddof=1))


@every_case
def test_mean_and_the_three_variances(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), brute_force(endpoint, name)
    for j, check in enumerate(model.baskets):
        if endpoint == "poisson" and "student_t" in name:
            assert check.mean is check.sd is check.discrepancy is None
            continue
        assert_within_error(check, slack=2e-6, **truth.moments(j, {j}))
        parts = check.variance_sampling + check.variance_between + check.variance_shared
        assert parts == pytest.approx(check.sd**2, rel=1e-12)


@every_case
def test_interval_and_its_actual_probability(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), brute_force(endpoint, name)
    for j, check in enumerate(model.baskets):
        effect, cdf = truth.effect(j, {j}), truth.outcomes[j].cdf
        levels = {"lower": 0.025, "median": 0.5, "upper": 0.975}
        ends = {key: truth.quantile(j, effect, level) for key, level in levels.items()}
        assert_quantiles(check, **ends)
        below, above = check.observed < check.lower, check.observed > check.upper
        assert check.position == ("below" if below else "above" if above else "inside")
        if endpoint == "normal":
            assert check.interval_probability == pytest.approx(0.95)
            continue
        for key, end in ends.items():
            if min(abs(effect @ cdf(y) - levels[key]) for y in (end - 1, end)) > 0.001:
                assert getattr(check, key) == end
        assert check.cdf_below_lower < 0.025 <= check.cdf_at_lower
        assert check.cdf_below_upper < 0.975 <= check.cdf_at_upper
        assert_within_error(
            check,
            cdf_below_lower=effect @ cdf(check.lower - 1),
            cdf_at_lower=effect @ cdf(check.lower),
            cdf_below_upper=effect @ cdf(check.upper - 1),
            cdf_at_upper=effect @ cdf(check.upper),
            interval_probability=effect @ (cdf(check.upper) - cdf(check.lower - 1)),
        )
    positions, coverage = [check.position for check in model.baskets], model.coverage
    assert (coverage.below, coverage.above) == (positions.count("below"), positions.count("above"))
    assert (coverage.checked, coverage.outside) == (4, coverage.below + coverage.above)
    expected = sum(1 - check.interval_probability for check in model.baskets)
    assert coverage.expected_outside == pytest.approx(expected)


@every_case
def test_the_whole_distribution(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), brute_force(endpoint, name)
    for j, check in enumerate(model.baskets):
        effect, found = truth.effect(j, {j}), check.distribution
        if hasattr(found, "quantiles"):
            assert endpoint == "normal" or truth.quantile(j, effect, 0.9999) >= 900
            expected = [truth.quantile(j, effect, level) for level in found.levels]
            assert (
                np.abs(np.subtract(found.quantiles, expected)) <= ERRORS * np.r_[found.mcse]
            ).all()
            continue
        if endpoint == "binomial":
            assert len(found.probabilities) == ROWS[endpoint][j][1] + 1
        assert sum(found.probabilities) + found.beyond == pytest.approx(1, abs=1e-5)
        counts = np.arange(len(found.probabilities))[:40]
        expected = probability(truth.outcomes[j], counts[:, None]) @ effect
        gaps = np.abs(found.probabilities[:40] - expected)
        assert (gaps <= ERRORS * np.array(found.mcse[:40]) + 1e-6).all()


@every_case
def test_a_basket_is_testable_on_a_side_that_has_some_outcome(endpoint, name, engine):
    model = analysed(endpoint, name, engine)
    sides = [
        (endpoint == "normal" or c.lower > 0, endpoint != "binomial" or c.upper < c.size)
        for c in model.baskets
    ]
    assert [(c.testable_below, c.testable_above) for c in model.baskets] == sides
    assert model.coverage.testable == sum(map(any, sides))
    assert model.coverage.testable_below == sum(below for below, _ in sides)


@pytest.mark.parametrize(("endpoint", "name", "engine"), [c for c in CASES if "exnex" in c[1]])
def test_exnex_against_its_exchangeable_part(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), copy.copy(brute_force(endpoint, name))
    truth.weight = [1.0] * len(truth.rows)  # the training baskets' marginals keep their own
    assert len(model.exchangeable_part) == len(model.baskets)
    for j, part in enumerate(model.exchangeable_part):
        effect = truth.effect(j, {j})
        expected = truth.check(j, effect)
        assert_within_error(part, p_lower=expected["p_lower"], p_upper=expected["p_upper"])
        levels = {"lower": 0.025, "median": 0.5, "upper": 0.975}
        assert_quantiles(part, **{k: truth.quantile(j, effect, v) for k, v in levels.items()})
