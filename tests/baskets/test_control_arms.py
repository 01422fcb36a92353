"""Two arms of counts, from a table of baskets, from constants and from patients."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from loboo_stan.baskets import design_baskets, from_csv, to_csv
from tests.baskets.helpers import CONTROL, pairs, read, round_trip, saved
from tests.plan.helpers import MU, faults, mapping, only_fault, parse

HEADER = "basket,events,n,control_events,control_n\n"
TABLE = HEADER + "A,3,15,0,15\nB,0,12,4,13\nC,9,20,9,10\nD,2,8,0,0\n"
PATIENTS = "patient,basket,arm,response\n" + "".join(
    f"{number},{row}\n"
    for number, row in enumerate(
        ["A,T,CR", "A,T,PD", "A,C,PD", "B,C,CR", "B,T,NE", "B,C,PD", "B,C,NE", "A,T,CR"]
    )
)
ARMS = {"treated": "T", "control": "C"}


def controls(baskets):
    return list(zip(baskets.control.outcome, baskets.control.size, strict=True))


def test_zero_cells_and_an_empty_control_arm_are_read_in_the_plans_order(tmp_path):
    baskets = round_trip(saved(tmp_path, TABLE, model=CONTROL, baskets=["D", "C", "B", "A"]))
    assert list(pairs(baskets).values()) == [(2, 8), (9, 20), (0, 12), (3, 15)]
    assert controls(baskets) == [(0, 0), (9, 10), (4, 13), (0, 15)]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.floats(1e-9, 1e9), min_size=3, max_size=3))
def test_exposures_come_back_to_the_bit(exposures):
    rows = [["basket", "events", "exposure", "control_events", "control_exposure"]]
    rows += [[f"B{j}", j, 1.5, 2, exposure] for j, exposure in enumerate(exposures)]
    plan_file = parse(mapping("poisson", CONTROL, data={"rows": rows, "skip": []}))
    assert round_trip(plan_file).control.size.tolist() == exposures


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("E,1,5,6,5", "'control_events': in 'E', 6 events exceed 5"),
        ("E,1,5,1,5.5", "'control_n': in 'E', 5.5 is not a count"),
        ("E,1,5,,5", "'control_events': the value is missing"),
    ],
)
def test_a_control_arm_is_held_to_the_rules_of_a_row(tmp_path, row, expected):
    assert expected in only_fault(read, tmp_path, TABLE + row, model=CONTROL)


def test_a_total_is_left_out_though_a_shared_control_does_not_add_up(tmp_path):
    table = HEADER + "A,3,15,9,80\nB,1,12,9,80\nC,9,20,9,80\nTotal,13,47,9,80\n"
    baskets = read(tmp_path, table, model=CONTROL)
    assert baskets.labels == ("A", "B", "C")
    assert "same control count" in baskets.origin.notes[-1]


def test_an_external_control_may_be_constants(tmp_path):
    stated = {label: {"past": 9 + j, "control_n": 80} for j, label in enumerate("BA")}
    keys = {"model": CONTROL, "baskets": stated}
    data = {"columns": {"control_events": "past"}}
    by_basket = saved(tmp_path, "basket,events,n\nA,2,3\nB,1,4\n", data=data, **keys)
    assert controls(round_trip(by_basket)) == [(9, 80), (10, 80)]
    by_patient = saved(tmp_path, PATIENTS, data=data | {"patients": {"responders": ["CR"]}}, **keys)
    assert controls(round_trip(by_patient)) == [(9, 80), (10, 80)]
    table = "basket,events,n,past\nA,2,3,10\nB,1,4,8\n"
    assert "'8' here" in only_fault(read, tmp_path, table, data=data, **keys)
    stated["A"]["past"] = 81
    assert "baskets.A.past: 81 events exceed" in only_fault(read, tmp_path, None, data=data, **keys)


def test_control_columns_are_never_dropped_in_silence(tmp_path):
    assert "the table has a control arm" in only_fault(read, tmp_path, TABLE)
    kept = read(tmp_path, TABLE, holdout={"keep": ["control_events", "control_n"]})
    assert kept.control is None
    renamed = TABLE.replace("control_events,control_n", "r placebo,n placebo")
    assert "One arm is analysed" in read(tmp_path, renamed).origin.notes[0]
    named = {"columns": {"control_n": "n placebo"}}
    assert "no model has a prior for the control" in only_fault(read, tmp_path, None, data=named)


@pytest.mark.parametrize(
    "formula",
    [
        lambda y, n, c, m: y / (n - y) / (c / (m - c)),
        lambda y, n, c, m: np.log((y + 0.5) / (n - y + 0.5) / ((c + 0.5) / (m - c + 0.5))),
        lambda y, n, c, m: y / n - c / m,
        lambda y, n, c, m: y + c,
    ],
)
def test_a_kept_comparison_of_the_arms_is_refused(tmp_path, formula):
    counts = np.array([[14, 61, 15, 20], [16, 28, 19, 28], [3, 18, 8, 12], [9, 54, 29, 54]])
    counts = np.vstack([counts, [4, 36, 11, 36]])

    def kept(values):
        rows = zip("ABCDE", *counts.T, values.round(2), strict=True)
        table = HEADER.replace("\n", ",x\n") + "".join(",".join(map(str, r)) + "\n" for r in rows)
        return read(tmp_path, table, model=CONTROL, holdout={"keep": ["x"]})

    assert "gives a held-out outcome away" in only_fault(kept, formula(*counts.T))
    assert len(kept(counts[:, 2] / counts[:, 3]).labels) == 5


def test_a_designs_table_needs_only_the_sizes(tmp_path):
    simulation = {"scenarios": {"null": {"control_rate": 0.3, "ratio": 1}}}
    table = "basket,n,control_n\nA,20,10\nB,30,15\n"
    plan_file = saved(tmp_path, table, model=CONTROL, simulation=simulation)
    baskets = design_baskets(plan_file)
    again = from_csv(plan_file.plan, to_csv(plan_file.plan, baskets))
    assert controls(baskets) == controls(again) == [(0, 10), (0, 15)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (mapping("normal", CONTROL), "has no control counts"),
        (mapping(model=CONTROL | {"reference": 0.2}), "measured from the basket's control arm"),
        (
            mapping(sensitivity={"priors": {"wide": {"control": MU}}}),
            "the models have no control arm",
        ),
        (
            mapping(data={"patients": {"responders": ["CR"], "treated": "T"}}),
            "the analysis has one arm",
        ),
        (
            mapping(model=CONTROL, data={"patients": {"responders": ["CR"], "treated": "T"}}),
            "data.patients.control: is missing",
        ),
    ],
)
def test_plans_that_say_two_things_are_refused(content, expected):
    assert expected in only_fault(parse, content)


def test_every_model_has_a_control_arm_or_none_has():
    content = mapping()
    content["models"]["other"] = mapping(model=CONTROL)["models"]["primary"]
    assert "models.primary.priors: has no `control`" in only_fault(parse, content)


@pytest.mark.parametrize(("missing", "in_b"), [("keep", [1, 3]), ("exclude", [0, 2])])
def test_responders_are_counted_by_arm(tmp_path, missing, in_b):
    patients = ARMS | {"responders": ["CR"], "missing": missing}
    baskets = round_trip(saved(tmp_path, PATIENTS, model=CONTROL, data={"patients": patients}))
    assert pairs(baskets) == {"A": (2, 3), "B": (0, in_b[0])}
    assert controls(baskets) == [(0, 1), (1, in_b[1])]


@pytest.mark.parametrize(
    ("arm", "expected"),
    [("High", "another arm, 'High'"), ("", "have no arm"), ("t", "only in how it is written")],
)
def test_a_third_arm_is_refused_until_the_plan_says_what_it_is(tmp_path, arm, expected):
    def counted(**keys):
        patients = ARMS | {"responders": ["CR"]} | keys
        table = PATIENTS + f"99,A,{arm},CR\n"
        return pairs(read(tmp_path, table, model=CONTROL, data={"patients": patients}))["A"]

    assert expected in only_fault(counted)
    if arm == "High":
        assert counted(population={"arm": ["T", "C"]}) == (2, 3)
        assert counted(treated=["T", "High"]) == (3, 4)


def test_pooled_arms_are_noted(tmp_path):
    baskets = read(tmp_path, PATIENTS, data={"patients": {"responders": ["CR"]}})
    assert "analysed as one arm" in baskets.origin.notes[-1]


def test_events_and_exposure_are_summed_by_arm(tmp_path):
    table = "patient,basket,arm,events,exposure\n1,A,T,1,2\n2,A,C,3,4.5\n3,B,T,0,1\n4,A,C,1,1\n"
    baskets = read(tmp_path, table, "poisson", model=CONTROL, data={"patients": ARMS})
    assert (pairs(baskets), controls(baskets)) == ({"A": (1, 2), "B": (0, 1)}, [(4, 5.5), (0, 0)])


def test_a_difference_in_means_has_welchs_standard_error(tmp_path):
    values = np.random.default_rng(1).normal(size=(2, 11)) * np.repeat([1, 3], [4, 7])
    rows = [
        f"{basket}{i},{basket},{'TC'[i >= 4]},{value}\n"
        for basket, row in zip("AB", values, strict=True)
        for i, value in enumerate(row)
    ]
    table = "patient,basket,arm,value\n" + "".join(rows)
    baskets = round_trip(saved(tmp_path, table, "normal", data={"patients": ARMS}))
    welch = stats.ttest_ind(values[:, :4], values[:, 4:], axis=1, equal_var=False)
    assert baskets.outcome / baskets.size == pytest.approx(welch.statistic)
    assert baskets.outcome == pytest.approx(values[:, :4].mean(1) - values[:, 4:].mean(1))
    assert baskets.descriptives["control_sd"] == pytest.approx(values[:, 4:].std(1, ddof=1))
    table += "C1,C,T,1\nC2,C,T,2\nC3,C,C,1\n"
    (fault,) = faults(read, tmp_path, table, "normal", data={"patients": ARMS})
    assert "'C' has no standard error" in fault.problem
