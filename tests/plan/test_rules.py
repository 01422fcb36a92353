"""Rules across keys: each broken plan has exactly one fault, at the key concerned."""

import pytest

from loboo_stan.plan import with_engine
from tests.plan.helpers import MU, TAU, mapping, only_fault, parse

ALL_PRIORS = {"mu": MU, "tau": TAU, "nonexchangeable": MU}
POOLED = {"structure": "pooled", "priors": {"mu": MU}}
INDEPENDENT = {"structure": "independent", "priors": {"nonexchangeable": MU}}
EXNEX = {"structure": "exnex", "priors": ALL_PRIORS}
T4 = {"effects": {"dist": "student_t", "df": 4}}
KEEP_X = {"keep": ["x"]}
PSIS = {"method": "psis"}
PATIENTS = {"responders": ["CR"]}


def design(**keys):
    return {"sizes": [20, 20], "scenarios": {"null": [0.1, 0.1]}} | keys


def covariate(**keys):
    return {"covariates": {"x": {"prior": MU} | keys}}


BROKEN = {
    "endpoint.type: 'binomal' is not an endpoint. Did you mean": mapping("binomal"),
    "needs a prior for mu": mapping(model={"priors": {"tau": TAU}}),
    "needs a prior for nonexchangeable": mapping(
        model={"structure": "exnex", "exchangeable_weight": 0.5}
    ),
    "tau has a prior too": mapping(model={"priors": {"mu": MU, "tau": TAU, "tau_squared": TAU}}),
    "pooled structure has no tau": mapping(model={"structure": "pooled"}),
    "exchangeable structure has no nonexchangeable": mapping(model={"priors": ALL_PRIORS}),
    "dist 'normal' is not a prior for this": mapping(model={"priors": {"mu": MU, "tau": MU}}),
    "lower is not below upper": mapping(
        model={"priors": {"mu": MU, "tau": {"dist": "uniform", "lower": 1, "upper": 1}}}
    ),
    "exnex needs it": mapping(model=EXNEX),
    "only exnex has a weight": mapping(model={"exchangeable_weight": 0.5}),
    "shares no coefficients": mapping(model=INDEPENDENT | covariate(), holdout=KEEP_X),
    "no exchangeable effects": mapping(model=POOLED | T4),
    "need df": mapping(model={"effects": {"dist": "student_t"}}),
    "normal effects have no df": mapping(model={"effects": {"df": 4}}),
    "no center or scale": mapping(model=covariate(levels=["a", "b"], center=1), holdout=KEEP_X),
    "levels: repeats 'a'": mapping(model=covariate(levels=["a", "a"]), holdout=KEEP_X),
    "covariates.x: the column 'x' is not kept": mapping(model=covariate()),
    "reference: the column 'x' is not kept": mapping(model={"reference": "x"}),
    "weight: the column 'x' is not kept": mapping(model=EXNEX | {"exchangeable_weight": "x"}),
    "keep[1]: 'events' holds outcomes": mapping(holdout={"keep": ["events"]}),
    "by: 'events' holds outcomes": mapping(holdout={"scheme": "groups", "by": "events"}),
    "threshold: 'events' holds": mapping(decision={"threshold": "events", "probability": 0.9}),
    "'lower' holds outcomes": mapping(
        "normal",
        data={"columns": {"lower": "lower"}, "confidence": 0.9},
        holdout={"keep": ["lower"]},
    ),
    "0 cannot be the response rate": mapping(model={"reference": 0}),
    "1 cannot be the response rate": mapping(decision={"threshold": 1, "probability": 0.9}),
    "-1 cannot be the event rate": mapping("poisson", {"reference": -1}),
    "'15%' is not a number. Give a proportion": mapping(model={"reference": "15%"}),
    "kfold needs folds": mapping(holdout={"scheme": "kfold"}),
    "by: belongs to the groups scheme": mapping(holdout={"by": "g"}),
    "repeats: belongs to the kfold scheme": mapping(holdout={"repeats": 2}),
    "kfold already": mapping(
        holdout={"scheme": "kfold", "folds": 2}, checks={"kfold": {"folds": 2}}
    ),
    "cannot be drawn again": mapping(checks={"kfold": {"folds": [["a"], ["b"]], "repeats": 2}}),
    "folds: repeats 'a'": mapping(checks={"kfold": {"folds": [["a"], ["a", "b"]]}}),
    "with `engine: quadrature`": mapping(holdout=PSIS, computation={"engine": "quadrature"}),
    "with `scheme: kfold`": mapping(holdout=PSIS | {"scheme": "kfold", "folds": 2}),
    "with `sensitivity`": mapping(holdout=PSIS, sensitivity={}),
    "with `checks.kfold`": mapping(holdout=PSIS, checks={"kfold": {"folds": 2}}),
    "no model 'primry'. Did you mean": mapping(sensitivity={"model": "primry"}),
    "priors.a.tau: the pooled": mapping(model=POOLED, sensitivity={"priors": {"a": {"tau": TAU}}}),
    "grid.tau[1]: the pooled": mapping(model=POOLED, sensitivity={"grid": {"tau": [TAU]}}),
    "changes no prior": mapping(sensitivity={"priors": {"a": {}}}),
    "110 alternatives": mapping(sensitivity={"grid": {"mu": [MU] * 10, "tau": [TAU] * 11}}),
    "models: has 51 entries": mapping(models={f"m{n}": POOLED for n in range(51)}),
    "has no basket sizes": mapping(simulation=design(sizes=None)),
    "2 values for 3 baskets": mapping(simulation=design(sizes=[5, 5, 5])),
    "sizes[2]: 2.5 is not a count": mapping(simulation=design(sizes=[5, 2.5])),
    "1 labels for 2 sizes": mapping(simulation=design(labels=["a"])),
    "s[2]: 1 cannot be": mapping(simulation=design(scenarios={"s": [0.5, 1]})),
    "center: 0 cannot be": mapping(simulation=design(scenarios={"s": {"center": 0, "tau": 1}})),
    "prior_of: there is no model": mapping(simulation=design(scenarios={"s": {"prior_of": "x"}})),
    "there is no basket 'A'": mapping(
        simulation=design(curve={"scenario": "null", "basket": "A", "values": [0.2]})
    ),
    "there is no scenario 'x'": mapping(
        simulation=design(curve={"scenario": "x", "basket": 1, "values": [0.2]})
    ),
    "no decision rule to calibrate": mapping(
        simulation=design(calibrate={"scenario": "null", "error_rate": 0.1})
    ),
    "has a path too": mapping(data={"path": "a.csv", "rows": []}),
    "not a text encoding": mapping(data={"encoding": "ansi-ish"}),
    "columns.se: is not a role": mapping(data={"columns": {"se": "s"}}),
    "second way": mapping("normal", data={"columns": {"se": "s", "variance": "v"}}),
    "'y' has two roles": mapping(data={"columns": {"events": "y", "n": "y"}}),
    "confidence: is missing": mapping("normal", data={"columns": {"lower": "l", "upper": "u"}}),
    "responders: is missing": mapping(data={"patients": {}}),
    "cannot be listed in the plan": mapping(data={"rows": [], "patients": PATIENTS}),
    "cannot be named in the plan": mapping(
        data={"patients": PATIENTS | {"population": {"patient": ["P1"]}}}
    ),
}

SOUND = [
    mapping(holdout={"scheme": "groups", "by": "group", "keep": []}),
    mapping(model={"covariates": {"n": {"prior": MU}}}),
    mapping(model=EXNEX | T4 | {"exchangeable_weight": {"a": 0, "b": 1}}),
    mapping(model=INDEPENDENT | {"reference": 0.2}),
    mapping(models={"a": POOLED, "A": POOLED}),
    mapping(decision={"threshold": "target", "probability": 0.9}),
    mapping(holdout=PSIS | {"scheme": "groups", "by": "g"}),
    mapping(sensitivity={"priors": {"a": {"tau_squared": TAU}}}),
    mapping("normal", {"reference": -3}, simulation=design(sizes=[0.5, 2.0])),
]


@pytest.mark.parametrize("words", BROKEN)
def test_a_broken_rule_is_named_once(words):
    message = only_fault(parse, BROKEN[words])
    assert words in message
    assert message.split(":")[1].isdigit()


@pytest.mark.parametrize("content", SOUND)
def test_sound_plans_are_accepted(content):
    assert list(parse(content).plan.models) == list(content["models"])


def test_an_engine_override_meets_the_same_rules():
    plan = parse(mapping(holdout=PSIS)).plan
    assert "psis cannot be combined" in only_fault(with_engine, plan, "quadrature")
    assert "Did you mean 'stan'" in only_fault(with_engine, plan, "stann")


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (mapping(engine="quadrature"), "Put it under `computation`."),
        (mapping("binomial_arms"), "give each model `priors.control`"),
        (
            mapping(
                baskets={"A": {"x": 1}, "B": {"x": 1}},
                simulation={"sizes": 20, "scenarios": {"a": [0.1, 0.2]}},
            ),
            "List the sizes",
        ),
        ('data: {path: "C:\\Users\\trial.csv"}', "needs single quotes"),
    ],
)
def test_a_newcomers_mistake_gets_its_own_remedy(content, remedy):
    assert remedy in only_fault(parse, content)
