"""Uneven accrual, against known distributions and a trial followed patient by patient."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from loboo_stan.conduct.course import TrialCourses
from loboo_stan.engines.quadrature.many_trials import fitting
from loboo_stan.results.count_bounds import CountBounds
from loboo_stan.simulation.fitting import by_quadrature, course_of
from loboo_stan.simulation.trials import Case, draw
from tests.simulation import helpers, stopping
from tests.simulation.helpers import INDEPENDENT, POOLED, within_error
from tests.simulation.stopping import BOTH_WAYS, BY_COUNT


def without_looks(**accrual):
    design = helpers.design([6, 9], [0.2, 0.5], INDEPENDENT, simulation={"accrual": accrual})
    return helpers.simulated(design).simulation["s"]["m"]


def test_a_trial_lasts_until_its_slowest_baskets_last_outcome():
    found = without_looks(rate=[0.5, 1], delay=3)
    running = lambda t: 1 - stats.gamma.cdf(t, 6, scale=2) * stats.gamma.cdf(t, 9)  # noqa: E731
    assert within_error(found, "mean_duration", 3 + integrate.quad(running, 0, 200)[0])
    assert (found.mean_size, found.baskets[0].closed_early) == (15, None)


def test_a_closing_time_leaves_a_poisson_number_of_patients():
    found = without_looks(rate=[0.1, 1], close=10)
    for basket, planned, mean in zip(found.baskets, (6, 9), (1, 10), strict=True):
        assert within_error(basket, "mean_size", stats.poisson.sf(np.arange(planned), mean).sum())
        assert within_error(basket, "closed_early", stats.poisson.cdf(planned - 1, mean))
    assert found.mean_duration == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("pause", [True, False])
def test_a_stopped_basket_keeps_the_patients_who_entered_while_it_waited(pause):
    accrual = {"rate": [1, 2], "delay": 2, "pause": pause}
    found = stopping.rates(30, {5: BY_COUNT}, [0.2, 0.2], INDEPENDENT, 2, {"accrual": accrual})
    for basket, rate in zip(found.baskets, accrual["rate"], strict=True):
        stopped_with = 5 if pause else 5 + 2 * rate
        assert within_error(basket, "stopped_futility", 0.8**5)
        assert within_error(basket, "mean_size", 30 - 0.8**5 * (30 - stopped_with))


@settings(derandomize=True, max_examples=3, deadline=None, database=None)
@given(st.lists(st.floats(0.3, 3), min_size=3, max_size=3), st.floats(0.5, 3), st.booleans())
def test_each_look_sees_the_outcomes_that_are_known_by_then(rate, delay, pause):
    accrual = {"rate": rate, "delay": delay, "close": 12, "pause": pause}
    looks = {3: BOTH_WAYS, 6: BOTH_WAYS}
    design = stopping.design(9, looks, [0.1, 0.3, 0.6], simulation={"accrual": accrual})
    trials = draw(design, Case("scenario", "s"), 0, 60)
    table, under = (
        by_quadrature(design, "m", trials)[0].table,
        CountBounds(design.variants["m"], "higher"),
    )
    for row in range(4):
        entry, responders = trials.patients.entry[row], trials.patients.responders[row]
        size, stopped_at = np.isfinite(entry).sum(axis=1), [-1] * 3
        events = sorted((entry[j, n - 1], j, k) for j in range(3) for k, n in enumerate(looks))
        for entered, j, k in events:
            if entered < np.inf and stopped_at[j] < 0:
                known = np.minimum((entry <= entered).sum(axis=1), size)
                chance, _ = under.chance(responders[range(3), known] * 1.0, known * 1.0, j, 0.2)
                if not 0.3 <= chance <= 0.95:
                    stopped_at[j] = k
                    size[j] = known[j] if pause else (entry[j] <= entered + delay).sum()
        assert table["stopped_at"][row].tolist() == stopped_at
        assert table["size"][row].tolist() == size.tolist()
        assert table["outcome"][row].tolist() == responders[range(3), size].tolist()


def test_with_a_covariate_a_look_finds_the_same_on_its_own_grid_as_on_a_ready_one(monkeypatch):
    model = POOLED | {"covariates": {"x": {"center": 0, "prior": helpers.normal(0, 1)}}}
    baskets, accrual = {"A": {"x": 0}, "B": {"x": 0.4}, "C": {"x": 1}}, {"rate": [1, 2, 1.5]}
    design = stopping.design(
        9, {4: BOTH_WAYS}, [0.1, 0.3, 0.6], model, baskets, {"accrual": accrual}
    )
    trials = draw(design, Case("scenario", "s"), 0, 60)
    ready = course_of(design, "m", trials, None)
    monkeypatch.setattr(fitting, "MOST_ON_A_READY_GRID", 0)
    own, under = course_of(design, "m", trials, None), CountBounds(design.variants["m"], "higher")
    sure = ~(ready.uncertain_bound | own.uncertain_bound)
    assert sure.sum() > 50 and not own.alone.any()
    assert np.array_equal((own.low[sure], own.high[sure]), (ready.low[sure], ready.high[sure]))
    first = next(trials.patients.moments(TrialCourses.unstopped(*trials.patients.complete())))
    for row, j in np.argwhere(first.due)[:6]:
        chance, _ = under.chance(first.outcome[row], first.size[row], j, 0.2)
        assert own.stopped[row, j] == (not 0.3 <= chance <= 0.95)


def test_a_trial_may_close_before_anyone_enters():
    accrual = {"rate": 0.05, "close": 4}
    found = stopping.rates(
        6, {2: BOTH_WAYS}, [0.2] * 3, simulation={"accrual": accrual, "trials": 300}
    )
    assert found.trials == 300
    assert within_error(found, "mean_size", 0.6)
