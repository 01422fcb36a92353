"""The held-out check and the decisions under a design."""

import json

import numpy as np
import pytest

from loboo_stan.results import replay
from tests.results import trials
from tests.results.trials import ENGINES, assert_within_error
from tests.stopping import reference
from tests.stopping.reference import MODEL, by_count

SIMON = by_count(29, (10, 1))
BOTH_RULES = {"futility": {"probability": 0.3}, "efficacy": {"probability": 0.98}}
DECISION = {"threshold": 0.2, "probability": 0.9}


def run(rows, design, model=MODEL, engine="quadrature", early=None, endpoint="binomial", **keys):
    """`early` is a column of responders at a look, which is not kept."""
    holdout = {"keep": []} | keys.pop("holdout", {})
    columns = keys.pop("columns", {}) | ({} if early is None else {"early": early})
    keys |= {"design": design, "holdout": holdout, "computation": trials.SHORT}
    found = trials.analysis(endpoint, rows, model, engine, columns, **keys)
    assert found.results.failures == []
    return found


def assert_as_summed(check, rows, j, bounds, size):
    fields, ends = reference.check(
        rows[j], rows[:j] + rows[j + 1 :], reference.outcomes(bounds, size)
    )
    assert_within_error(check, 1e-5, **fields)
    for name, end in zip(("lower", "median", "upper"), ends, strict=True):
        found = getattr(check, name), getattr(check, f"{name}_size") or check.size
        assert found == end or check.mcse[name] > 0


@pytest.mark.parametrize("engine", ENGINES)
def test_a_basket_that_only_just_passed_its_look_is_no_surprise(engine):
    rows = [(11, 29), (9, 29), (2, 29), (0, 10), (12, 29)]
    model = trials.exchangeable(trials.normal(-1, 2), trials.half_normal(0.5))
    found = run(rows, SIMON, model, engine).results.models["primary"]
    assert_within_error(found.baskets[2], p_lower=0.19133774, log_score=-6.0289806)
    assert trials.primary("binomial", rows, model).baskets[2].p_lower == pytest.approx(
        0.04, abs=0.005
    )
    for fold, check in zip(found.psis, found.baskets, strict=False):
        assert fold.psis == pytest.approx(check.log_score, abs=0.3)


def test_baskets_that_left_the_design_are_marked_and_predicted_at_their_size():
    first, both = [(7, 0, 8)], [(7, 0, 8), (13, 2, 14)]
    cases = {
        (0, 7): (True, "futility", both, 24),
        (2, 13): (True, "futility", both, 24),
        (23, 24): (True, None, both, 24),
        (9, 70): (False, None, both, 70),  # overran
        (3, 10): (False, None, first, 10),  # closed early
        (5, 13): (False, None, first, 13),  # closed at a look that it passed
        (0, 9): (False, "futility", [], 9),  # stopped late
        (2, 24): (False, None, [], 24),  # went on regardless
        (2, 6): (False, None, [], 6),
    }
    rows = list(cases)
    results = run(rows, by_count(24, (7, 0), (13, 2))).results
    model = results.models["primary"]
    for j, (followed, stopped, bounds, size) in enumerate(cases.values()):
        assert model.baskets[j].followed_design is followed
        assert results.stopping.baskets[j].stopped == stopped
        assert_as_summed(model.baskets[j], rows, j, bounds, size)
        ends = reference.outcomes(bounds, size)
        table = reference.given_rate(ends) @ reference.posterior(rows[j], rows[:j] + rows[j + 1 :])
        k = list(ends).index(rows[j])
        tail = min(1, 2 * table[: k + 1].sum(), 2 * table[k:].sum())
        assert_within_error(model.approaches[j].in_sample, 1e-5, tail_probability=tail)


def test_a_far_tail_keeps_its_digits():
    rows = [(58, 60), *[(0, 20), (1, 20)] * 6]
    check = run(rows, by_count(60, (20, 1))).results.models["primary"].baskets[0]
    assert check.p_upper < 1e-6
    assert_as_summed(check, rows, 0, [(20, 1, 21)], 60)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_a_rule_that_borrows_becomes_a_bound_given_the_others(engine, better):
    flipped = better == "lower"
    rows, early = [(7, 10), (0, 10), (3, 20), (8, 20)], [7, 0, 2, 3]
    if flipped:
        rows, early = [(n - y, n) for y, n in rows], [10 - y for y in early]
    design = {"size": 20, "looks": [{"size": 10, "observed": "early"} | BOTH_RULES]}
    rule = DECISION | {"better": better, "threshold": 0.8 if flipped else 0.2}
    results = run(rows, design, engine=engine, early=early, decision=rule).results
    assert [each.stopped for each in results.stopping.baskets] == [
        "efficacy",
        "futility",
        None,
        None,
    ]
    for j, check in enumerate(results.models["primary"].baskets):
        others = [(y, 10) for y in early[:j] + early[j + 1 :]]
        above = np.array([reference.chance((y, 10), others, rule["threshold"]) for y in range(11)])
        low, high = np.searchsorted(above, [0.02, 0.7] if flipped else [0.3, 0.98]) - [1, 0]
        (bound,) = results.stopping.baskets[j].bounds
        assert (bound.at_most, bound.at_least) == (low, high)
        assert_as_summed(check, rows, j, [(10, low, high)], 20)


def test_stan_finds_the_bounds_where_quadrature_cannot():
    columns = {"u": [0, 1, -1], "v": [1, 0.5, 0], "w": [0.5, 0, 2]}
    model = MODEL | {"covariates": {name: {"prior": trials.normal(0, 0.3)} for name in columns}}
    look = {"size": 2, "observed": "early", "futility": {"probability": 0.5}}
    keys = {"columns": columns, "holdout": {"keep": list(columns)}, "decision": DECISION}
    found = run(
        [(3, 5), (0, 2), (2, 5)], {"size": 5, "looks": [look]}, model, "stan", [1, 0, 1], **keys
    )
    stopping = found.results.stopping
    assert all(each.bounds[0].at_most is not None for each in stopping.baskets)
    assert {f"{fit.fit}/draws.nc" for fit in stopping.diagnostics} < dict(found.fit_files()).keys()
    assert stopping.diagnostics
    assert replay(found.plan, found.baskets, dict(found.fit_files()).get).results == found.results


def test_without_the_counts_at_a_look_the_actual_size_serves():
    rows, design = (
        [(7, 10), (0, 10), (3, 20), (8, 20)],
        {"size": 20, "looks": [{"size": 10} | BOTH_RULES]},
    )
    results = run(rows, design, decision=DECISION).results
    assert {each.reason for each in results.stopping.baskets} == {"counts_not_given"}
    assert [each.stopped for each in results.stopping.baskets] == ["unknown"] * 2 + [None] * 2
    for j, check in enumerate(results.models["primary"].baskets):
        assert_as_summed(check, rows, j, [], rows[j][1])
    alone = run(rows, design, trials.independent(), decision=DECISION).results
    assert {each.reason for each in alone.stopping.baskets} == {None}


@pytest.mark.parametrize(
    ("endpoint", "rows", "sizes"),
    [
        ("normal", [(3, 1.02), (1, 0.49), (2, 0.7)], (1, 0.5)),
        ("poisson", [(9, 10.3), (9, 20), (9, 15)], (10, 20)),
    ],
)
def test_other_endpoints_are_predicted_at_their_actual_size(endpoint, rows, sizes):
    design = {"size": sizes[1], "looks": [{"size": sizes[0], "futility": {"probability": 0.2}}]}
    results = run(rows, design, endpoint=endpoint, decision=DECISION).results
    found = [(each.followed_design, each.stopped, each.reason) for each in results.stopping.baskets]
    assert found == [
        (True, "futility", "endpoint"),
        (True, None, "endpoint"),
        (False, None, "endpoint"),
    ]
    model, plain = results.models["primary"], trials.primary(endpoint, rows, MODEL)
    assert model.elpd == pytest.approx(plain.elpd, abs=1e-6)
    assert [each.met for each in model.full_fit.decisions] == [False, True, True]


def test_a_stop_settles_the_decision_under_every_model_and_prior():
    keys = {
        "models": {"primary": trials.pooled(), "other": MODEL},
        "decision": {"threshold": 0.2, "probability": {"primary": 0.9, "other": 0.9999}},
        "sensitivity": {"priors": {"wide": {"mu": trials.normal(0, 5)}}},
    }
    results = run([(1, 10), (12, 29), (11, 29)], SIMON, **keys).results
    pooled, other = (model.full_fit.decisions for model in results.models.values())
    assert pooled[0].probability > 0.9
    assert [each.met for each in pooled + other] == [False, True, True, False, False, False]
    assert not any(each.baskets[0].decision.met for each in results.sensitivity.alternatives)
    by_responders = run([(1, 10), (6, 29), (5, 29)], SIMON, decision={"responders": 6}).results
    decisions = by_responders.models["primary"].full_fit.decisions
    assert [(each.met, each.probability) for each in decisions] == [
        (False, None),
        (True, None),
        (False, None),
    ]


def test_joint_scores_and_the_lppd_allow_for_the_looks():
    rows, sites = [(1, 10), (3, 29), (11, 29), (4, 29)], {"site": list("aabb")}
    keys = {"columns": sites, "holdout": {"scheme": "groups", "by": "site"}}
    model = run(rows, SIMON, **keys).results.models["primary"]
    ends = reference.outcomes([(10, 1, 11)], 29)
    each = reference.given_rate({row: ends[row] for row in rows}) @ reference.GIVEN.T
    joint = np.log(reference.shared(rows[2:]) @ (each[0] * each[1]))
    assert_within_error(model.groups[0], 1e-5, log_score=joint)
    assert_within_error(model, 1e-5, lppd=np.log(each @ reference.shared(rows)).sum())


def test_scores_by_importance_sampling_allow_for_the_looks():
    rows = [(1, 10), (3, 29), (6, 29), (4, 29)]
    found = run(rows, SIMON, engine="stan", holdout={"method": "psis"}).results.models["primary"]
    exact = run(rows, SIMON).results.models["primary"]
    assert found.elpd == pytest.approx(exact.elpd, abs=0.15)


MODELS = {
    "exchangeable": MODEL,
    "exnex": trials.exnex(),
    "heavy priors": trials.exchangeable(trials.student_t(3, 0, 1), trials.half_cauchy(0.5)),
    "pooled": trials.pooled(),
    "independent": trials.independent(),
}
SCHEMES = {"single": {}, "groups": {"scheme": "groups", "by": "site"}}
SCHEMES["kfold"] = {"scheme": "kfold", "folds": 2}
PREDICTION = [
    *["mean", "sd", "variance_sampling", "variance_between", "variance_shared", "distribution"],
    *["lower", "median", "upper", "lower_size", "upper_size", "interval_probability"],
]


def first_fold(first, design, early=None, **keys):
    """Its files, and the prediction of each of its baskets."""
    rows, sites = [first, (9, 29), (1, 10)], {"site": list("aab")}
    found = run(rows, design, early=early and [early, 3, 1], columns=sites, **keys)
    checks = found.results.models["primary"].baskets
    files = {p: content for p, content in found.fit_files() if p.startswith(f"{checks[0].fit}/")}
    assert set(json.loads(files[f"{checks[0].fit}/input.json"])["n_new"]) == {29}
    return files, [[vars(c)[key] for key in PREDICTION] for c in checks if c.fit == checks[0].fit]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "scheme"), [*zip(MODELS, [*SCHEMES, "groups", "single"], strict=True)]
)
def test_a_fold_is_the_same_to_the_bit_wherever_its_basket_stopped(engine, name, scheme):
    keys = {"model": MODELS[name], "engine": engine, "holdout": SCHEMES[scheme]}
    stopped = first_fold((0, 10), SIMON, **keys)
    assert first_fold((20, 29), SIMON, **keys) == stopped
    if engine == "quadrature":  # even if it left the design, only its own prediction shows that
        files, predictions = first_fold((70, 300), SIMON, **keys)
        assert (files, predictions[1:]) == (stopped[0], stopped[1][1:])


def test_so_it_is_under_a_rule_that_borrows():
    design = {"size": 29, "looks": [{"size": 10, "observed": "early"} | BOTH_RULES]}
    ways = [((0, 10), "0"), ((9, 10), "9"), ((9, 29), "3"), ((9, 29), "NA")]
    first, *others = (first_fold(row, design, early, decision=DECISION) for row, early in ways)
    assert others == [first] * 3
