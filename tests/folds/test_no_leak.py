"""Changing a held-out outcome leaves its fold's fit and prediction the same to the bit."""

import dataclasses
import json

import pytest

from loboo_stan.engines.stan import stand_in
from tests.results import trials
from tests.results.trials import ENGINES, exchangeable, exnex, independent, normal, pooled

ROWS = {
    "normal": [(0.3, 0.5), (-0.6, 0.8), (1.4, 0.6)],
    "binomial": [(8, 19), (2, 10), (5, 26)],
    "poisson": [(9, 6.5), (2, 3), (11, 5)],
    "binomial_arms": [(8, 19, 0, 12), (2, 10, 3, 9), (5, 26, 4, 50)],
    "poisson_arms": [(9, 6.5, 4, 6), (2, 3, 0, 2), (11, 5, 9, 7)],
    "ratio": [(0.3, 0.5), (-0.6, 0.8), (1.4, 0.6)],
    "time_to_event": [(6.5, 9), (3, 0), (5, 11)],
}
EXTREMES = {"normal": [-5, 40], "binomial": [0, 19], "poisson": [0, 120]}
EXTREMES |= {"binomial_arms": [0, 19], "poisson_arms": [0, 120]}
EXTREMES |= {"ratio": [-3, 4], "time_to_event": [0.1, 300]}
COLUMNS = {"dose": [0.5, -1.5, 1.25], "site": ["east", "east", "west"]}
TAU = trials.half_normal(0.4)
MODELS = {
    "exchangeable": exchangeable(tau=TAU),
    "covariate": exchangeable(tau=TAU, covariates={"dose": {"prior": normal(0, 0.5)}}),
    "heavy priors": exchangeable(trials.student_t(3, 0, 1), trials.half_cauchy(0.5)),
    "student_t": exchangeable(tau=TAU, df=4),
    "exnex": exnex(tau=TAU),
    "student_t exnex": exnex(tau=TAU, df=4),
    "pooled": pooled(),
    "independent": independent(),
}
WIDE, COVARIATES = trials.beyond_quadrature(3, tau=TAU)
COLUMNS |= COVARIATES
RARER = {
    "beyond quadrature": WIDE,
    "berry": exchangeable(tau_squared=trials.BERRY),
    "berry exnex": exnex(tau_squared=trials.BERRY),
}
SCHEMES = {
    "single": {},
    "groups": {"scheme": "groups", "by": "site"},
    "kfold": {"scheme": "kfold", "folds": 2},
}
PREDICTION = [
    *["mean", "sd", "variance_sampling", "variance_between", "variance_shared"],
    *["lower", "median", "upper", "interval_probability", "cdf_at_lower", "cdf_below_upper"],
    *["borrowed", "borrowed_moment"],
]
# The endpoint with which each model meets each scheme, in the order above.
ENDPOINTS = {
    "exchangeable": ["binomial", "poisson", "normal"],
    "covariate": ["normal", "binomial", "normal"],
    "heavy priors": ["poisson", "normal", "binomial"],
    "student_t": ["normal", "normal", "binomial"],
    "exnex": ["poisson", "binomial", "normal"],
    "student_t exnex": ["normal", "normal", "normal"],
    "pooled": ["binomial", "normal", "poisson"],
    "independent": ["normal", "poisson", "binomial"],
}
# Under Stan, every structure meets every scheme, and the variants of a structure take turns.
CASES = [
    (engine, name, scheme, ENDPOINTS[name][s])
    for m, name in enumerate(MODELS)
    for s, scheme in enumerate(SCHEMES)
    for engine in ENGINES
    if engine == "quadrature" or MODELS[name]["structure"] == name or s == m % 3
]
CASES += [
    (engine, *case)
    for engine in ENGINES
    for case in [
        ("exchangeable", "single", "binomial_arms"),
        ("exnex", "groups", "binomial_arms"),
        ("covariate", "kfold", "poisson_arms"),
        ("independent", "single", "poisson_arms"),
        ("exchangeable", "groups", "ratio"),
        ("exnex", "single", "time_to_event"),
        ("pooled", "groups", "time_to_event"),
    ]
]


def first_fold(engine, name, scheme, endpoint, outcome=None, influence=False, rows=None, **keys):
    """Its files and predictions, then its score."""
    rows = list(rows or ROWS[endpoint])
    rows[0] = rows[0] if outcome is None else (outcome, *rows[0][1:])
    keys = {"holdout": SCHEMES[scheme], "computation": trials.SHORT} | keys
    if influence:
        keys["sensitivity"] = {"influence": True}
    model = (MODELS | RARER)[name]
    model = trials.with_control(model) if endpoint.endswith("_arms") else model
    found = trials.analysis(endpoint, rows, model, engine, COLUMNS, **keys)
    assert found.results.failures == []
    checks = found.results.models["primary"].baskets
    fit = checks[0].fit
    (record,) = (each for each in found.results.models["primary"].diagnostics if each.fit == fit)
    files = {path: content for path, content in found.fit_files() if path.startswith(f"{fit}/")}
    sampled = record.fitted_by == "stan"
    assert {f"{fit}/input.json", f"{fit}/{'draws.nc' if sampled else 'nodes.npz'}"} <= set(files)
    held_out = [check for check in checks if check.fit == fit]
    given = json.loads(files[f"{fit}/input.json"])
    assert given[trials.HEADERS[endpoint][0]] == [
        check.observed for check in checks if check.fit != fit
    ]
    if endpoint.endswith("_arms"):
        assert given["control_events_new"][0] == rows[0][2]
    predictions = [
        [
            check.distribution,
            check.absurd_tau,
            *((vars(check)[key], check.mcse[key]) for key in PREDICTION),
        ]
        for check in held_out
    ]
    return (files, predictions, record), checks[0].log_score


@pytest.mark.parametrize(("engine", "name", "scheme", "endpoint"), CASES)
def test_a_fold_never_sees_its_outcome(engine, name, scheme, endpoint):
    fold, score = first_fold(engine, name, scheme, endpoint)
    assert fold[2].fitted_by == ("quadrature" if name == "independent" else engine)
    for outcome in EXTREMES[endpoint][engine == "stan" :]:
        changed, other_score = first_fold(engine, name, scheme, endpoint, outcome)
        assert changed == fold
        assert other_score != score


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("endpoint", "outcome"), [("normal", -1e3), ("poisson", 5000)])
def test_nor_an_absurd_one(engine, endpoint, outcome):
    case = engine, "exchangeable", "single", endpoint
    assert first_fold(*case)[0] == first_fold(*case, outcome)[0]


@pytest.mark.parametrize(
    ("name", "scheme"), [*(("berry", scheme) for scheme in SCHEMES), ("berry exnex", "single")]
)
def test_nor_does_the_choice_of_a_stand_in(name, scheme):
    """The held-out responders bound tau in the full-data fit, and must not do so in the fold."""
    case, rows = ("stan", name, scheme, "binomial"), [(8, 19), (0, 10), (0, 26)]
    fold, _ = first_fold(*case, rows=rows)
    assert (fold[2].fitted_by, fold[2].tries) == ("quadrature", [])
    assert first_fold(*case, 0, rows=rows)[0] == fold


def test_nor_a_stand_in_after_bad_tries():
    case = "stan", "exchangeable", "single", "binomial"
    too_few = {"chains": 2, "warmup": 100, "draws": 100}
    fold, _ = first_fold(*case, computation=too_few)
    assert (fold[2].fitted_by, len(fold[2].tries)) == ("quadrature", 2)
    assert first_fold(*case, 19, computation=too_few)[0] == fold


def test_nor_is_a_fold_kept_from_stan_by_a_held_out_count_too_large_for_it(monkeypatch):
    monkeypatch.setattr(stand_in, "LARGEST_COUNT", 15)
    case = "stan", "pooled", "single", "poisson"
    fold, _ = first_fold(*case)
    assert fold[2].fitted_by == "stan"
    assert first_fold(*case, 16)[0] == fold


def test_nor_a_fold_that_quadrature_cannot_fit():
    case = "stan", "beyond quadrature", "single", "binomial"
    assert first_fold(*case)[0] == first_fold(*case, 19)[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_nor_does_a_fold_that_also_serves_influence(engine):
    case = engine, "exchangeable", "single", "binomial"
    assert first_fold(*case, influence=True)[0] == first_fold(*case, 0, influence=True)[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_results_and_files_are_the_same_for_any_number_of_jobs(engine):
    one, four = (
        trials.analysis(
            "binomial", ROWS["binomial"], None, engine, jobs=n, computation=trials.SHORT
        )
        for n in (1, 4)
    )
    assert json.dumps(dataclasses.asdict(one.results)) == json.dumps(
        dataclasses.asdict(four.results)
    )
    assert list(one.fit_files()) == list(four.fit_files())


def test_no_two_fits_share_a_random_stream():
    models, seeds = {"primary": pooled(), "twin": pooled()}, []
    for seed in (1, 2):
        keys = {"models": models, "computation": trials.SHORT | {"seed": seed}}
        found = trials.results("normal", ROWS["normal"][:2], None, "stan", **keys)
        seeds += [t.seed for m in found.models.values() for d in m.diagnostics for t in d.tries]
    assert len(set(seeds)) == len(seeds) >= 12
