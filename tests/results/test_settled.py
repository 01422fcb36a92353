"""What people act on does not depend on the seed, the engine or the order of the baskets."""

import numpy as np
import pytest

from tests.results import trials
from tests.results.trials import ENGINES, VEMURAFENIB, exchangeable, exnex, independent, pooled

RULE = {"threshold": 0.15, "probability": 0.9}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("structure", [exchangeable, exnex, pooled, independent])
def test_like_baskets_get_the_same_decision_even_on_the_edge(structure, engine):
    trial = "binomial", [(5, 20), (5, 20), (1, 20), (5, 20), (5, 20)], structure()
    edge = trials.primary(*trial, decision=RULE).full_fit.decisions[0].probability
    keys = {"decision": RULE | {"probability": edge}, "computation": trials.SHORT}
    found = trials.primary(*trial, engine, **keys)
    decisions, checks = (
        [each[j] for j in (0, 1, 3, 4)] for each in (found.full_fit.decisions, found.baskets)
    )
    assert len({(each.probability, each.met) for each in decisions}) == 1
    assert len({(each.lower, each.median, each.upper, each.position) for each in checks}) == 1
    assert np.ptp([each.tail_probability for each in checks]) < 0.002


@pytest.mark.parametrize(("structure", "seed"), [(exchangeable, 1), (exchangeable, 2), (exnex, 3)])
def test_stan_settles_decisions_and_interval_ends_to_a_thousandth(structure, seed):
    trial = "binomial", VEMURAFENIB, structure()
    exact = trials.primary(*trial, decision=RULE)
    found = trials.primary(*trial, "stan", decision=RULE, computation={"seed": seed})
    assert found.diagnostics[0].fitted_by == "stan"
    for ours, theirs in zip(found.full_fit.decisions, exact.full_fit.decisions, strict=True):
        assert ours.probability == pytest.approx(theirs.probability, abs=0.001)
    for ours, theirs in zip(found.baskets, exact.baskets, strict=True):
        cumulative = np.cumsum(theirs.distribution.probabilities)
        for end, level in (("lower", 0.025), ("upper", 0.975)):
            if np.abs(cumulative - level).min() > 0.001:
                assert getattr(ours, end) == np.searchsorted(cumulative, level)
                assert not getattr(ours, f"{end}_uncertain")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("margin", [-0.001, 0.001])
def test_an_end_that_clears_its_level_by_a_thousandth_is_the_true_one(margin, engine):
    trial = "binomial", [(8, 19), (3, 12), (2, 15)], None
    first = trials.primary(*trial, checks={"interval": 0.8}).baskets[0]
    keys = {"checks": {"interval": 2 * (first.cdf_at_upper + margin) - 1}}
    found = trials.primary(*trial, engine, **keys).baskets[0]
    assert (found.upper, found.upper_uncertain) == (first.upper + (margin > 0), False)
