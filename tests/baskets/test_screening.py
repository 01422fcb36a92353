"""Valid tables that are not what the plan takes them for: summaries, ratios and leaks."""

from dataclasses import replace

import numpy as np
import pytest

from loboo_stan.baskets import from_csv, read_baskets
from tests.baskets.helpers import read
from tests.plan.helpers import MU, mapping, only_fault, parse

COUNTS = "basket,events,n\nLung,8,19\nColon,1,26\nRectum,0,10\n"
ESTIMATES = "basket,estimate,se\nA,0.2,0.3\nB,0.5,0.25\nC,-0.1,0.4\n"
INTERVAL = {"columns": {"lower": "lower", "upper": "upper"}, "confidence": 0.95}
HAZARD_RATIOS = [[0.75, 0.66, 0.85], [0.82, 0.72, 0.93], [0.70, 0.61, 0.80], [0.90, 0.80, 1.01]]
EVENTS, SIZES = np.array([8, 0, 1, 1, 6, 2]), np.array([19, 10, 26, 8, 14, 7])
KEPT = {"model": {"covariates": {"x": {"prior": MU}}}, "holdout": {"keep": ["x"]}}


@pytest.mark.parametrize(
    ("table", "row"),
    [
        (COUNTS, "Bowel subtotal,1,36"),
        (COUNTS, "All treated patients,9,58"),
        (COUNTS, "Study,9,55"),
        (COUNTS, "Full analysis set,9,54"),
        (ESTIMATES, "Random effects model,0.28,0.18"),
        (ESTIMATES, "Total (hip),0.5,0.25"),
        (ESTIMATES, "IV,0.29,0.17"),
    ],
)
def test_a_summary_is_refused_until_the_plan_says_which_it_is(table, row, tmp_path):
    label, endpoint = row.split(",")[0], "binomial" if table is COUNTS else "normal"
    assert f"{label!r} looks like a summary" in only_fault(read, tmp_path, table + row, endpoint)
    others = read(tmp_path, None, endpoint, data={"skip": [label]}).labels
    assert len(others) == 3
    assert read(tmp_path, None, endpoint, baskets=[*others, label]).labels[3] == label


def test_skipping_one_row_does_not_end_the_search(tmp_path):
    table = COUNTS + "Heading,,\nDeath,9,55"
    assert "'Death' looks like" in only_fault(read, tmp_path, table, data={"skip": ["Heading"]})


@pytest.mark.parametrize("row", ["Total gastrectomy,2,9", "B-ALL,2,9", "All other sites,2,9"])
def test_a_word_alone_does_not_make_a_summary(row, tmp_path):
    baskets = read(tmp_path, COUNTS + row)
    assert len(baskets.labels) == 4 and not baskets.origin.notes


def test_a_sum_that_may_be_chance_is_noted(tmp_path):
    assert "equals the sum" in read(tmp_path, COUNTS + "Bowel,1,36").origin.notes[0]


def intervals(rows):
    lines = (f"B{i},{','.join(map(str, row))}\n" for i, row in enumerate(rows))
    return "basket,estimate,lower,upper\n" + "".join(lines)


@pytest.mark.parametrize(
    "rows", [HAZARD_RATIOS, [[0.75, 0.73, 0.78], [0.82, 0.80, 0.85], [0.90, 0.88, 0.93]]]
)
def test_ratios_are_refused_unless_the_plan_calls_them_differences(rows, tmp_path):
    assert "look like ratios" in only_fault(
        read, tmp_path, intervals(rows), "normal", data=INTERVAL
    )
    endpoint = {"endpoint": {"type": "normal", "scale": "difference"}}
    plan_file = parse(mapping(data=INTERVAL | {"path": "t.csv"}) | endpoint, tmp_path)
    assert list(read_baskets(plan_file).outcome) == [row[0] for row in rows]


@pytest.mark.parametrize(
    "rows", [np.log(HAZARD_RATIOS).round(3), [[5.2, 3.1, 7.3], [4.0, 2.5, 5.6], [6.1, 3.9, 8.3]]]
)
def test_logarithms_and_positive_differences_are_read(rows, tmp_path):
    assert len(read(tmp_path, intervals(rows), "normal", data=INTERVAL).origin.notes) == 1


def test_intervals_too_narrow_to_tell_are_noted(tmp_path):
    table = intervals([[0.75, 0.73, 0.77], [0.82, 0.80, 0.84]])
    assert "too narrow" in read(tmp_path, table, "normal", data=INTERVAL).origin.notes[0]


def test_only_a_normal_endpoint_has_a_scale():
    endpoint = {"endpoint": {"type": "binomial", "scale": "difference"}}
    assert "has no scale" in only_fault(parse, mapping() | endpoint)


def with_column(values):
    rows = zip("ABCDEF", EVENTS, SIZES, values, strict=True)
    return "basket,events,n,x\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "values",
    [
        (100 * EVENTS / SIZES).round(1),
        (100 * EVENTS / SIZES).round(),
        (EVENTS / SIZES).round(2),
        (100 - 100 * EVENTS / SIZES).round(),
        ((EVENTS / SIZES - 0.2) / 0.17).round(2),
        2 * EVENTS,
        (SIZES - EVENTS) / 10,
    ],
)
def test_a_kept_column_that_restates_the_outcome(values, tmp_path):
    fault = only_fault(read, tmp_path, with_column(values), **KEPT)
    assert "column 'x'" in fault and "gives a held-out outcome away" in fault


def test_unrelated_columns_are_kept(tmp_path):
    rng = np.random.default_rng(1)
    for _ in range(30):
        ages, null_rates = rng.integers(50, 70, 6), rng.choice([0.1, 0.15, 0.2, 0.3], 6)
        for values in (ages, null_rates, SIZES + rng.integers(0, 3, 6)):
            assert list(read(tmp_path, with_column(values), **KEPT).numbers["x"]) == list(values)


def test_what_a_bundle_holds_is_not_screened_again():
    content = with_column((100 * EVENTS / SIZES).round(1)) + "All treated,18,85,21.2\n"
    assert len(from_csv(parse(mapping(**KEPT)).plan, content.encode()).labels) == 7
    rows = [line.split(",") for line in (intervals(HAZARD_RATIOS) + "Overall,1,1,1").splitlines()]
    plan_file = parse(mapping("normal", data=INTERVAL | {"rows": rows}))
    assert "look like ratios" in only_fault(read_baskets, plan_file)
    archived = read_baskets(replace(plan_file, archived=True))
    assert list(archived.outcome) == [row[0] for row in HAZARD_RATIOS]
