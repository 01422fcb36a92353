"""Plans written briefly, and comparison of a reported number within its reported error."""

import copy
import math

import pytest

from loboo_stan.baskets import read_baskets
from loboo_stan.plan import plan_from_mapping
from loboo_stan.results import analyse

ENGINES = ["quadrature", "stan"]
ERRORS = 5
"""The suite makes some thousands of comparisons, so four errors would fail by chance."""
SHORT = {"chains": 2, "warmup": 150, "draws": 1000}
HEADERS = {
    "normal": ["estimate", "se"],
    "binomial": ["events", "n"],
    "poisson": ["events", "exposure"],
    "ratio": ["estimate", "se"],
    "time_to_event": ["time", "events"],
    "binomial_arms": ["events", "n", "control_events", "control_n"],
    "poisson_arms": ["events", "exposure", "control_events", "control_exposure"],
}
# Hyman et al. 2015, N Engl J Med 373:726.
VEMURAFENIB = [(8, 19), (0, 10), (1, 26), (1, 8), (6, 14), (2, 7)]
ONE_IN_SIX = [(30, 30), *[(0, 30)] * 5]
# The prior on tau squared of Berry et al. 2013, Clin Trials 10:720.
BERRY = {"dist": "inverse_gamma", "shape": 0.0005, "scale": 0.000005}


def normal(mean, sd):
    return {"dist": "normal", "mean": mean, "sd": sd}


def student_t(df, location, scale):
    return {"dist": "student_t", "df": df, "location": location, "scale": scale}


def half_normal(scale):
    return {"dist": "half_normal", "scale": scale}


def half_cauchy(scale):
    return {"dist": "half_cauchy", "scale": scale}


def fixed(value):
    return {"dist": "fixed", "value": value}


def inverse_gamma(shape, scale):
    return {"dist": "inverse_gamma", "shape": shape, "scale": scale}


def exchangeable(mu=None, tau=None, tau_squared=None, df=None, **keys):
    spread = {"tau_squared": tau_squared} if tau_squared else {"tau": tau or half_normal(1)}
    effects = {"effects": {"dist": "student_t", "df": df}} if df else {}
    priors = {"mu": mu or normal(0, 2)} | spread
    return {"structure": "exchangeable", "priors": priors} | effects | keys


def exnex(weight=0.5, apart=None, **keys):
    model = exchangeable(**keys) | {"structure": "exnex", "exchangeable_weight": weight}
    model["priors"]["nonexchangeable"] = apart or normal(0, 2)
    return model


def pooled(mu=None, **keys):
    return {"structure": "pooled", "priors": {"mu": mu or normal(0, 2)}} | keys


def independent(apart=None, **keys):
    return {"structure": "independent", "priors": {"nonexchangeable": apart or normal(0, 2)}} | keys


def with_control(model, prior=None):
    return model | {"priors": model["priors"] | {"control": prior or normal(-1, 2)}}


def beyond_quadrature(baskets, **keys):
    """A model with too many covariates for quadrature on counts, and their columns."""
    columns = {f"x{k}": [(j * (k + 2) % 5 - 2) / 4 for j in range(baskets)] for k in range(3)}
    return exchangeable(covariates={n: {"prior": normal(0, 0.3)} for n in columns}, **keys), columns


def mapping(endpoint, rows, model=None, engine="quadrature", columns=None, **keys):
    """`rows` are (outcome, size), labelled B0, B1, ...; `columns` are further, kept ones."""
    columns, stated = columns or {}, {"type": endpoint.removesuffix("_arms")}
    if endpoint == "ratio":
        stated = {"type": "normal", "scale": "ratio"}
        rows = [(math.exp(log), se) for log, se in rows]
    table = [["basket", *HEADERS[endpoint], *columns]] + [
        [f"B{j}", *map(str, row), *(str(values[j]) for values in columns.values())]
        for j, row in enumerate(rows)
    ]
    plan = {
        "endpoint": stated,
        "data": {"rows": table},
        "models": {"primary": model or exchangeable()},
    } | keys
    plan["holdout"] = {"keep": list(columns)} | keys.get("holdout", {})
    plan["computation"] = {"engine": engine} | keys.get("computation", {})
    return copy.deepcopy(plan)


def analysis(*trial, jobs=2, **keys):
    plan_file = plan_from_mapping(mapping(*trial, **keys))
    return analyse(plan_file.plan, read_baskets(plan_file), jobs=jobs)


def results(*trial, **keys):
    found = analysis(*trial, **keys).results
    assert not found.failures, found.failures
    return found


def primary(*trial, **keys):
    return results(*trial, **keys).models["primary"]


def assert_within_error(record, slack=2e-7, **expected):
    """`slack` is the relative error of the expected values themselves."""
    for name, value in expected.items():
        _assert_near(record, name, value, ERRORS * record.mcse[name] + slack * abs(value) + 1e-12)


def assert_quantiles(record, **expected):
    """A count that is given no error must be the very count."""
    for name, value in expected.items():
        _assert_near(record, name, value, ERRORS * record.mcse[name] + 1e-6)


def assert_same_within_error(record, other, *names):
    for name in names:
        value, error = getattr(other, name), record.mcse[name] + other.mcse[name]
        _assert_near(record, name, value, ERRORS * error + 1e-12 * abs(value))


def _assert_near(record, name, value, allowed):
    found, label = getattr(record, name), getattr(record, "basket", type(record).__name__)
    said = f"{name} of {label} is {found} ± {record.mcse[name]:.2g}, and should be {value}"
    assert abs(found - value) <= allowed, said


def assert_engines_agree(stan, exact):
    """To the accuracy that default settings promise, and within the reported errors."""
    for ours, theirs in zip(stan.baskets, exact.baskets, strict=True):
        tail = "p_lower" if theirs.p_lower < theirs.p_upper else "p_upper"
        assert ours.log_score == pytest.approx(theirs.log_score, abs=0.01)
        assert getattr(ours, tail) == pytest.approx(getattr(theirs, tail), rel=0.02, abs=0)
        assert_same_within_error(ours, theirs, "log_score", tail)
    assert_same_within_error(stan, exact, "elpd", "lppd", "p_loo")
