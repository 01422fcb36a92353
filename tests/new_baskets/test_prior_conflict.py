"""The flag for a prior on mu that the data contradict."""

import numpy as np
import pytest
from scipy import stats

from loboo_stan.baskets import read_baskets
from loboo_stan.checks.prior_conflict import mu_conflict
from loboo_stan.folds.masking import Observed
from loboo_stan.model.variants import planned
from loboo_stan.plan import plan_from_mapping
from tests.results import trials
from tests.results.trials import BERRY, VEMURAFENIB, exchangeable, normal, pooled

HALF = [(9, 20), (12, 20), (8, 15), (11, 25), (6, 10)]


def variant_of(*trial):
    plan_file = plan_from_mapping(trials.mapping(*trial))
    return planned(plan_file.plan, read_baskets(plan_file))[0]


def checked(*trial):
    variant = variant_of(*trial)
    return mu_conflict(variant.model, variant.everything, 1)


@pytest.mark.parametrize(
    ("rows", "model", "conflict"),
    [
        (HALF, exchangeable(normal(-3, 0.3)), "above"),
        (HALF, exchangeable(normal(3, 0.5)), "below"),
        (HALF, exchangeable(normal(-3, 0.1), trials.half_cauchy(10)), "above"),
        (HALF, exchangeable(normal(-3, 0.1), tau_squared=BERRY), "above"),
        (HALF, exchangeable(normal(0, 0.3), reference=0.05), "above"),
        (HALF, exchangeable(normal(0, 0.1)), None),
        (VEMURAFENIB, exchangeable(), None),
        ([(0, 10)] * 5, exchangeable(normal(-6, 0.5)), None),
        ([(0, 10)] * 5, exchangeable(normal(-2, 100)), None),
    ],
)
def test_only_a_contradicted_prior_is_flagged(rows, model, conflict):
    assert checked("binomial", rows, model).conflict == conflict


def test_the_tail_of_a_pooled_normal_model_is_nearly_its_closed_form():
    found = checked("normal", [(2.0, 0.1), (2.1, 0.1)], pooled(normal(0, 1)))
    trials.assert_within_error(found, tail_probability=2 * stats.norm.sf(2.05 / 1.005**0.5))


def test_trials_from_the_priors_are_seldom_flagged():
    variant, rng = (
        variant_of("binomial", HALF, exchangeable(normal(-1, 1))),
        np.random.default_rng(3),
    )
    model, known = variant.model, variant.everything.known
    outcomes = model.endpoint.simulate(rng, known.size, model.structure.draw(rng, known, 150))
    tails = [
        mu_conflict(model, Observed(known, y), k).tail_probability for k, y in enumerate(outcomes)
    ]
    assert stats.kstest(tails, "uniform").pvalue > 0.01


def test_each_alternative_prior_is_checked():
    sensitivity = {"priors": {"low": {"mu": normal(-3, 0.3)}}, "influence": False}
    found = trials.results("binomial", HALF, sensitivity=sensitivity).sensitivity.alternatives
    assert [each.mu_check.conflict for each in found] == [None, "above"]
    assert found[1].new_effect.median < found[0].new_effect.median


def test_a_model_without_mu_has_no_check():
    assert checked("binomial", HALF, trials.independent()) is None
