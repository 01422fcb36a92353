"""Survival times, by basket and by patient."""

import numpy as np
import pytest

from loboo_stan.baskets import design_baskets, to_csv
from loboo_stan.plan import from_resolved, resolved
from loboo_stan.plan.fingerprint import plan_hash
from loboo_stan.resources import shipped_folder
from tests.baskets.helpers import CONTROL, pairs, read, round_trip, saved
from tests.plan.helpers import mapping, only_fault, parse

TIMES, RATIO = "time_to_event", {"type": "normal", "scale": "ratio"}
ARMS = {"treated": "T", "control": "C"}
ADAM = {"patient": "USUBJID", "time": "AVAL", "censored": "CNSR"}
ADTTE = """\
USUBJID,basket,PARAMCD,AVAL,AVALU,CNSR
p1,A,OS,2,Months,0
p2,A,OS,6,MONTHS,0
p3,A,OS,6,Months,2
p4,A,OS,9.5,Months,0
p5,B,OS,3,Months,1
p6,B,OS,8,Months,1
"""


def adam(folder, table=ADTTE, endpoint=TIMES, columns=ADAM, **patients):
    return round_trip(
        saved(folder, table, endpoint, data={"columns": columns, "patients": patients})
    )


def trial(rows):
    """From (basket, arm, time, event)."""
    lines = (",".join(map(str, (number, *row))) for number, row in enumerate(rows))
    return "patient,basket,arm,time,event\n" + "\n".join(lines)


def test_a_basket_may_have_time_at_risk_and_no_event(tmp_path):
    table = "basket,events,time\nA,0,31.5\nB,7,40\nC,3,12.25\nTotal,10,83.75\n"
    assert pairs(round_trip(saved(tmp_path, table, TIMES))) == {
        "A": (31.5, 0),
        "B": (40, 7),
        "C": (12.25, 3),
    }
    assert "summary row" in only_fault(read, tmp_path, table.replace("Total", "D"), TIMES)


@pytest.mark.parametrize(
    ("row", "expected"),
    [("C,2,0", "no time at risk"), ("C,2,-1", "is -1"), ("C,2,", "missing"), ("C,,0", "missing")],
)
def test_a_row_of_events_and_time_is_checked(tmp_path, row, expected):
    assert expected in only_fault(read, tmp_path, f"basket,events,time\nA,0,3\nB,7,4\n{row}", TIMES)


def test_a_designs_table_needs_only_its_events(tmp_path):
    keys = {"simulation": {"scenarios": {"null": [6, 6]}}}
    baskets = design_baskets(saved(tmp_path, "basket,events\nA,20\nB,30\n", TIMES, **keys))
    assert baskets.size.tolist() == [20, 30]


def test_any_positive_cnsr_is_censoring(tmp_path):
    baskets = adam(tmp_path)
    assert pairs(baskets) == {"A": (23.5, 3), "B": (11, 0)}
    assert baskets.descriptives["km_median"] == pytest.approx([7.75, np.nan], nan_ok=True)
    flow = {step.description: step.rows for step in baskets.origin.flow}
    assert flow["Of these, with the event: CNSR is 0"] == 3


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("9.5", "-1", "below 0"),
        ("9.5,Months", "290,Days", "more than one unit"),
        ("p4,A,OS", "p4,A,PFS", "2 parameters"),
        ("Months,2", "Months,-1", "neither an event nor censoring"),
        ("Months,2", "Months,", "'p3' has no outcome"),
        ("9.5", "9.5+", "not a finite number"),
    ],
)
def test_times_that_cannot_be_added_up_are_refused(tmp_path, old, new, expected):
    assert expected in only_fault(adam, tmp_path, ADTTE.replace(old, new))


def test_a_column_of_units_counts_only_if_they_are_of_time(tmp_path):
    table = ADTTE.replace("AVALU", "Unit")
    assert len(adam(tmp_path, table.replace("9.5,Months", "9.5,Ward 3")).labels) == 2
    assert "more than one unit" in only_fault(adam, tmp_path, table.replace("MONTHS", "weeks"))


def test_the_flag_is_not_read_the_wrong_way_round(tmp_path):
    def read_as(table, endpoint=TIMES, **columns):
        return only_fault(adam, tmp_path, table, endpoint, {"patient": "USUBJID"} | columns)

    assert "Write `censored: CNSR`" in read_as(ADTTE, time="AVAL", event="CNSR")
    assert "Write `event: died`" in read_as(ADTTE, time="AVAL", censored="died")
    assert "count the censored" in read_as(ADTTE, "poisson", exposure="AVAL", events="CNSR")
    assert "'2' is neither" in read_as(ADTTE.replace("CNSR", "status"), time="AVAL", event="status")


def test_records_are_joined_to_subjects_and_no_patient_is_stored(tmp_path):
    (tmp_path / "adtte.csv").write_text(ADTTE + "p1,A,PFS,1,Days,0\n")
    subjects = "USUBJID,basket,SAFFL\n" + "".join(
        f"p{j},{'AB'[j > 4]},{'YN'[j == 2]}\n" for j in range(1, 8)
    )
    keys = {"population": {"SAFFL": "Y"}, "records": {"path": "adtte.csv"}}
    keys["records"]["where"] = {"PARAMCD": "OS"}
    assert "'p7' has no outcome" in only_fault(adam, tmp_path, subjects, **keys)
    data = {"columns": ADAM, "patients": keys | {"missing": "exclude"}}
    plan_file = saved(tmp_path, subjects, TIMES, data=data)
    assert to_csv(plan_file.plan, round_trip(plan_file)).split() == [
        b"basket,AVAL,events,patients,km_median",
        b"A,17.5,2,3,9.5",
        b"B,11,0,2,",
    ]


def test_a_landmark_refuses_early_censoring_until_missing_is_spelt_out(tmp_path):
    def at_six(**keys):
        return adam(tmp_path, endpoint="binomial", landmark=6, **keys)

    assert "1 of the patients were censored before" in only_fault(at_six)
    assert pairs(at_six(missing="keep")) == {"A": (2, 4), "B": (1, 2)}
    baskets = at_six(missing="exclude")
    assert pairs(baskets) == {"A": (2, 4), "B": (1, 1)}
    assert baskets.descriptives["km_rate"].tolist() == [0.5, 1]
    assert baskets.descriptives["censored_early"].tolist() == [0, 1]


def test_a_lock_covers_whether_missing_was_spelt_out():
    left_out, spelt = (
        parse(mapping(data={"patients": {"landmark": 6} | keys})).plan
        for keys in ({}, {"missing": "keep"})
    )
    assert plan_hash(left_out) != plan_hash(spelt)
    for plan in (left_out, spelt):
        assert plan_hash(from_resolved(resolved(plan))) == plan_hash(plan)


def test_cox_estimates_of_the_veterans_trial_are_those_of_coxph(tmp_path):
    """From survival 3.8-9 for R, with Efron's ties."""
    table = (shipped_folder("configs") / "data" / "veteran.csv").read_text()
    data = {"columns": {"time": "days", "event": "died"}}
    data["patients"] = {"treated": "test", "control": "standard"}
    assert pairs(round_trip(saved(tmp_path, table, RATIO, data=data))) == {
        "squamous": pytest.approx((-0.608105, 0.395352), abs=5e-7),
        "smallcell": pytest.approx((0.502025, 0.331337), abs=5e-7),
        "adeno": pytest.approx((0.206651, 0.432229), abs=5e-7),
        "large": pytest.approx((0.428937, 0.406910), abs=5e-7),
    }


@pytest.mark.parametrize(
    ("treated", "expected"),
    [
        ([], "its treated arm has no patients"),
        ([(1, 0), (9, 0)], "its treated arm has no events"),
        ([(1, 0), (5, 1), (6, 1)], "every event of its treated arm comes after"),
        ([(1, 1), (1.5, 1)], "every event of its control arm comes after"),
    ],
)
def test_a_cox_estimate_that_does_not_exist_is_named(tmp_path, treated, expected):
    rows = [(basket, "C", time, 1) for basket in "AB" for time in (2, 4)] + [("A", "T", 4, 1)]
    rows += [("B", "T", *patient) for patient in treated]
    fault = only_fault(read, tmp_path, trial(rows), RATIO, data={"patients": ARMS})
    assert f"'B' has no Cox estimate: {expected}" in fault
    assert "poisson" in fault


def efron(time, event, treated, log_ratio):
    total, risk = 0.0, np.exp(log_ratio * treated)
    for moment in np.unique(time[event]):
        dying = event & (time == moment)
        shares = np.arange(dying.sum()) / dying.sum()
        left = risk[time >= moment].sum() - shares * risk[dying].sum()
        total += log_ratio * treated[dying].sum() - np.log(left).sum()
    return total


def test_cox_estimates_peak_efrons_likelihood_with_heavy_ties_and_a_lone_patient(tmp_path):
    rng, groups = np.random.default_rng(14), []
    for patients in (6, 12, 40, 300):
        treated = np.arange(patients) < (1 if patients == 300 else patients // 2)
        time, event = rng.integers(0, 6, patients), rng.random(patients) < 0.7
        time[[0, -1]], event[[0, -1]] = 0, True
        groups.append((time, event, treated))
    rows = [
        (f"B{j}", "CT"[int(arm)], time, int(event))
        for j, group in enumerate(groups)
        for time, event, arm in zip(*group, strict=True)
    ]
    baskets = read(tmp_path, trial(rows), RATIO, data={"patients": ARMS})
    for group, estimate, se in zip(groups, baskets.outcome, baskets.size, strict=True):
        below, at, above = (efron(*group, estimate + step) for step in (-1e-3, 0, 1e-3))
        assert above - below == pytest.approx(0, abs=1e-8)
        assert (2 * at - above - below) / 1e-6 == pytest.approx(se**-2, rel=1e-4)
    shuffled = read(tmp_path, trial(rng.permutation(rows)), RATIO, data={"patients": ARMS})
    assert pairs(shuffled) == pairs(baskets)


def test_a_landmark_counts_both_arms(tmp_path):
    rows = [
        ("A", "T", 7, 0),
        ("A", "T", 3, 1),
        ("A", "C", 2, 1),
        ("B", "T", 8, 1),
        ("B", "C", 9, 0),
    ]
    data = {"patients": ARMS | {"landmark": 6}}
    baskets = round_trip(saved(tmp_path, trial(rows), model=CONTROL, data=data))
    assert baskets.outcome.tolist() == [1, 1]
    assert baskets.control.outcome.tolist() == [0, 1]
    assert baskets.descriptives["treated_km_rate"].tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("endpoint", "data", "expected"),
    [
        (TIMES, {"columns": {"arm": "TRTP"}, "patients": {}}, "scale: ratio"),
        (TIMES, {"patients": {"landmark": 6}}, "has no landmark"),
        (TIMES, {"columns": {"event": "a", "censored": "b"}, "patients": {}}, "Keep one"),
        (TIMES, {"columns": {"censored": "CNSR"}}, "Add data.patients"),
        ("normal", {"columns": {"time": "AVAL"}, "patients": {}}, "add `scale: ratio`"),
        ("binomial", {"patients": {"landmark": 6, "responders": ["Y"]}}, "`landmark` decides"),
    ],
)
def test_a_key_that_the_endpoint_cannot_use_points_to_one_that_can(endpoint, data, expected):
    assert expected in only_fault(parse, mapping(endpoint, data=data))
