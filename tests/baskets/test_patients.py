"""Patient-level data, and each trap of ADaM, on invented tables."""

import pandas as pd
import pyreadstat
import pytest

from loboo_stan import limits
from loboo_stan.baskets import data_exists, from_frame, read_baskets, to_csv
from tests.baskets.helpers import pairs, read, saved
from tests.plan.helpers import faults, only_fault

ADSL = """\
USUBJID,TRT01P,TRT01A,SAFFL,RATE
ID-1,Low,Low,Y,0.1
ID-2,Low,Low,Y,0.1
ID-3,Low,Low,Y,0.1
ID-4,Low,Low,Y,0.1
ID-5,High,High,Y,0.2
ID-6,High,Low,Y,0.2
ID-7,High,High,Y,0.2
ID-8,Screen Failure,Screen Failure,N,
"""
ADRS = """\
USUBJID,PARAMCD,AVALC,AVAL,ANL01FL,ANL02FL
ID-1,BOR,CR,1,Y,Y
ID-2,BOR,PR,2,Y,Y
ID-3,BOR,MISSING,7,Y,
ID-4,BOR,NE,6,Y,
ID-5,BOR,NON-CR/NON-PD,4,Y,Y
ID-6,BOR,PR,2,Y,Y
ID-8,BOR,MISSING,7,Y,
ID-1,OVR,PR,2,Y,Y
ID-1,OVR,CR,1,Y,Y
ID-1,CBCP,N,0,Y,Y
ID-5,CBCP,N,0,Y,Y
"""
MAIN = {"Low": (2, 4), "High": (1, 3)}


@pytest.fixture
def adam(tmp_path):
    def count(where=None, columns=None, adsl=ADSL, adrs=ADRS, sections=None, **rules):
        (tmp_path / "adrs.csv").write_text(adrs)
        records = {
            "path": "adrs.csv",
            "where": {"PARAMCD": "BOR", "ANL01FL": "Y"} if where is None else where,
        }
        patients = {"population": {"SAFFL": "Y"}, "records": records, "responders": ["CR", "PR"]}
        patients["not_evaluable"] = ["MISSING"]
        roles = {"basket": "TRT01P", "patient": "USUBJID", "response": "AVALC"} | (columns or {})
        data = {"path": "adsl.csv", "columns": roles, "patients": patients | rules}
        count.plan_file = saved(tmp_path, adsl, data=data, **(sections or {}))
        return read_baskets(count.plan_file)

    return count


def test_the_main_rule_accounts_for_every_row(adam):
    baskets = adam(not_evaluable=["NE", "MISSING"])
    assert pairs(baskets) == MAIN
    assert [(step.description, step.rows) for step in baskets.origin.flow] == [
        ("Rows read from adsl.csv", 8),
        ("Excluded: SAFFL is not Y", 1),
        ("Patients in the population", 7),
        ("Records read from adrs.csv", 11),
        ("Records excluded: PARAMCD is not BOR", 4),
        ("Records excluded: ANL01FL is not Y", 0),
        ("Records excluded: the patient is not in the population", 1),
        ("Records used", 6),
        ("Patients counted", 7),
        ("Of these, non-responders: no record", 1),
        ("Of these, non-responders: not evaluable, AVALC is 'MISSING'", 1),
        ("Of these, non-responders: not evaluable, AVALC is 'NE'", 1),
        ("Of these, responders: AVALC is 'CR'", 1),
        ("Of these, responders: AVALC is 'PR'", 2),
        ("Of these, non-responders: AVALC is 'NON-CR/NON-PD'", 1),
    ]


def test_no_identifier_leaves_the_reader(adam):
    baskets = adam()
    assert set(baskets.origin.sha256) == {"adsl.csv", "adrs.csv"}
    assert "ID-" not in repr(baskets) + to_csv(adam.plan_file.plan, baskets).decode()


def test_one_parameter_is_required(adam):
    assert "3 parameters" in only_fault(adam, where={})


def test_a_parameter_with_a_row_a_visit_is_refused(adam):
    assert "adrs.csv:10: column 'USUBJID': the patient 'ID-1' is in row 9 too" in only_fault(
        adam, where={"PARAMCD": "OVR"}
    )


def test_a_population_must_be_chosen(adam):
    assert "population: is missing" in only_fault(adam, population=None)
    assert pairs(adam(population={})) == MAIN | {"Screen Failure": (0, 1)}


def test_unevaluable_patients_are_dropped_only_on_request(adam):
    assert pairs(adam()) == MAIN
    assert pairs(adam(non_responders=["NE"], missing="exclude")) == {
        "Low": (2, 3),
        "High": (1, 2),
    }
    baskets = adam(missing="exclude")
    assert pairs(baskets) == {"Low": (2, 2), "High": (1, 2)}
    assert {step.description: step.rows for step in baskets.origin.flow}["Excluded: no record"] == 1


def test_a_narrower_analysis_flag_leaves_the_denominators(adam):
    baskets = adam(where={"PARAMCD": "BOR", "ANL02FL": "Y"})
    assert pairs(baskets) == MAIN
    assert [step.rows for step in baskets.origin.flow if "no record" in step.description] == [3]


def test_the_user_names_the_planned_or_the_actual_arm(adam):
    assert pairs(adam(columns={"basket": "TRT01A"})) == {"Low": (3, 5), "High": (0, 2)}
    assert "'TRT01P', 'TRT01A'" in only_fault(adam, columns={"basket": "basket"})


def test_numeric_codes_are_not_taken_for_responses(adam):
    assert "Use AVALC" in only_fault(adam, columns={"response": "AVAL"}, responders=[1])


def test_values_match_whole(adam):
    assert pairs(adam(responders=["CR"], non_responders=["PR"])) == {"Low": (1, 4), "High": (0, 3)}


def test_nobody_responding_is_a_result_with_a_warning(adam):
    baskets = adam(where={"PARAMCD": "CBCP"}, responders=["Y"])
    assert pairs(baskets) == {"Low": (0, 4), "High": (0, 3)}
    assert any("No patient responded" in note for note in baskets.origin.notes)


def test_a_kept_column_is_the_same_throughout_a_basket(adam):
    sections = {"model": {"reference": "RATE"}, "holdout": {"keep": ["RATE"]}}
    assert list(adam(sections=sections).numbers["RATE"]) == [0.1, 0.2]
    varying = ADSL.replace("High,Low,Y,0.2", "High,Low,Y,0.3")
    assert "adsl.csv:7: column 'RATE'" in only_fault(adam, sections=sections, adsl=varying)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"adsl": ADSL + "ID-1,Low,Low,Y,0.1"}, "adsl.csv:10: column 'USUBJID'"),
        ({"adsl": ADSL + ",Low,Low,Y,0.1"}, "has no identifier"),
        ({"adsl": ADSL + "ID-9,,Low,Y,0.1"}, "the cell is empty"),
        ({"adsl": ADSL + "ID-9,LOW,Low,Y,0.1"}, "'LOW' differs from 'Low'"),
        ({"adsl": ADSL + "ID-9,Low,Low,y,0.1"}, "'y' differs from 'Y'"),
        ({"adrs": ADRS + "ID-7,BOR,pr,2,Y,Y"}, "'pr' differs from 'PR'"),
        ({"adrs": ADRS + "ID-9,BOR,PR,2,Y,Y"}, "'ID-9' is not a subject"),
        ({"adrs": ADRS + "ID-7,BOR,PR"}, "adrs.csv:13: the row has 3 cells"),
        ({"where": {"PARAMCD": "BOT"}}, "Choose from 'BOR', 'OVR', 'CBCP'"),
    ],
)
def test_slips_that_would_change_a_count(adam, change, words):
    assert words in only_fault(adam, **change)


def test_subjects_from_a_frame_and_records_from_sas_transport(adam, tmp_path):
    adam()
    subjects = pd.read_csv(tmp_path / "adsl.csv")
    pyreadstat.write_xport(pd.read_csv(tmp_path / "adrs.csv"), tmp_path / "adrs.xpt")
    adam(records={"path": "adrs.xpt", "where": {"PARAMCD": "BOR", "AVAL": [1, 2]}})
    assert pairs(from_frame(adam.plan_file, subjects)) == MAIN
    (tmp_path / "adrs.xpt").unlink()
    assert not data_exists(adam.plan_file)


def test_one_table_with_a_population_flag_must_say_whether_it_applies(tmp_path):
    table = "patient,basket,response,ITTFL\n1,A,1,Y\n2,A,,Y\n3,B,0,Y\n4,B,1,N"
    rules = {"responders": [1]}
    assert "'ITTFL'" in only_fault(read, tmp_path, table, data={"patients": rules})
    baskets = read(tmp_path, table, data={"patients": rules | {"population": {"ITTFL": "Y"}}})
    assert pairs(baskets) == {"A": (1, 2), "B": (0, 1)}


def test_continuous_values_become_means_with_standard_errors(tmp_path):
    table = "patient;basket;value\n1;A;1\n2;B;1000000000,5\n3;A;2\n4;A;6\n5;B;1000000001,5\n6;B;NA"
    assert "t.csv:7" in only_fault(read, tmp_path, table, "normal", data={"patients": {}})
    data = {"patients": {"missing": "exclude"}}
    baskets = read(tmp_path, table, "normal", data=data)
    assert pairs(baskets) == {"A": (3, pytest.approx((7 / 3) ** 0.5)), "B": (1000000001, 0.5)}
    assert "treated as known" in baskets.origin.notes[-1]
    found = faults(
        read, tmp_path, table + "\n7;C;1\n8;D;0,1\n9;D;0,1\n10;D;0,1", "normal", data=data
    )
    assert ["has no standard error" in fault.problem for fault in found] == [True, True]


def test_events_and_exposure_are_summed_after_each_patient_is_checked(tmp_path):
    table = "patient,basket,events,exposure\n1,A,2,1.5\n2,A,0,2\n3,B,1,0.25"
    assert pairs(read(tmp_path, table, "poisson", data={"patients": {}})) == {
        "A": (2, 3.5),
        "B": (1, 0.25),
    }
    message = only_fault(read, tmp_path, table + "\n4,A,-1,1", "poisson", data={"patients": {}})
    assert message.startswith("t.csv:5: column 'events'")


def test_the_limit_on_rows(adam, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 10)
    assert "adrs.csv: there are more rows than the limit of 10" in only_fault(adam)
