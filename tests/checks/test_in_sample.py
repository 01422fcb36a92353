"""Checks in which each basket has helped to predict itself, against brute force."""

import numpy as np
import pytest
from scipy import special, stats

from tests.results import trials
from tests.results.cases import CASES, analysed, brute_force
from tests.results.trials import VEMURAFENIB, assert_within_error

every_case = pytest.mark.parametrize(("endpoint", "name", "engine"), CASES)


@every_case
def test_replicates_come_from_the_baskets_own_fitted_effect(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), brute_force(endpoint, name)
    assert len(model.approaches) == 4
    for j, row in enumerate(model.approaches):
        effect, levels = truth.effect(j, ()), {"lower": 0.025, "median": 0.5, "upper": 0.975}
        ends = {key: truth.quantile(j, effect, level) for key, level in levels.items()}
        tail = truth.check(j, effect)["tail_probability"]
        assert_within_error(row.in_sample, slack=1e-5, tail_probability=tail)
        trials.assert_quantiles(row.in_sample, **ends)
        assert row.in_sample.log_score is None


@every_case
def test_lppd_has_the_effects_integrated_out(endpoint, name, engine):
    model, truth = analysed(endpoint, name, engine), brute_force(endpoint, name)
    assert_within_error(model, lppd=truth.lppd())
    assert model.p_loo == pytest.approx(model.lppd - model.elpd, abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_lppd_reaches_baskets_that_lie_far_beyond_the_pooled_posterior(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2000, 5000, 6)
    events = rng.binomial(size, rng.uniform(0.3, 0.8, 6))
    mu = np.linspace(-1, 2, 6001)
    each = stats.binom.logpmf(events[:, None], size[:, None], special.expit(mu))
    posterior = special.log_softmax(each.sum(axis=0) + stats.norm.logpdf(mu, 0, 2))
    rows = [*zip(events.tolist(), size.tolist(), strict=True)]
    model = trials.primary("binomial", rows, trials.pooled(trials.normal(0, 2)))
    assert model.lppd == pytest.approx(special.logsumexp(posterior + each, axis=1).sum(), abs=1e-3)


def test_the_four_approaches_each_come_from_their_own_fits():
    folds = [["B0", "B1", "B2"], ["B3", "B4", "B5"]]
    models = {"primary": trials.exchangeable(), "alone": trials.independent()}
    found = trials.results(
        "binomial", VEMURAFENIB, models=models, checks={"kfold": {"folds": folds}}
    )
    kfold = trials.primary("binomial", VEMURAFENIB, holdout={"scheme": "kfold", "folds": folds})
    model, alone = found.models.values()
    for j, row in enumerate(model.approaches):
        for approach, source in [
            (row.held_out, model),
            (row.independent, alone),
            (row.kfold, kfold),
        ]:
            trials.assert_same_within_error(approach, source.baskets[j], "upper", "log_score")
        assert row.in_sample.tail_probability >= row.held_out.tail_probability
        trials.assert_same_within_error(kfold.approaches[j].held_out, row.held_out, "log_score")


@pytest.mark.parametrize("tail", ["lower", "upper"])
def test_the_prespecified_tail_is_the_one_reported(tail):
    for check in trials.primary("binomial", VEMURAFENIB, checks={"tail": tail}).baskets:
        assert check.tail_probability == getattr(check, f"p_{tail}")
