"""With a control arm a basket is checked at its actual size, and every text must say so."""

import pandas as pd
import pytest

import loboo_stan
from loboo_stan.plan.scenarios import control_rates
from tests.baskets.helpers import CONTROL
from tests.plan.helpers import mapping

PLAN = mapping(
    model=CONTROL,
    baskets=["A", "B", "C"],
    design={"size": 40, "looks": [{"size": 20, "futility": {"probability": 0.3}}]},
    decision={"threshold": 1, "probability": 0.9},
    computation={"engine": "quadrature"},
)


def test_the_analysis_plan_promises_no_hidden_size(tmp_path):
    text = loboo_stan.write_plan(PLAN, tmp_path / "sap").markdown.read_text("utf-8")
    assert "each basket is predicted at its actual size" in text
    assert "size is hidden" not in text and "its planned size, its looks" not in text


def test_the_data_of_a_look_do_not_pass_for_the_final_ones_in_silence():
    table = {"basket": list("ABC"), "events": [9, 3, 7], "control_events": 2, "control_n": 10}
    said = " ".join(str(loboo_stan.run(PLAN, pd.DataFrame(table).assign(n=20))).split())
    assert "No basket ended at its planned size" in said
    assert "A stop is inferred from where the basket ended" in said


def test_a_scenario_may_leave_the_control_rate_to_the_simulation():
    scenarios = {"none": {"ratio": 1}, "own": {"ratio": 2, "control_rate": 0.4}}
    simulation = {"scenarios": scenarios, "control_sizes": 20}
    plan = loboo_stan.check(PLAN | {"simulation": simulation | {"control_rate": 0.2}}).plan
    assert [control_rates(plan, name, 3) for name in scenarios] == [[0.2] * 3, [0.4] * 3]
    with pytest.raises(loboo_stan.InputError, match="none: gives no control rates"):
        loboo_stan.check(PLAN | {"simulation": simulation})
