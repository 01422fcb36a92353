"""The interim analysis, against sums over every future."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import loboo_stan
from loboo_stan.baskets import read_baskets
from loboo_stan.engines.basket_effect import theta_marginals
from loboo_stan.engines.effect_draws import draw_effects
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.model.variants import FULL, planned
from loboo_stan.plan import plan_from_mapping
from tests.results import trials
from tests.results.trials import assert_within_error
from tests.stopping import reference
from tests.stopping.reference import GIVEN, MODEL, RATE, by_count


def interim(rows, design, decision, look=1, model=MODEL, endpoint="binomial", **keys):
    plan = trials.mapping(endpoint, rows, model, design=design, decision=decision, **keys)
    return loboo_stan.run(plan, look=look).results


def test_rules_by_count():
    rows = [(0, 5), (1, 10), (3, 10), (2, 12), (4, 12), (1, 8), (6, 20)]
    results = interim(rows, by_count(20, (5, 0), (10, 1)), {"responders": 6}, look=2)
    found = results.interim.baskets
    assert [each.status for each in found] == [
        *["stopped", "futility", "continue", "undetermined", "continue", "not_reached", "complete"]
    ]
    assert [found[j].predictive_probability for j in (0, 1, 6)] == [None, 0, 1]
    assert results.models["primary"].full_fit.decisions == []
    for j in (2, 3, 4, 5):
        y, n = rows[j]
        success = stats.binom.sf(5 - y, 20 - n, RATE)
        if n < 10:  # it must pass the look first
            success -= (1 - RATE) ** 2 * stats.binom.sf(4, 10, RATE)
        weights = reference.posterior(rows[j], rows[:j] + rows[j + 1 :])
        assert_within_error(found[j], predictive_probability=weights @ success)


def test_open_baskets_are_carried_forward_together():
    rules = {"futility": {"probability": 0.5}, "efficacy": {"probability": 0.97}}
    design = {"size": 7, "looks": [{"size": n} | rules for n in (3, 5)]}
    now, expected = [(1, 3), (2, 3), (0, 3)], np.zeros(3)
    found = interim(now, design, {"threshold": 0.25, "probability": 0.85}).interim.baskets
    assert [each.status for each in found] == ["continue", "continue", "futility"]

    def chances(rows):
        return np.array([reference.chance(rows[j], [rows[1 - j], now[2]], 0.25) for j in (0, 1)])

    def onward(rows, going_on):
        for more in itertools.product(*(range(3 if each else 1) for each in going_on)):
            paths = special.comb(2, more).prod()
            grown = zip(rows, more, going_on, strict=True)
            yield paths, [(y + extra, n + 2 * each) for (y, n), extra, each in grown]

    def evidence(rows):
        each = [GIVEN @ (RATE**y * (1 - RATE) ** (n - y)) for y, n in [*rows, now[2]]]
        return reference.PRIOR @ np.prod(each, axis=0)

    for first, middle in onward(now[:2], [True, True]):
        at_look = chances(middle)
        going_on = (at_look >= 0.5) & (at_look <= 0.97)
        for second, end in onward(middle, going_on.tolist()):
            met = (at_look > 0.97) | (going_on & (chances(end) > 0.85))
            expected[:2] += met * first * second * evidence(end) / evidence(now[:2])
    for each, value in zip(found, expected, strict=True):
        assert_within_error(each, predictive_probability=value)
    assert_within_error(found[0], futility_probability=chances(now)[0])


def test_a_normal_basket_alone_has_a_closed_form():
    design = {"size": 0.5, "looks": [{"size": 1, "futility": {"probability": 0.1}}]}
    rule, keys = {"threshold": 0, "probability": 0.9}, {"model": trials.independent()}
    found = interim([(1, 1), (-3, 1)], design, rule, endpoint="normal", **keys).interim.baskets
    now, end = 1 / 1.25, 1 / 4.25  # posterior variances
    expected = stats.norm.sf(special.ndtri(0.9) * end**0.5, now, (now - end) ** 0.5)
    assert_within_error(found[0], predictive_probability=expected)
    assert found[1].status == "futility"


@pytest.mark.parametrize(
    ("endpoint", "rows", "model"),
    [
        ("binomial", [(0, 9), (7, 9), (0, 0), (30, 90)], trials.exnex()),
        ("binomial", [(0, 9), (9, 9), (2, 9)], trials.exchangeable(tau=trials.half_cauchy(1))),
        ("binomial", [(0, 9), (3, 9)], trials.pooled()),
        ("poisson", [(0, 2), (40, 9), (3, 1)], trials.exnex()),
        ("normal", [(0, 2), (4, 1), (3, 0.1)], trials.exchangeable()),
        ("normal", [(0, 2), (4, 1), (3, 0.1)], trials.exnex(df=4)),
    ],
)
def test_drawn_effects_have_the_reported_posterior(endpoint, rows, model):
    plan_file = plan_from_mapping(trials.mapping(endpoint, rows, model))
    (variant,) = planned(plan_file.plan, read_baskets(plan_file))
    posterior = QuadratureEngine(variant).posterior(FULL)
    drawn = draw_effects(posterior, np.random.default_rng(1), 40_000)
    levels = np.array([0.02, 0.2, 0.5, 0.8, 0.98])
    for column, theta in zip(drawn.T, theta_marginals(posterior), strict=True):
        allowed = 0.12 if model["structure"] == "pooled" else 0.01  # its draws lie on the nodes
        assert theta.cdf(np.quantile(column, levels))[0] == pytest.approx(levels, abs=allowed)


@pytest.mark.parametrize(
    ("design", "look", "said"),
    [
        (None, 1, "The plan has no looks"),
        (by_count(20, (10, 1)), 0, "no look 0"),
        (by_count(20, (10, 1)), 2, "no look 2"),
        (by_count(20, (10, 1), (15, 2)), 2, "No basket has the size of look 2"),
    ],
)
def test_a_look_that_cannot_be_taken_is_refused(design, look, said):
    with pytest.raises(loboo_stan.InputError, match=said):
        interim([(1, 10), (3, 10)], design, {"responders": 6}, look)
