"""Futures of a trial part-way through, against sums that can be done by hand."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from loboo_stan.baskets import Baskets
from loboo_stan.conduct.continuation import carry_forward
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.model.design import final_rule, stopping_rules
from loboo_stan.model.variants import planned
from loboo_stan.plan import plan_from_mapping
from tests.simulation.helpers import EXCHANGEABLE, EXNEX, INDEPENDENT


def futures(content, outcome, size, still_open, theta, count, **options):
    plan = plan_from_mapping({"data": {"path": "none.csv"}} | content).plan
    baskets = Baskets(tuple("ABC"), np.zeros(3), np.array(size, float))
    (variant,) = planned(plan, replace(baskets, outcome=np.array(outcome, float)))
    rules = stopping_rules(plan, variant.description), final_rule(plan, "m", variant.description)
    theta, rng = np.full((count, 3), theta), np.random.default_rng(1)
    return carry_forward(variant, *rules, 1, np.array(still_open), theta, rng, **options)


def test_count_rules_give_binomial_sums():
    looks = [{"size": n, "futility": {"responders": r}} for n, r in ((5, 0), (10, 2))]
    content = {
        "endpoint": {"type": "binomial"},
        "models": {"m": INDEPENDENT},
        "design": {"size": 20, "looks": looks},
        "decision": {"responders": 6},
    }
    found = futures(content, [1, 0, 3], [5, 5, 12], [True, False, True], special.logit(0.3), 40_000)
    more = np.arange(2, 6)
    first = stats.binom.pmf(more, 5, 0.3) @ stats.binom.sf(4 - more, 10, 0.3)
    overran = stats.binom.sf(2, 8, 0.3)
    assert found.met.mean(axis=0) == pytest.approx([first, 0, overran], abs=0.01)
    assert (found.course.size[:, 1:] == [5, 20]).all()


@pytest.mark.parametrize(
    ("endpoint", "model", "sizes", "outcome"),
    [
        ("binomial", EXNEX, [4, 8, 14], [1, 0, 2]),
        ("poisson", EXCHANGEABLE, [4, 8, 14], [1, 0, 2]),
        ("normal", EXCHANGEABLE, [1, 0.6, 0.4], [0.5, -1, 1]),
        ("normal", EXNEX, [1, 0.6, 0.4], [0.5, -1, 1]),
    ],
)
def test_shared_grids_decide_as_single_fits_do(endpoint, model, sizes, outcome):
    rule = {"futility": {"probability": 0.4, "threshold": 0.25}, "efficacy": {"probability": 0.8}}
    content = {
        "endpoint": {"type": endpoint},
        "models": {"m": model},
        "design": {"size": sizes[2], "looks": [{"size": n} | rule for n in sizes[:2]]},
        "decision": {"threshold": 0.2, "probability": 0.7},
    }
    theta = 0.5 if endpoint == "normal" else -1.0
    given = content, outcome, [sizes[0]] * 3, [True, False, True], theta, 14
    shared, single = futures(*given), futures(*given, engine_of=QuadratureEngine)
    assert not shared.course.problems
    assert single.course.alone.all() and not shared.course.alone.all()
    assert (shared.course.stopped_at == single.course.stopped_at).all()
    assert (shared.met == single.met).all()
    assert 0 < shared.met.mean() < 2 / 3
