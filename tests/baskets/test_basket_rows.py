"""What the cells of a basket table mean, and which are refused."""

import pytest

from loboo_stan import limits
from tests.baskets.helpers import CLEAN, EXPECTED, pairs, read
from tests.plan.helpers import MU, faults, only_fault

WITH_X = "basket,events,n,x\nA,1,10,{}\nB,2,10,{}\nC,6,20,{}\n"
KEEP_X = {"holdout": {"keep": ["x"]}}
NUMERIC = {"model": {"covariates": {"x": {"prior": MU}}}} | KEEP_X
LEVELS = {"model": {"covariates": {"x": {"prior": MU, "levels": ["a", "b"]}}}} | KEEP_X
REFERENCE = {"model": {"reference": "x"}} | KEEP_X
GROUPS = {"holdout": {"scheme": "groups", "by": "x"}}


def exnex(weight):
    priors = {"mu": MU, "tau": {"dist": "fixed", "value": 1}, "nonexchangeable": MU}
    return {"model": {"structure": "exnex", "exchangeable_weight": weight, "priors": priors}}


def test_labels_stay_as_typed(tmp_path):
    labels = (
        "NA",
        "None",
        "01",
        "001",
        "1.10",
        "NO",
        "a",
        "A",
        "=1+1",
        "<b>",
        "肺",
        "ALL",
        "Total gastrectomy",
    )
    table = "basket,events,n\n" + "".join(f"{label},1,5\n" for label in labels)
    assert read(tmp_path, table).labels == labels


def test_nobody_everybody_and_no_patients_are_all_baskets(tmp_path):
    table = "basket,events,n\nA,0,10\nB,16,16\nC,0,0"
    assert pairs(read(tmp_path, table)) == {"A": (0, 10), "B": (16, 16), "C": (0, 0)}


def test_all_faults_come_together_with_row_and_column(tmp_path):
    rows = [
        "A,11,10",
        "B,-1,10",
        "C,1.5,10",
        "D,,10",
        "E,1,inf",
        "A,1,5",
        "F,1",
        "G,1,5,9",
        ",1,5",
        "H,NA,-3",
    ]
    found = faults(read, tmp_path, "basket,events,n\n" + "\n".join(rows))
    expected = [
        "t.csv:2: column 'events': in 'A', 11 events exceed 10",
        "t.csv:3: column 'events': in 'B', -1 is not a count",
        "t.csv:4: column 'events': in 'C', 1.5 is not a count",
        "t.csv:5: column 'events': the value is missing",
        "t.csv:6: column 'n': 'inf' is not a finite number",
        "t.csv:7: column 'basket': the label 'A' is repeated from row 2",
        "t.csv:8: the row has 2 cells",
        "t.csv:9: the row has 4 cells",
        "t.csv:10: column 'basket': the cell is empty",
        "t.csv:11: column 'events': the value is missing",
        "t.csv:11: column 'n': in 'H', -3 is not a count",
    ]
    assert [
        str(fault)[: len(start)] for fault, start in zip(found, expected, strict=True)
    ] == expected


def test_a_flood_of_faults_is_cut_short(tmp_path):
    found = faults(read, tmp_path, "basket,events,n\n" + "A,x,x\n" * 1000)
    assert len(found) == limits.FAULTS_SHOWN + 1 and "more faults" in found[-1].problem


REFUSED = {
    "header repeats 'n'": ("basket,events,n,n\nA,1,5,5\nB,1,5,5", {}),
    "more than one column 'events'": ("basket,Events,EVENTS,n\nA,1,1,5\nB,1,1,5", {}),
    "Did you mean 'evnts'": (CLEAN.replace("events", "evnts"), {}),
    "no column 'x', which models.primary.covariates.x": (CLEAN, NUMERIC),
    "no column 'x', which holdout.keep": (CLEAN, KEEP_X),
    "all name the column 'events'": (CLEAN, {"holdout": {"keep": ["EVENTS"]}}),
    "there is one basket": ("basket,events,n\nA,1,5", {}),
    "every basket is empty": ("basket,events,n\nA,0,0\nB,0,0", {}),
    "is repeated from row 4": (CLEAN + "Thyroi\u0308de,1,5", {}),
    "t.csv:2: a quotation mark": ('events,n,basket\n1,5,"A\n1,5,B\n1,5,C\n', {}),
    "t.csv:3: a quotation mark": ('basket,events,n\nZ,1,5\n"A,1,5\nB",1,5\nC,1,5\n', {}),
    "t.csv:2: the row has 5 cells": ("basket,events,n,note\nA,1,1,200,\nB,1,5,\nC,1,5,", {}),
    "t.csv:3: the row has 5 cells": ("basket,events,n,note\nB,1,5,\nA,1,1,200,\nC,1,5,", {}),
    "control character": (CLEAN + "\x1b[31m,1,5", {}),
    "t.csv:3: column 'x': the value is missing": (WITH_X.format(1, "", 3), NUMERIC),
    "the level 'B' is not listed": (WITH_X.format(*"aBb"), LEVELS),
    "0 cannot be the response rate": (WITH_X.format(0.3, 0, 0.3), REFERENCE),
    "1 cannot be the response rate": (WITH_X.format(0.3, 1, 0.3), REFERENCE),
    "for 15%, write 0.15": (WITH_X.format(0.3, 15, 0.3), REFERENCE),
    "'15%' is in percent": (WITH_X.format(0.3, "15%", 0.3), REFERENCE),
    "30 cannot be": (
        WITH_X.format(0.3, 30, 0.3),
        {"decision": {"threshold": "x", "probability": 0.9}},
    ),
    "2 is not a weight": (WITH_X.format(0, 1, 2), exnex("x") | KEEP_X),
    "equals the outcome": (WITH_X.format(1, 2, "6.0"), NUMERIC),
    "equals the rate": (WITH_X.format(0.1, 0.2, 0.3), KEEP_X),
    "equals the non-responders": (WITH_X.format(9, 8, 14), KEEP_X),
    "at least two groups": (WITH_X.format(*"aaa"), GROUPS),
    "only in case or spaces": (WITH_X.format(*"aAb"), GROUPS),
    "4 folds cannot be made of 3": (CLEAN, {"checks": {"kfold": {"folds": 4}}}),
    "leaves out 'C'": (WITH_X, {"holdout": {"scheme": "kfold", "folds": [["A"], ["B"]]}}),
    "there is no basket 'D'": (WITH_X, exnex(dict.fromkeys("ABCD", 0.5))),
    "2 values for 3 baskets": (CLEAN, {"simulation": {"scenarios": {"s": [0.1, 0.1]}}}),
    "is not the sum of the others": (CLEAN + "Total,10,37", {}),
    "'ALL' looks like a summary row": (CLEAN + "ALL,10,36", {}),
    "no row 'Totl'": (CLEAN + "Total,10,37", {"data": {"skip": ["Total", "Totl"]}}),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_table_has_one_clear_fault(words, tmp_path):
    table, sections = REFUSED[words]
    assert words in only_fault(read, tmp_path, table, **sections)


def test_a_kept_column_may_match_an_outcome_of_two_values(tmp_path):
    table = "basket,events,n,x\nA,0,9,0\nB,1,9,1\nC,1,9,1"
    assert list(read(tmp_path, table, **NUMERIC).numbers["x"]) == [0, 1, 1]


def test_the_size_serves_as_a_covariate_even_when_everyone_responds(tmp_path):
    model = {"covariates": {"n": {"prior": MU}}}
    baskets = read(
        tmp_path, "basket,events,n\nA,3,3\nB,4,4\nC,5,5", model=model, holdout={"keep": ["n"]}
    )
    assert list(baskets.numbers["n"]) == [3, 4, 5]


@pytest.mark.parametrize("label", ["Total", "TOTAL (N=36)", "All patients", "Gesamt", ""])
def test_a_total_is_left_out_and_noted(label, tmp_path):
    baskets = read(tmp_path, f"{CLEAN}{label},10,36")
    assert pairs(baskets) == EXPECTED
    assert [step.rows for step in baskets.origin.flow] == [4, 1, 3]
    assert baskets.origin.notes == (f"Row 5 of t.csv, {label!r}, is left out: it is a total.",)


def test_the_plan_settles_what_is_a_total(tmp_path):
    assert pairs(read(tmp_path, CLEAN + "Total,99,", data={"skip": ["Total"]})) == EXPECTED
    assert len(read(tmp_path, CLEAN + "Total,10,36", data={"skip": []}).labels) == 4
    estimates = "basket,estimate,se\nA,1,1\nB,2,1\n{},1.5,0.7"
    for label in ("Overall", "Combined"):
        table = estimates.format(label)
        assert "data.skip" in only_fault(read, tmp_path, table, "normal")
        assert read(tmp_path, table, "normal", data={"skip": [label]}).labels == ("A", "B")
        assert len(read(tmp_path, table, "normal", baskets=["A", "B", label]).labels) == 3


@pytest.mark.parametrize(
    ("separator", "cells", "decimal", "expected"),
    [
        (";", ("1,234", "0,5"), None, 1.234),
        (";", ("1.234", "0.5"), None, 1.234),
        (",", ("1.234", "5"), None, 1.234),
        ("\t", ("１２．５", "5"), None, 12.5),
        ("\t", ("1.234", "5"), None, "could be 1.234 or 1234"),
        (",", ("1\u202f234", "5"), None, 1234),
        (",", ("1,234", "5"), ".", 1234),
        (",", ("1,234", "5"), ",", 1.234),
        (";", ("1.234,5", "5"), ",", 1234.5),
        (",", ("1,234", "5"), None, "could be 1.234 or 1234"),
        (",", ("1,234", "0.5"), None, "could be 1.234 or 1234"),
        (";", ("1.234", "5"), None, "could be 1.234 or 1234"),
        (";", ("1.234", "0,5"), None, "could be 1.234 or 1234"),
        (";", ("1,5", "0.5"), None, "another decimal mark"),
        (";", ("1.5", "5"), ",", "does not fit the decimal mark"),
    ],
)
def test_decimal_marks_are_settled_or_asked_for(separator, cells, decimal, expected, tmp_path):
    table = f'basket|events|exposure\nA|1|"{cells[0]}"\nB|1|"{cells[1]}"'.replace("|", separator)
    if isinstance(expected, str):
        message = only_fault(read, tmp_path, table, "poisson", data={"decimal": decimal})
        assert expected in message and "data.decimal" in message
    else:
        assert read(tmp_path, table, "poisson", data={"decimal": decimal}).size[0] == expected


PRECISION = """\
basket,estimate,se,v,sd,n,lo,hi
A,−1,2,4,10,25,-4.289707,2.289707
B,1,0.5,0.25,2,16,0.177573,1.822427
"""
INTERVAL = {"columns": {"lower": "lo", "upper": "hi"}, "confidence": 0.9}


@pytest.mark.parametrize(
    "data", [{}, {"columns": {"variance": "v"}}, {"columns": {"sd": "sd"}}, INTERVAL]
)
def test_each_way_of_giving_precision_gives_the_same_standard_error(data, tmp_path):
    baskets = read(tmp_path, PRECISION, "normal", data=data)
    assert list(baskets.outcome) == [-1, 1]
    assert baskets.size == pytest.approx([2, 0.5], rel=1e-6)
    assert len(baskets.origin.notes) == bool(data)


@pytest.mark.parametrize(
    ("old", "new", "data", "words"),
    [
        ("B,1,0.5", "B,1,0", {}, "column 'se': in 'B', the standard error is 0"),
        ("0.25", "-1", {"columns": {"variance": "v"}}, "column 'v': the variance"),
        (",16,", ",16.5,", {"columns": {"sd": "sd"}}, "column 'n'"),
        ("0.177573,1.822427", "2,0", INTERVAL, "swapped"),
        ("0.177573,1.822427", "0.5,2", INTERVAL, "scale: ratio"),
    ],
)
def test_impossible_precision(old, new, data, words, tmp_path):
    assert words in only_fault(read, tmp_path, PRECISION.replace(old, new), "normal", data=data)


def test_rounding_may_put_an_interval_off_centre(tmp_path):
    table = "basket,estimate,lo,hi\nA,0.1,0.0,0.3\nB,1,0.5,1.5"
    assert read(tmp_path, table, "normal", data=INTERVAL).size[0] == pytest.approx(
        0.09119, rel=1e-4
    )
