"""The analysis itself, from the full-data fit, against brute force."""

import numpy as np
import pytest
from scipy import stats

from tests.results import cases, trials
from tests.results.brute_force import LINK, mean_and_sd
from tests.results.cases import CASES, THRESHOLD, analysed, brute_force
from tests.results.trials import ENGINES, VEMURAFENIB, assert_within_error, normal, primary

every_case = pytest.mark.parametrize(("endpoint", "name", "engine"), CASES)


@every_case
def test_shared_parameters(endpoint, name, engine):
    fit, truth = analysed(endpoint, name, engine).full_fit, brute_force(endpoint, name)
    if name == "independent":
        assert set(fit.mu.values()) == set(fit.tau.values()) == {None}
        return
    posterior = truth.posterior()
    assert_within_error(fit.mu, **mean_and_sd(posterior, truth.mu))
    assert_within_error(fit.tau, **mean_and_sd(posterior, truth.tau))
    assert list(fit.coefficients) == ["dose"] * (name == "covariate")
    for coefficient in fit.coefficients.values():
        assert_within_error(coefficient, **mean_and_sd(posterior, truth.beta))


@every_case
def test_each_effect_on_both_scales(endpoint, name, engine):
    fit, truth = analysed(endpoint, name, engine).full_fit, brute_force(endpoint, name)
    for j in cases.BASKETS:
        effect = truth.effect(j, ())
        assert_within_error(fit.theta[j], slack=1e-5, **truth.summary(effect))
        assert_within_error(fit.effects[j], 1e-5, **truth.summary(effect, truth.as_outcome(j)))


@every_case
def test_decisions(endpoint, name, engine):
    fit, truth = analysed(endpoint, name, engine).full_fit, brute_force(endpoint, name)
    assert len(fit.decisions) == 4
    for j, decision in enumerate(fit.decisions):
        bound = LINK[endpoint](THRESHOLD[endpoint]) - truth.offset[j]
        chance = 1 - float(truth.theta_cdf(truth.effect(j, ()))(bound))
        allowed = trials.ERRORS * decision.mcse["probability"] + 1e-6
        assert decision.probability == pytest.approx(chance, abs=min(allowed, 0.001))
        assert decision.uncertain or decision.met == (chance > 0.7)


@pytest.mark.parametrize(("endpoint", "name", "engine"), [c for c in CASES if "exnex" in c[1]])
def test_probabilities_of_being_exchangeable(endpoint, name, engine):
    fit, truth = analysed(endpoint, name, engine).full_fit, brute_force(endpoint, name)
    assert len(fit.exchangeable) == 4
    for j, found in enumerate(fit.exchangeable):
        assert_within_error(found, probability=truth.exchangeable(j))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_decision_on_the_edge_is_marked_and_lower_turns_it_round(engine):
    # Each posterior is N(y / 2, 1 / 2), so the first basket is on its threshold.
    decision = {"threshold": "bar", "probability": 0.5, "better": "lower"}
    rows, model = [(1, 1), (1, 1), (1, 1)], trials.independent(normal(0, 1))
    fit = primary("normal", rows, model, engine, {"bar": [0.5, 2, 0]}, decision=decision).full_fit
    for found, bar in zip(fit.decisions, (0.5, 2, 0), strict=True):
        assert_within_error(found, probability=stats.norm.cdf(bar, 0.5, 0.5**0.5))
    edge, clear, missed = fit.decisions
    assert (clear.met, clear.uncertain, missed.met, missed.uncertain) == (True, False, False, False)
    assert edge.uncertain == (abs(edge.probability - 0.5) <= 2 * edge.mcse["probability"])
    assert edge.uncertain


def test_unborrowed_intervals_are_exact_when_nobody_or_everybody_responds():
    model = primary("binomial", [(0, 10), (16, 16), (5, 7)])
    nobody, everybody, some = ((u.lower, u.upper) for u in model.full_fit.unborrowed)
    assert nobody == pytest.approx((0, 0.3085), abs=5e-5)
    assert everybody == pytest.approx((0.7941, 1), abs=5e-5)
    assert some == pytest.approx(tuple(stats.binomtest(5, 7).proportion_ci()))
    for check in model.baskets:
        assert np.isfinite(check.log_score)
        assert 0 <= check.lower <= check.upper <= check.size


def test_unborrowed_rates_and_estimates():
    none, some = primary("poisson", [(0, 4), (7, 2)]).full_fit.unborrowed
    assert (none.estimate, none.lower, none.upper) == pytest.approx((0, 0, -np.log(0.025) / 4))
    assert stats.poisson.sf(6, 2 * some.lower) == pytest.approx(0.025)
    assert stats.poisson.cdf(7, 2 * some.upper) == pytest.approx(0.025)
    first, _ = primary("normal", [(1, 2), (0, 1)], checks={"interval": 0.8}).full_fit.unborrowed
    assert (first.lower, first.upper) == pytest.approx(stats.norm.interval(0.8, 1, 2))


@pytest.mark.parametrize("name", ["exchangeable", "student_t exnex"])
def test_a_new_basket_is_one_with_no_patients(name):
    rows = [*cases.ROWS["binomial"], (0, 0)]
    truth = cases.BruteForce("binomial", rows, cases.MODELS[name])
    effect = truth.effect(4, ())
    fit = analysed("binomial", name, "quadrature").full_fit
    assert_within_error(fit.new_theta, 1e-5, **truth.summary(effect))
    assert_within_error(fit.new_effect, 1e-5, **truth.summary(effect, truth.as_outcome(4)))


def test_prior_and_posterior_of_tau_share_their_bins():
    fit = primary("binomial", VEMURAFENIB).full_fit
    curves = fit.tau_curves
    assert curves.prior == pytest.approx(np.diff(stats.halfnorm.cdf(curves.edges)))
    cumulative = np.cumsum([0, *curves.posterior])
    assert np.interp(fit.tau.median, curves.edges, cumulative) == pytest.approx(0.5, abs=0.003)
    assert cumulative[-1] > 0.989
