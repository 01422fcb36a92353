"""In a table of patients, `observed` flags those who were in a look."""

import pandas as pd
import pytest

import loboo_stan
from tests.plan.helpers import mapping

RESPONSES = {"A": "PR SD NE PR CR SD PR", "B": "SD SD PR PD PR SD SD", "C": "PD SD NE SD"}


def plan(observed="IA1FL", patients=None, **columns):
    look = {"size": 4, "futility": {"probability": 0.3}, "observed": observed}
    return mapping(
        data={"columns": columns, "patients": {"population": {}, **(patients or {})}},
        design={"size": 7, "looks": [look]},
        decision={"threshold": 0.3, "probability": 0.9},
        computation={"engine": "quadrature"},
    )


def by_response(observed="IA1FL", **rules):
    return plan(observed, {"responders": ["CR", "PR"], **rules})


def patients(flags="YYYY"):
    rows = [
        (label, f"{label}{k}", response, flags[k : k + 1])
        for label, responses in RESPONSES.items()
        for k, response in enumerate(responses.split())
    ]
    return pd.DataFrame(rows, columns=["basket", "patient", "response", "IA1FL"])


def at_look(stated, table):
    return loboo_stan.check(stated, table).data.at_looks["IA1FL"].tolist()


def test_flags_give_the_analysis_that_counts_give(tmp_path):
    flagged = loboo_stan.run(by_response(), patients())
    counts = {"basket": list("ABC"), "events": [4, 2, 0], "n": [7, 7, 4], "IA1FL": [2, 1, 0]}
    counted = loboo_stan.run(by_response() | {"data": {}}, pd.DataFrame(counts))
    assert set(flagged.stopping.predicted_under) == {"design"}
    assert flagged.results == counted.results
    assert loboo_stan.verify(flagged).ok


def test_patients_who_are_left_out_are_not_in_the_look():
    table = patients("YYYYY")
    table.loc[table.patient == "B4", "IA1FL"] = "N"
    assert at_look(by_response(missing="exclude"), table) == [3, 1, 0]


def test_at_a_landmark():
    table = patients().assign(time=lambda t: 5 + 10 * t.response.isin(["CR", "PR"]), event=1)
    stated = plan(patients={"landmark": 10}, time="time", event="event")
    assert at_look(stated, table) == [2, 1, 0]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("YYYYY", "flags 5 of the patients counted in 'A'. Flag the first 4"),
        ("YYY2", "neither"),
    ],
)
def test_flags_must_make_the_look(flags, said):
    with pytest.raises(loboo_stan.InputError, match=said):
        at_look(by_response(), patients(flags))


@pytest.mark.parametrize(
    ("yes", "no"), [("y", "n"), ("Yes", ""), (1, 0), (1.0, None), (True, False), ("TRUE", ".")]
)
def test_usual_spellings_of_a_flag(yes, no):
    table = patients()
    table["IA1FL"] = [yes if flag else no for flag in table.IA1FL]
    assert at_look(by_response(), table) == [2, 1, 0]


def test_a_slip_in_a_basket_that_costs_it_a_flag_is_named():
    table = patients().replace({"basket": {"A": "Lung"}})
    table.loc[0, "basket"] = "Lung."
    with pytest.raises(loboo_stan.InputError, match=r"flags 3 .* is 'Lung\.', which one patient"):
        at_look(by_response(), table)


def test_a_look_that_is_not_flagged_yet_is_no_fault():
    assert str(at_look(by_response(), patients(""))) == "[nan, nan, nan]"
    checked = loboo_stan.check(by_response(), patients().drop(columns="IA1FL"))
    assert "There is no column 'IA1FL'" in " ".join(checked.data.origin.notes)


def test_check_asks_for_the_column_before_the_plan_is_locked():
    assert "Add `observed`" in str(loboo_stan.check(by_response(None)))
    assert "Add `observed`" not in str(loboo_stan.check(by_response()))
