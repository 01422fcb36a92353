import json
from pathlib import Path

import numpy as np
import pytest

from loboo_stan.plan import from_resolved, plan_from_mapping, resolved, with_engine
from loboo_stan.plan.priors import describe
from tests.plan.helpers import MU, PLAIN, mapping, only_fault, parse


def test_resolved_spells_out_every_default_and_no_folder():
    for path in ("/home/someone/trial/data.csv", r"C:\Users\someone\data.csv"):
        content = resolved(parse(mapping(data={"path": path})).plan)
        assert "someone" not in json.dumps(content)
    assert content["data"]["columns"] == {"basket": "basket", "events": "events", "n": "n"}
    assert content["holdout"]["scheme"] == "leave_one_basket_out"
    assert (content["checks"]["interval"], content["checks"]["tail"]) == (0.95, "two_sided")
    assert (content["computation"]["engine"], content["computation"]["seed"]) == ("stan", 1)
    assert resolved(from_resolved(json.loads(json.dumps(content)))) == content


def test_whether_the_engine_was_named_stays_visible():
    unnamed = parse(PLAIN + "computation: {seed: 9007199254740993}").plan
    assert "engine" not in unnamed.computation.model_fields_set
    named = with_engine(unnamed, "quadrature").computation
    assert (named.engine, named.seed) == ("quadrature", 9007199254740993)
    assert "engine" in named.model_fields_set


def test_a_python_plan_takes_numpy_values_and_its_text_reads_back():
    simulation = {
        "sizes": np.array([20, 30]),
        "labels": ("1e-3", 7),
        "scenarios": {"no": [np.float64(0.1), 0.2]},
    }
    content = mapping(
        model={"reference": "1e-3"},
        holdout={"keep": ["1e-3"]},
        simulation=simulation,
        data={"path": Path("d.csv")},
    )
    plan_file = plan_from_mapping(content)
    assert plan_file.plan.simulation.labels == ["1e-3", "7"]
    assert parse(plan_file.text).plan == plan_file.plan


@pytest.mark.parametrize("value", [True, float("nan"), "1", None, 10**400])
def test_python_values_are_held_to_the_same_types(value):
    content = mapping(model={"structure": "pooled", "priors": {"mu": MU | {"mean": value}}})
    assert only_fault(plan_from_mapping, content).startswith("models.primary.priors.mu.mean: ")


def test_a_fault_falls_back_on_the_nearest_key_in_the_file():
    fault = parse(PLAIN).fault(("models", "primary", "effects", "df"), "is odd.", "Change it.")
    assert str(fault) == "plan.yaml:3: models.primary.effects.df: is odd. Change it."


def test_priors_are_described_with_their_parametrisation():
    priors = (
        parse(
            PLAIN.replace("scale: 1", "df: 3, scale: 0.25").replace("half_normal", "half_student_t")
        )
        .plan.models["primary"]
        .priors
    )
    assert describe(priors.mu) == "normal(mean 0, sd 2)"
    assert describe(priors.tau) == "half-Student-t(df 3, scale 0.25)"
    assert describe(parse(PLAIN).plan.models["primary"].priors.tau) == "half-normal(scale 1)"
