"""Interpolation changes no probability of any endpoint, under any structure."""

import numpy as np
import pytest

from loboo_stan.baskets import read_baskets
from loboo_stan.model.interpolated import InterpolatedModel
from loboo_stan.model.points import Points
from loboo_stan.model.variants import planned
from loboo_stan.plan import plan_from_mapping
from tests.results import trials


@pytest.mark.parametrize(
    ("endpoint", "rows", "model"),
    [
        ("binomial", [(0, 10), (8, 19)], trials.exnex(df=10)),
        ("normal", [(0.3, 0.1), (-2.0, 0.5)], trials.exchangeable(df=3)),
        ("binomial_arms", [(3, 20, 0, 15), (3, 20, 9, 15)], trials.exchangeable()),
        ("poisson_arms", [(0, 20, 4, 15), (30, 20, 9, 15)], trials.exnex()),
        ("time_to_event", [(40, 0), (55, 12)], trials.exchangeable()),
    ],
)
def test_it_gives_the_integrals(endpoint, rows, model):
    if endpoint.endswith("_arms"):
        model["priors"]["control"] = trials.normal(-1, 2)
    source = plan_from_mapping(trials.mapping(endpoint, rows, model))
    (variant,) = planned(source.plan, read_baskets(source))
    rng = np.random.default_rng(0)
    points = Points(np.exp(rng.normal(-1, 1, 100)), rng.normal(-1, 1, (100, 1)))
    found = InterpolatedModel.of(variant.model).log_marginal(variant.everything, points)
    assert found == pytest.approx(
        variant.model.log_marginal(variant.everything, points), 1e-7, 2e-6
    )
