"""The plan's `baskets`: labels, order and constants."""

import pytest

from loboo_stan.baskets import design_baskets, from_csv, read_baskets, to_csv
from loboo_stan.plan import from_resolved, resolved
from loboo_stan.plan.constants import settings_from_data
from loboo_stan.plan.fingerprint import plan_hash
from tests.baskets.helpers import pairs, read, saved
from tests.plan.helpers import MU, PLAIN, faults, mapping, only_fault, parse

BASKETS = {
    "Lung": {"null_rate": 0.2, "planned": 20, "organ": "chest"},
    "Colon": {"null_rate": 0.1, "planned": 25, "organ": "gut"},
    "Ovary": {"null_rate": 0.3, "planned": 15, "organ": "pelvis"},
}
USES = {"baskets": BASKETS, "model": {"reference": "null_rate"}}
SHUFFLED = "basket,events,n,age\nOvary,6,14,63\nLung,8,19,66\nColon,1,26,51\n"
PATIENTS = {"patients": {"responders": ["PR"]}}


def test_rows_take_the_plans_order_and_its_constants(tmp_path):
    model = {"reference": "null_rate", "covariates": {"age": {"prior": MU}}}
    holdout = {"keep": ["age"], "scheme": "groups", "by": "organ"}
    plan_file = saved(tmp_path, SHUFFLED, baskets=BASKETS, model=model, holdout=holdout)
    first, plan = read_baskets(plan_file), from_resolved(resolved(plan_file.plan))
    for baskets in (first, from_csv(plan, to_csv(plan, first))):
        assert list(pairs(baskets).items()) == [
            ("Lung", (8, 19)),
            ("Colon", (1, 26)),
            ("Ovary", (6, 14)),
        ]
        assert {name: list(values) for name, values in baskets.numbers.items()} == {
            "null_rate": [0.2, 0.1, 0.3],
            "planned": [20, 25, 15],
            "age": [66, 51, 63],
        }
        assert baskets.categories == {"organ": ("chest", "gut", "pelvis")}


def test_patients_take_the_plans_order_and_must_agree_with_it(tmp_path):
    table = "patient,basket,response,NULL_RATE\n1,Ovary,PR,.3\n2,Colon,PD,.1\n3,Lung,PR,.2\n"
    baskets = read(tmp_path, table + "4,Lung,PD,0.20", data=PATIENTS, **USES)
    assert list(pairs(baskets).items()) == [("Lung", (1, 2)), ("Colon", (0, 1)), ("Ovary", (1, 1))]
    fault = only_fault(read, tmp_path, table + "4,Lung,PD,0.1", data=PATIENTS, **USES)
    assert fault.startswith("t.csv:5: column 'null_rate': 'Lung' has '0.1' here, and '0.2' in")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (SHUFFLED + "Total,15,59,60", "t.csv:5: column 'basket': 'Total' is not in the plan's"),
        (SHUFFLED.replace("Lung", "lung"), "If it is 'Lung', write both alike"),
        (SHUFFLED.replace("Lung,8,19,66\n", ""), "no row that is analysed has 'Lung'"),
        (
            "basket,events,n,Null rate\nOvary,6,14,0.3\nLung,8,19,0.05\nColon,1,26,0.1",
            "t.csv:3: column 'null_rate': 'Lung' has '0.05' here, and '0.2' in the plan's",
        ),
    ],
)
def test_the_data_must_hold_exactly_these_baskets(table, expected, tmp_path):
    assert expected in only_fault(read, tmp_path, table, **USES)


def test_skipped_rows_and_agreeing_columns_pass(tmp_path):
    table = "basket;events;n;null_rate\nOvary;6;14;0,30\nLung;8;19;0,2\nColon;1;26;0,1\nAll;15;59;"
    assert len(read(tmp_path, table, data={"skip": ["All"]}, **USES).labels) == 3


@pytest.mark.parametrize("sizes", ["planned", [20, 25, 15]])
def test_a_design_needs_no_table(sizes):
    simulation = {"sizes": sizes, "scenarios": {"s": [0.2, 0.1, 0.5]}}
    baskets = design_baskets(parse(mapping(simulation=simulation, **USES)))
    assert pairs(baskets) == {"Lung": (0, 20), "Colon": (0, 25), "Ovary": (0, 15)}
    assert list(baskets.numbers["null_rate"]) == [0.2, 0.1, 0.3]


def test_a_designs_sizes_from_a_table_follow_the_plans_order(tmp_path):
    simulation = {"scenarios": {"s": [0.2, 0.1, 0.5]}}
    baskets = design_baskets(saved(tmp_path, SHUFFLED, simulation=simulation, **USES))
    assert list(baskets.size) == [19, 26, 14]


def test_spelling_does_not_change_the_hash_and_values_do():
    def hashed(baskets):
        return plan_hash(parse(f"{PLAIN}baskets: {baskets}").plan)

    assert hashed("[A, 01]") == hashed("{A: {}, 01: }") != hashed("[A, 1]")
    assert hashed("{A: {p: .2}, B: {p: 1}}") == hashed("{A: {p: 0.20}, B: {p: 1.0}}")
    assert hashed("{A: {p: .2}, B: {p: 1}}") != hashed("{A: {p: 0.1}, B: {p: 1}}")


def test_groups_stay_as_typed():
    text = "baskets: {A: {g: 1.10}, B: {g: 1.1}}\nholdout: {scheme: groups, by: g}"
    assert parse(PLAIN + text).plan.baskets == {"A": {"g": "1.10"}, "B": {"g": "1.1"}}


def test_the_settings_that_a_lock_cannot_cover():
    model = {"reference": "null_rate", "covariates": {"age": {"prior": MU}}}
    sections = {
        "model": model,
        "holdout": {"keep": ["age", "null_rate"], "scheme": "groups", "by": "organ"},
        "decision": {"threshold": "target", "probability": 0.9},
    }
    found = settings_from_data(parse(mapping(**sections)).plan)
    assert [use.column for use in found] == ["null_rate", "organ", "target"]
    found = settings_from_data(parse(mapping(baskets=BASKETS, **sections)).plan)
    assert [(use.column, use.path) for use in found] == [("target", ("decision", "threshold"))]


RULE = "\ndecision: {threshold: p, probability: 0.9}"
DESIGN = "\nsimulation: {scenarios: {s: [0.1, 0.2]}, "


@pytest.mark.parametrize(
    ("baskets", "expected"),
    [
        ("[A]", "baskets: has 1 entries"),
        ("[A, B, A]", "baskets: repeats 'A'"),
        ("[A B, A  B]", "only in case or spaces"),
        ("{A: 0.2, B: {}}", "baskets.A: is '0.2'. Give a mapping"),
        ("{A: {p: 0.2}, B: {}}", "baskets.B: has no value for 'p'"),
        ("{A: {p: 0,2}, B: {p: 0.1}}", "baskets.A: a comma splits a number"),
        ("{A: {p: 20}, B: {p: 0.1}}" + RULE, "baskets.A.p: 20 cannot be the response rate"),
        ("{A: {p: 20%}, B: {p: 0.1}}" + RULE, "baskets.A.p: '20%' is not a number"),
        ("{A: {p: 1e999}, B: {p: 0.1}}", "baskets.A.p: '1e999' is neither 0 nor"),
        ("{A: {events: 1}, B: {events: 2}}", "'events' has a role in the data"),
        ("{A: {g: x}, B: {g: x}}\nholdout: {scheme: groups, by: g}", "in one group"),
        ("[A, B]\ndata: {skip: [B]}", "data.skip: 'B' is in `baskets` too"),
        ("[A, B]\nholdout: {scheme: kfold, folds: 3}", "3 folds cannot be made of 2"),
        ("[A, B]" + DESIGN + "sizes: [1, 2, 3]}", "has 3 sizes for 2 baskets"),
        ("[A, B, C]" + DESIGN + "sizes: [1, 2, 3]}", "has 2 values for 3 baskets"),
        ("[A, B]" + DESIGN + "sizes: [1, 2], labels: [B, A]}", "names the baskets already"),
        ("{A: {plan: 9}, B: {plan: 9}}" + DESIGN + "sizes: planned}", "Did you mean 'plan'"),
        ("{A: {m: 9.5}, B: {m: 9}}" + DESIGN + "sizes: m}", "baskets.A.m: "),
    ],
)
def test_mistakes_are_found_without_data(baskets, expected):
    (fault,) = faults(parse, f"{PLAIN}baskets: {baskets}")
    assert expected in str(fault)
    assert fault.line >= 8
