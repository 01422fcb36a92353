import pytest

from loboo_stan.baskets import design_baskets, from_csv, to_csv
from tests.baskets.helpers import pairs, saved
from tests.plan.helpers import MU, PLAIN, only_fault, parse

SCENARIOS = {"scenarios": {"s": [0.1, 0.2]}}
SIZES = SCENARIOS | {"sizes": [20, 30]}
USES_RATE = {"model": {"reference": "rate"}, "holdout": {"keep": ["rate"]}}


@pytest.mark.parametrize(
    ("table", "simulation", "expected"),
    [
        (None, SIZES, {"1": 20, "2": 30}),
        (None, SIZES | {"labels": ["a", "b"]}, {"a": 20, "b": 30}),
        ("basket,n\nA,5\nB,6", SCENARIOS, {"A": 5, "B": 6}),
        ("basket,events,n\nA,,5\nB,,6\nTotal,,11", SCENARIOS, {"A": 5, "B": 6}),
        ("basket,events,n\nA,3,5\nB,4,6", SIZES, {"A": 20, "B": 30}),
        ("basket\nA\nB\nC", SIZES, {"1": 20, "2": 30}),
    ],
)
def test_the_table_supplies_what_the_simulation_does_not(table, simulation, expected, tmp_path):
    baskets = design_baskets(saved(tmp_path, table, simulation=simulation))
    assert pairs(baskets) == {label: (0, size) for label, size in expected.items()}


def test_kept_columns_come_from_the_table_and_planned_sizes_from_the_plan(tmp_path):
    model = {"reference": "rate", "covariates": {"n": {"prior": MU}}}
    plan_file = saved(
        tmp_path, "basket,rate\nA,0.1\nB,0.2", simulation=SIZES, **USES_RATE | {"model": model}
    )
    baskets = design_baskets(plan_file)
    for found in (baskets, from_csv(plan_file.plan, to_csv(plan_file.plan, baskets))):
        assert {name: list(v) for name, v in found.numbers.items()} == {
            "rate": [0.1, 0.2],
            "n": [20, 30],
        }


def test_a_design_that_cannot_be_put_together(tmp_path):
    assert "simulation: is missing" in only_fault(design_baskets, parse(PLAIN))
    assert "there is no table" in only_fault(
        design_baskets, saved(tmp_path, None, simulation=SIZES, **USES_RATE)
    )
    reordered = SIZES | {"labels": ["B", "A"]}
    plan_file = saved(tmp_path, "basket,rate\nA,0.1\nB,0.2", simulation=reordered, **USES_RATE)
    assert "simulation.labels: does not match" in only_fault(design_baskets, plan_file)
