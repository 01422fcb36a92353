"""Simulated trials with control arms, ratios or survival times."""

from dataclasses import replace

import numpy as np
import pytest

from loboo_stan.baskets import read_baskets
from loboo_stan.baskets.table import ControlArms
from loboo_stan.errors import InputError
from loboo_stan.plan import plan_from_mapping, with_engine
from loboo_stan.results import analyse
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.fitting import by_quadrature, course_of
from loboo_stan.simulation.trials import Case, draw
from tests.results import trials
from tests.results.trials import exchangeable, half_normal, normal, with_control
from tests.simulation import helpers

ONE = exchangeable(normal(0, 1), half_normal(0.5))
TWO = with_control(ONE, normal(-1, 1.5))
RULE = {"threshold": 1, "probability": 0.8}
LOOK = {"size": 8, "looks": [{"size": 4, "futility": {"probability": 0.4}}]}
RATES = {"control_rate": [0.2, 0.4, 0.3], "ratio": [1, 3, 0.5]}
CASE = Case("scenario", "s")


def two_arms(scenario=RATES, endpoint="binomial", sizes=(8, 8, 5), simulation=None, **sections):
    simulation = {"control_sizes": 4} if simulation is None else simulation
    sizes = None if "design" in sections else list(sizes)
    sections = {"decision": RULE, "baskets": list("ABC")} | sections
    if sizes is None:
        simulation = simulation | {"sizes": [sections["design"]["size"]] * 3}
    return helpers.design(sizes, scenario, TWO, endpoint, simulation, **sections)


DESIGNS = {
    "binomial arms": two_arms,
    "poisson arms": lambda: two_arms(endpoint="poisson"),
    "arms with a look": lambda: two_arms(design=LOOK),
    "times": lambda: helpers.design([8, 3, 1], [1, 2, 0.5], ONE, "time_to_event", decision=RULE),
    "times with a look": lambda: helpers.design(
        [8, 8, 8], [1, 2, 0.5], ONE, "time_to_event", decision=RULE, design=LOOK
    ),
    "ratios": lambda: Design.of(*_as_ratios()),
}


def _as_ratios():
    design = helpers.design([0.3, 0.5, 0.4], [1, 2, 0.5], ONE, "normal", decision=RULE)
    endpoint = design.plan.endpoint.model_copy(update={"scale": "ratio"})
    return design.plan.model_copy(update={"endpoint": endpoint}), design.baskets


@pytest.mark.parametrize("name", DESIGNS)
def test_the_most_surprising_trial_matches_run(name):
    design = DESIGNS[name]()
    drawn = draw(design, CASE, 0, 40)
    found, alone = by_quadrature(design, "m", drawn)
    assert (found.problems, alone) == ({}, 0)
    scores = found.table["log_score"].sum(axis=1)
    if design.rules is not None:
        scores[~(found.table["stopped_at"] == 0).any(axis=1)] = np.inf
    table = found.table[row := scores.argmin()]
    baskets = replace(design.baskets, outcome=table["outcome"], size=table["size"])
    if baskets.control is not None:
        control = drawn.patients.control_at(found.table["stopped_at"].astype(int))[row]
        assert control[:, 1].tolist() == np.where(table["stopped_at"] == 0, 2, 4).tolist()
        baskets = replace(baskets, control=ControlArms(*control.T))
    model = analyse(with_engine(design.plan, "quadrature"), baskets).results.models["m"]
    fit = model.full_fit
    for key in ("p_lower", "log_score"):
        assert table[key] == pytest.approx([getattr(b, key) for b in model.baskets], abs=3e-4)
    assert table["chance"] == pytest.approx([d.probability for d in fit.decisions], abs=3e-4)
    logs = np.array([theta.mean for theta in fit.theta])
    logs = np.log(np.log(2)) - logs if name.startswith("times") else logs
    assert table["estimate"] == pytest.approx(logs, abs=3e-4)


def test_a_short_median_is_stopped_for_futility_and_a_long_one_meets_the_rule():
    design = helpers.design(
        [8, 8, 8], [1, 5, 0.2], ONE, "time_to_event", {"trials": 300}, decision=RULE, design=LOOK
    )
    _, long, short = helpers.simulated(design).simulation["s"]["m"].baskets
    assert long.power > 0.8 > 0.1 > long.stopped_futility
    assert short.stopped_futility > 0.8 > 0.1 > short.type_i_error


def test_both_arms_are_drawn_at_their_rates():
    drawn = draw(two_arms(), CASE, 0, 4000)
    control = drawn.patients.control.outcome[:, -1] / 4
    assert control.mean(axis=0) == pytest.approx([0.2, 0.4, 0.3], abs=0.015)
    assert (drawn.outcome / [8, 8, 5]).mean(axis=0) == pytest.approx(
        [0.2, 2 / 3, 3 / 17], abs=0.015
    )


def test_an_external_control_count_is_the_same_in_every_trial_and_at_every_look():
    baskets = {label: {"control_events": 30, "control_n": 100} for label in "ABC"}
    design = two_arms(simulation={}, baskets=baskets, design=LOOK)
    drawn = draw(design, CASE, 0, 20)
    stopped_at = course_of(design, "m", drawn, None).stopped_at
    assert (stopped_at == 0).any()
    assert (drawn.patients.control_at(stopped_at) == [30, 100]).all()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"scenario": [1, 2, 1]}, "gives no control rates"),
        ({"simulation": {}}, "no sizes for the control arms"),
        ({"simulation": {"control_sizes": 2.5}}, "2.5 is not a count"),
        ({"simulation": {"control_sizes": [4, 4]}}, "2 values for 3 baskets"),
        ({"scenario": RATES | {"control_rate": 30}}, "between 0 and 1"),
        ({"scenario": RATES | {"ratio": -0.5}}, "ratio"),
        ({"simulation": {"control_sizes": 4, "exact": True}}, "in a single arm"),
        ({"decision": {"responders": 3}}, "cannot decide a basket that has a control arm"),
    ],
)
def test_what_is_wrong_with_a_design_of_two_arms_is_named(changes, said):
    with pytest.raises(InputError, match=said):
        two_arms(**changes)


def test_control_rates_need_control_arms():
    with pytest.raises(InputError, match="has no control arms"):
        helpers.design([8, 8, 5], RATES)


def interim(endpoint, rows, model):
    plan = trials.mapping(endpoint, rows, model, decision=RULE, design=LOOK)
    source = plan_from_mapping(plan)
    return analyse(source.plan, read_baskets(source), look=1).results.interim.baskets


def test_an_interim_with_vast_control_arms_is_that_of_one_arm():
    rows, rate = [(3, 4), (1, 4), (2, 4)], 0.3
    plan = trials.mapping("binomial", rows, ONE | {"reference": rate}, design=LOOK)
    source = plan_from_mapping(plan | {"decision": RULE | {"threshold": rate}})
    one = analyse(source.plan, read_baskets(source), look=1).results.interim.baskets
    plan = trials.mapping("binomial", rows, TWO, decision=RULE, design=LOOK)
    plan["baskets"] = {f"B{j}": {"control_events": 3e7, "control_n": 1e8} for j in range(3)}
    source = plan_from_mapping(plan)
    two = analyse(source.plan, read_baskets(source), look=1).results.interim.baskets
    for ours, theirs in zip(two, one, strict=True):
        assert ours.status == theirs.status
        trials.assert_same_within_error(ours, theirs, "probability", "predictive_probability")


@pytest.mark.parametrize(
    ("endpoint", "rows", "model"),
    [
        ("binomial_arms", [(4, 4, 0, 2), (0, 4, 2, 2), (1, 4, 1, 2)], TWO),
        ("time_to_event", [(25, 4), (1, 4), (7, 4)], ONE),
    ],
)
def test_an_interim_ranks_the_baskets(endpoint, rows, model):
    best, worst, between = interim(endpoint, rows, model)
    assert best.probability > between.probability > worst.probability
    assert best.predictive_probability > between.predictive_probability >= 0
