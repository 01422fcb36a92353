"""How conclusions move with the priors and without each basket, and what priors alone predict."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy import special, stats

from loboo_stan.engines import many_effects
from loboo_stan.plan import plan_from_mapping
from loboo_stan.results import influence, prior_prediction
from tests.results import cases, trials
from tests.results.trials import (
    ENGINES,
    VEMURAFENIB,
    assert_same_within_error,
    assert_within_error,
    exchangeable,
    half_normal,
    normal,
)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_tight_prior_on_tau_makes_one_in_26_surprising(engine):
    sensitivity = {"priors": {"tight": {"tau": half_normal(0.25)}}, "influence": False}
    keys = {"sensitivity": sensitivity, "computation": trials.SHORT}
    found = trials.results("binomial", VEMURAFENIB, None, engine, **keys).sensitivity
    planned, tight = (each.baskets[2].p_lower for each in found.alternatives)
    assert (planned, tight) == (pytest.approx(0.09, abs=0.01), pytest.approx(0.01, abs=0.005))
    assert found.influence == []


def test_each_point_of_a_grid_is_that_model_run_alone_and_tipping_follows():
    mus, spreads = (
        [normal(0, 2), normal(-2, 0.3)],
        {"tau": half_normal(0.1), "tau_squared": trials.fixed(4)},
    )
    grid = {"mu": mus} | {key: [prior] for key, prior in spreads.items()}
    decision = {"threshold": 0.25, "probability": 0.8}
    found = trials.results("binomial", VEMURAFENIB, decision=decision, sensitivity={"grid": grid})
    models = [exchangeable(mu, **{key: prior}) for mu in mus for key, prior in spreads.items()]
    met = {}
    for each, model in zip(found.sensitivity.alternatives, [exchangeable(), *models], strict=True):
        alone = trials.primary("binomial", VEMURAFENIB, model, decision=decision)
        assert_same_within_error(each, alone, "elpd")
        for ours, check, rule in zip(
            each.baskets, alone.baskets, alone.full_fit.decisions, strict=True
        ):
            assert_same_within_error(ours, check, "p_lower", "p_upper", "log_score")
            assert ours.decision == rule
        met[each.name] = [rule.met for rule in alone.full_fit.decisions]
    reversals = {
        f"B{j}": [name for name, others in met.items() if others[j] != planned]
        for j, planned in enumerate(next(iter(met.values())))
    }
    tipping = {each.basket: each.reversed_under for each in found.sensitivity.tipping}
    assert tipping and tipping == {basket: names for basket, names in reversals.items() if names}


@pytest.mark.parametrize("engine", ENGINES)
def test_influence_is_the_posterior_without_the_dropped_basket(engine):
    keys = {
        "decision": {"threshold": 0.25, "probability": 0.8},
        "sensitivity": {"influence": True},
        "computation": trials.SHORT,
    }
    trial = "binomial", cases.ROWS["binomial"], cases.MODELS["covariate"], engine, cases.COLUMNS
    found, truth = trials.results(*trial, **keys), cases.brute_force("binomial", "covariate")
    planned = found.models["primary"].full_fit.decisions
    assert len({(each.dropped, each.basket) for each in found.sensitivity.influence}) == 12
    for each in found.sensitivity.influence:
        dropped, j = int(each.dropped[1]), int(each.basket[1])
        effect = truth.effect(j, {dropped})
        after, before = (
            truth.summary(e, truth.as_outcome(j)) for e in (effect, truth.effect(j, ()))
        )
        assert_within_error(each, median=after["median"], change=after["median"] - before["median"])
        below = float(truth.theta_cdf(effect)(special.logit(0.25) - truth.offset[j]))
        assert_within_error(each.decision, slack=1e-5, probability=1 - below)
        assert each.decision_changed == (each.decision.met != planned[j].met)


@pytest.mark.parametrize(
    ("endpoint", "model", "engine"),
    [
        ("binomial", exchangeable(), "stan"),
        ("poisson", trials.exnex(), "quadrature"),
        ("normal", exchangeable(), "quadrature"),
        ("time_to_event", exchangeable(), "quadrature"),
    ],
)
def test_influence_on_many_baskets_at_once_is_that_on_each_alone(
    endpoint, model, engine, monkeypatch
):
    rows = [(1, 12), (2, 10), (4, 20), (3, 9), (9, 14), (5, 30), (6, 11)]
    rows = [(y / n, n**-0.5) for y, n in rows] if endpoint == "normal" else rows
    alone, together, compared = many_effects.theta_marginal, many_effects.medians_and_chances, []

    def both(posterior, bounds):
        found = together(posterior, bounds)
        compared.append((found[0], many_effects.of_marginal(alone(posterior, 0), bounds[0])[()]))
        return found

    monkeypatch.setattr(many_effects, "theta_marginal", counted := Mock(wraps=alone))
    monkeypatch.setattr(influence, "medians_and_chances", both)
    keys = {
        "decision": {"threshold": 0.25, "probability": 0.8},
        "sensitivity": {"influence": True},
        "computation": trials.SHORT,
    }
    found = trials.results(endpoint, rows, model, engine, **keys)
    assert len(found.sensitivity.influence) == 42
    assert counted.call_count < (42 if engine == "stan" else 1)
    for ours, theirs in compared:
        for value, error in (("median", "median_error"), ("below", "error")):
            assert ours[value] == pytest.approx(theirs[value], abs=theirs[error])
            assert theirs[error] / 3 < ours[error] < 1.5 * theirs[error]
    before = {each.basket: each.median for each in found.models["primary"].full_fit.effects}
    for each in found.sensitivity.influence:
        assert each.median == pytest.approx(before[each.basket], rel=0.5)


def before_any_data(endpoint, model):
    plan = plan_from_mapping({"endpoint": {"type": endpoint}, "models": {"primary": model}}).plan
    return prior_prediction(plan, "primary")


@pytest.mark.parametrize(
    "model",
    [
        *(cases.MODELS[name] for name in ("exchangeable", "student_t", "student_t exnex")),
        exchangeable(**cases.PRIORS, reference=0.2),
    ],
)
def test_the_prior_prediction_against_brute_force(model):
    truth = cases.BruteForce("binomial", [(0, 0)], model)
    found, effect = before_any_data("binomial", model), truth.effect(0, {0})
    assert_within_error(found.theta, 1e-5, **truth.summary(effect))
    assert_within_error(found.effect, 1e-5, **truth.summary(effect, truth.as_outcome(0)))


def test_prior_predictions_with_closed_forms():
    rate = before_any_data("poisson", exchangeable(normal(-1, 0.6), trials.fixed(0.8))).effect
    lognormal = stats.lognorm(1, scale=np.exp(-1))
    assert_within_error(rate, mean=lognormal.mean(), sd=lognormal.std(), upper=lognormal.ppf(0.975))
    heavy = before_any_data("normal", trials.pooled(trials.student_t(3, 1, 2))).effect
    assert_within_error(heavy, mean=1, sd=2 * 3**0.5, lower=stats.t.ppf(0.025, 3, 1, 2))
    vague = before_any_data("normal", exchangeable(tau=trials.half_cauchy(1)))
    assert vague.tau.mean is vague.effect.mean is vague.effect.sd is None
