"""Every value in a table of patients is accounted for."""

import re

import pytest
import yaml

import loboo_stan
from tests.baskets.helpers import pairs, read, saved
from tests.plan.helpers import PLAIN, only_fault, parse

SIX = "A,Y,CR A,Y,PR A,Y,PD B,Y,SD B,Y,PR B,Y,PD"
COUNTED = {"A": (2, 3), "B": (1, 3)}


@pytest.fixture
def count(tmp_path):
    def read_rows(rows, header="basket,FASFL,response", baskets=None, **rules):
        lines = (f"P{i},{row.replace('_', ' ')}\n" for i, row in enumerate(rows.split()))
        rules = {"population": {"FASFL": "Y"}, "responders": ["CR", "PR"]} | rules
        table = f"patient,{header}\n{''.join(lines)}"
        return read(tmp_path, table, data={"patients": rules}, baskets=baskets)

    return read_rows


def test_an_unlisted_response_is_refused_with_its_count_and_a_line_that_works(count):
    rows = SIX + " A,Y,MR B,Y,MR B,Y,PD:_clinical"
    fault = only_fault(count, rows)
    assert fault.startswith("t.csv:8: column 'response'")
    assert "'MR' (2 patients), 'PD: clinical' (1 patient)" in fault
    line = yaml.safe_load(re.findall("`([^`]+)`", fault)[-1])
    assert pairs(count(rows, **line)) == {"A": (2, 4), "B": (1, 5)}


def test_a_slip_in_the_responders_leaves_the_real_value_unlisted(count):
    assert "'PR' (2 patients)" in only_fault(count, SIX, responders=["CR", "RP"])


@pytest.mark.parametrize("code", ["SD", "PD", "NON-CR/NON-PD", "Non-CR/Non-PD", "N", "0", "0.0"])
def test_a_standard_code_for_no_response(code, count):
    assert pairs(count(f"{SIX} A,Y,{code}", missing="exclude"))["A"] == (2, 4)


@pytest.mark.parametrize("code", ["NE", "", "NA", "."])
def test_a_standard_code_for_no_evaluable_outcome(code, count):
    rows = f"{SIX} A,Y,{code} A,Y,{code}"
    kept, excluded = count(rows), count(rows, missing="exclude")
    assert (pairs(kept)["A"], pairs(excluded)["A"]) == ((2, 5), (2, 3))
    share = "2 of 8 patients (25%) had no evaluable outcome."
    assert kept.origin.notes == (f"{share} They count as non-responders.",)
    assert excluded.origin.notes == (f"{share} They are left out.",)


def test_the_plan_overrules_a_standard_code(count):
    assert pairs(count(SIX, responders=["CR", "PR", "SD"]))["B"] == (2, 3)
    assert pairs(count(SIX + " A,Y,NE", non_responders=["NE"], missing="exclude"))["A"] == (2, 4)
    assert "'sd' differs from 'SD'" in only_fault(
        count, SIX + " A,Y,sd", responders=["CR", "PR", "SD"]
    )


def test_a_listed_code_that_nobody_has_is_noted_unless_it_is_a_usual_one(count):
    assert "The plan lists 'Y'" in count(SIX, non_responders=["Y"]).origin.notes[1]
    assert len(count(SIX.replace("CR", "PR"), not_evaluable=["NE"]).origin.notes) == 1


def test_a_value_is_in_one_list(count):
    assert "'PR' is in `responders` too" in only_fault(count, SIX, non_responders=["PR"])


def test_a_basket_in_which_nobody_was_evaluable_is_named(count):
    assert "Nobody in 'C' had one" in count(SIX + " C,Y,NE C,Y,").origin.notes[0]


def test_a_table_with_nobody_to_count(count):
    assert "no rows under the header" in only_fault(count, "")
    assert "no patient has an evaluable" in only_fault(count, "A,Y, B,Y,", missing="exclude")


def test_each_value_of_a_filter_is_in_some_row(count):
    fault = only_fault(count, SIX + " C,Y,PR", population={"basket": ["A", "B", "CC"]})
    assert "no row has 'CC'" in fault and "'A', 'B', 'C'" in fault


@pytest.mark.parametrize(
    ("flag", "words"),
    [("Yes", "differs from 'Y'"), ("Ｙ", "differs from 'Y'"), ("T", "neither yes")],
)
def test_a_flag_is_yes_or_no(flag, words, count):
    assert words in only_fault(count, f"{SIX} B,{flag},PR")


@pytest.mark.parametrize("label", ["", "NA", "Bb"])
def test_a_filter_that_leaves_out_a_blank_or_a_lone_value_says_so(label, count):
    baskets = count(f"{SIX} {label},Y,PR", population={"basket": ["A", "B"]})
    assert pairs(baskets) == COUNTED and "1, from row 8" in baskets.origin.notes[1]


def test_a_filter_can_choose_blanks(count):
    rows = "A,,PR A,LOCF,PD B,NA,SD B,LOCF,PR"
    baskets = count(rows, "basket,DTYPE,response", population={"DTYPE": ""})
    assert pairs(baskets) == {"A": (1, 1), "B": (0, 1)}
    forgotten = PLAIN + "data:\n  patients:\n    responders: [PR]\n    population:\n      DTYPE:\n"
    assert '"" to choose blank cells' in only_fault(parse, forgotten)


@pytest.mark.parametrize("label", ["", "NA", ".", "#N/A"])
def test_a_patient_with_no_cohort(label, count):
    assert "1 of the patients have no basket" in only_fault(count, f"{SIX} {label},Y,PD")
    assert pairs(count(f"{SIX} {label},N,PD")) == COUNTED


def test_a_cohort_may_be_called_na_if_the_plan_says_so(count):
    assert pairs(count(SIX + " NA,Y,PD", baskets=["A", "B", "NA"]))["NA"] == (0, 1)


def test_a_remark_in_a_cohort_does_not_become_a_basket(count):
    assert "with a remark" in only_fault(count, SIX + " B_(Mrs_Doe_withdrew),Y,PD")
    assert "Baskets of one patient" in count(SIX + " C,Y,PD").origin.notes[1]


@pytest.mark.parametrize("flag", ["ENRLFL", "TRTFL", "MITTFL"])
def test_any_population_flag_must_be_applied_or_waived(flag, count):
    rows, header = SIX + " A,N,", f"basket,{flag},response"
    assert f"'{flag}'" in only_fault(count, rows, header, population=None)
    assert pairs(count(rows, header, population={flag: "Y"})) == COUNTED
    assert pairs(count(rows, header, population={}))["A"] == (2, 4)


def test_two_assessors_are_refused_with_the_column_that_tells_them_apart(tmp_path):
    rows = (
        f"{patient},{'AB'[patient % 2]},2020-01-{patient}{shift},{assessor},{response}\n"
        for patient in range(3)
        for shift, assessor, response in ((1, "INV", "PR"), (2, "BICR", "SD"))
    )
    table, rules = "patient,basket,ADT,EVAL,response\n" + "".join(rows), {"responders": ["PR"]}
    fault = only_fault(read, tmp_path, table, data={"patients": rules})
    assert "differ in 'EVAL' ('INV', 'BICR')" in fault and '{EVAL: "INV"}' in fault
    chosen = {"patients": rules | {"population": {"EVAL": "INV"}}}
    assert pairs(read(tmp_path, table, data=chosen)) == {"A": (2, 2), "B": (1, 1)}


def test_no_text_of_a_patients_row_enters_the_bundle(tmp_path):
    table = "patient,basket,SITE,response\n" + "".join(
        f"Doe{i},{row}\n"
        for i, row in enumerate(["A,x,PR", "A,x,nOn-cr/NON-pd", "B,x,PD", "B,x,NE", "B,Doe,Doe"])
    )
    rules = {"population": {"SITE": "x"}, "responders": ["PR"]}
    plan_file = saved(tmp_path, table, data={"patients": rules})
    (tmp_path / "plan.yaml").write_bytes(plan_file.text)
    loboo_stan.run(tmp_path / "plan.yaml", engine="quadrature").save(tmp_path / "bundle")
    content = b"".join(p.read_bytes() for p in (tmp_path / "bundle").rglob("*") if p.is_file())
    assert b"1 of 4 patients (25%) had no evaluable outcome" in content
    assert not re.search(rb"\bDoe\d?\b|nOn-cr", content)
    remark = table.replace("B,x,NE", "B,x,NE (Mrs Doe moved)")
    assert "how to count" in only_fault(read, tmp_path, remark, data={"patients": rules})
