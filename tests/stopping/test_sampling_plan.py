"""The outcomes that looks allow."""

import numpy as np
import pytest
from scipy import special, stats

from loboo_stan.folds.looks import Bound, Looks
from loboo_stan.model.sampling_plan import WithLooks
from tests.stopping import reference

# Simon's designs, as clinfun 1.1.5 gives them.
SIMON = [
    ((0.05, 0.25), (0, 9, 2, 17), (0.046605, 0.812161, 0.630249), 11.958),
    ((0.1, 0.3), (1, 10, 5, 29), (0.047086, 0.805063, 0.736099), 15.014),
    ((0.2, 0.4), (4, 19, 15, 54), (0.048172, 0.904468, 0.673288), 30.435),
]


@pytest.mark.parametrize(("rates", "design", "shares", "patients"), SIMON)
def test_simons_designs(rates, design, shares, patients):
    r1, n1, r, n = design
    plan = WithLooks.of(Looks((Bound(n1, r1, n1 + 1),), n))
    null, active = np.exp(plan.log_probabilities(special.logit(rates)))
    success = plan.responders > r
    found = null[success].sum(), active[success].sum(), null[plan.size == n1].sum()
    assert found == pytest.approx(shares, abs=5e-7)
    assert null @ plan.size == pytest.approx(patients, abs=5e-4)


@pytest.mark.parametrize("seed", range(40))
def test_any_looks_give_the_orders_of_patients_that_end_so(seed):
    rng = np.random.default_rng(seed)
    *sizes, size = np.cumsum(rng.integers(1, 12, rng.integers(1, 6))).tolist()
    lows = [int(rng.integers(-1, n // 2 + 1)) for n in sizes]
    bounds = [
        (n, low, int(rng.integers(low + 1, n + 3))) for n, low in zip(sizes, lows, strict=True)
    ]
    plan = WithLooks.of(Looks(tuple(Bound(*each) for each in bounds), size))
    ends = reference.outcomes(bounds, size)
    assert list(zip(plan.responders, plan.size, strict=True)) == list(ends)
    assert np.exp(plan.log_paths) == pytest.approx(list(ends.values()))
    eta, largest = np.sort(rng.normal(0, 2, 5)), plan.size.max()
    chances = np.exp(plan.log_probabilities(eta))
    totals = stats.binom.pmf(np.arange(largest + 1), largest, special.expit(eta)[:, None])
    assert totals @ plan.given_total == pytest.approx(chances)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (np.diff(chances.cumsum(axis=1), axis=0) < 1e-12).all()  # a higher rate, a later place


def test_the_largest_design_does_not_overflow():
    plan = WithLooks.of(Looks((Bound(1, -1, 2), Bound(500, 100, 400)), 999))
    assert np.exp(plan.log_probabilities(np.array([-1.4, 0, 1.4]))).sum(axis=1) == pytest.approx(1)
    assert plan.given_total.sum(axis=1) == pytest.approx(1)
