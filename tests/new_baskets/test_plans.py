"""The keys of new baskets, and of each basket's own nonexchangeable prior."""

import pytest

import loboo_stan
from loboo_stan.plan.fingerprint import plan_hash
from tests.bundle.test_r_script import assert_agreement
from tests.plan.helpers import MU, mapping, only_fault, parse
from tests.results import trials
from tests.results.trials import normal

BASKETS = {
    "B0": {"rate": 0.2, "own_mean": 0.5, "own_sd": 2, "site": "a"},
    "B1": {"rate": 0.1, "own_mean": 0, "own_sd": 2.5, "site": "b"},
    "B2": {"rate": 0.3, "own_mean": 1, "own_sd": 0.5, "site": "a"},
}
ROWS = [(9, 24), (2, 18), (7, 20)]
OWN = normal("own_mean", "own_sd")
MODEL = {"reference": "rate", "covariates": {"site": {"prior": MU, "levels": ["a", "b"]}}}
WHOLE = {"rate": 0.2, "site": "a"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"site": "a"}, "new_baskets.N: has no value for 'rate'"),
        (WHOLE | {"rate": 20}, "for 20%, write 0.2"),
        (WHOLE | {"site": "c"}, "the level 'c' is not listed"),
        (WHOLE | {"sise": 20}, "mean 'size'"),
        (WHOLE | {"events": 3}, "new_baskets.N.events: is not a key"),
        (WHOLE | {"size": "many"}, "is not a number"),
        (WHOLE | {"size": None}, "is not a number"),
        (WHOLE | {"size": 2.5}, "whole number"),
        (WHOLE | {"size": 0}, "0 is not above 0"),
        (WHOLE | {"threshold": 1.5}, "cannot be the response rate"),
        (WHOLE | {"robust_weight": 20}, "such as 0.2"),
        (20, "Give a mapping"),
    ],
)
def test_a_mistake_in_a_new_basket(given, said):
    plan = mapping(model=MODEL, baskets=BASKETS, new_baskets={"N": given})
    assert said in only_fault(parse, plan)


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        (mapping(baskets=BASKETS, new_baskets={"b1": None}), "one of the trial's own baskets"),
        (mapping("normal", new_baskets={"N": {"robust_weight": 0.2}}), "endpoint.patient_sd"),
        (mapping() | {"endpoint": {"type": "binomial", "patient_sd": 2}}, "without it"),
        (mapping(new_baskets=dict.fromkeys(map(str, range(101)))), "at most 100"),
        (mapping(model=trials.independent(OWN | {"sd": 1})), "'own_mean' is not a constant"),
        (mapping(model=trials.independent(normal(0, "own_mean")), baskets=BASKETS), "above 0"),
        (
            mapping(
                model=trials.exnex(),
                sensitivity={"priors": {"x": {"nonexchangeable": normal(0, "s")}}},
            ),
            "sensitivity.priors.x.nonexchangeable.sd: 's' is not a constant",
        ),
    ],
)
def test_a_mistake_across_keys(plan, said):
    assert said in only_fault(parse, plan)


def test_a_label_that_the_data_turn_out_to_have():
    plan = trials.mapping("binomial", ROWS, new_baskets={"B1": {"size": 5}})
    assert "one of the trial's own baskets" in only_fault(loboo_stan.check, plan)


def test_the_hash_covers_new_baskets_but_not_how_they_are_typed():
    def hashed(**sections):
        return plan_hash(parse(mapping(**sections)).plan)

    assert hashed() == hashed(new_baskets={})
    assert hashed(new_baskets={"N": {"size": 20}}) == hashed(new_baskets={"N": {"size": 20.0}})
    assert hashed(new_baskets={"N": {"size": 20}}) != hashed(new_baskets={"N": {"size": 21}})
    assert hashed(new_baskets={"M": {}, "N": {}}) != hashed(new_baskets={"N": {}, "M": {}})


def test_each_basket_gets_its_own_prior_also_among_the_alternatives():
    sensitivity = {"priors": {"own": {"nonexchangeable": OWN}}}
    plan = {"baskets": BASKETS, "sensitivity": sensitivity}
    varied = trials.results("binomial", ROWS, trials.independent(), **plan).sensitivity
    for row, given in enumerate(BASKETS.values()):
        model = trials.independent(normal(given["own_mean"], given["own_sd"]))
        expected = trials.primary("binomial", ROWS, model).baskets[row].log_score
        assert varied.alternatives[1].baskets[row].log_score == pytest.approx(expected)


def with_own_priors():
    model = trials.exnex(0.5, OWN, reference="rate")
    decision = {"threshold": "rate", "probability": 0.9}
    return trials.mapping("binomial", ROWS, model, baskets=BASKETS, decision=decision)


def test_own_priors_in_the_plans_text(tmp_path):
    loboo_stan.write_plan(with_own_priors(), tmp_path / "plan")
    assert "own_sd" in next((tmp_path / "plan").glob("*.md")).read_text("utf-8").replace("\\", "")


def test_own_priors_in_the_bundle_and_in_r(tmp_path):
    bundle = loboo_stan.run(with_own_priors(), out=tmp_path / "bundle").path
    assert loboo_stan.verify(bundle).ok
    assert_agreement(bundle)


def test_own_priors_in_a_simulation():
    """Under no borrowing, a basket whose prior is sure of success always meets the rule."""
    baskets = {"sure": {"m": 3, "s": 0.1}, "doubtful": {"m": -6, "s": 0.1}}
    simulation = {"sizes": [10, 10], "trials": 200, "audit": 0, "scenarios": {"null": [0.2, 0.2]}}
    decision = {"threshold": 0.2, "probability": 0.9}
    plan = mapping(baskets=baskets, simulation=simulation, decision=decision)
    plan["models"] = {"alone": trials.independent(normal("m", "s"))}
    found = loboo_stan.simulate(plan, jobs=1).results.simulation["null"]["alone"]
    assert [each.success for each in found.baskets] == [1, 0]
