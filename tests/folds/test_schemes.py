"""Groups and K-fold partitions, and their scores."""

import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.results import cases, trials
from tests.results.trials import ENGINES, VEMURAFENIB, assert_within_error, normal, primary


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.integers(-9, 9), min_size=3, max_size=7), st.integers(2, 7), st.integers(0, 99))
def test_kfold_partitions_are_even_and_ignore_outcomes(outcomes, folds, seed):
    folds = min(folds, len(outcomes))
    keys = {
        "holdout": {"scheme": "kfold", "folds": folds, "repeats": 2},
        "computation": {"seed": seed},
    }
    ours, flat = (
        [p.folds for p in primary("normal", [(y, 1) for y in ys], **keys).kfold.partitions]
        for ys in (outcomes, [0] * len(outcomes))
    )
    assert ours == flat
    for partition in ours:
        sizes = list(map(len, partition))
        assert len(sizes) == folds and max(sizes) - min(sizes) <= 1
        assert sorted(b for fold in partition for b in fold) == [f"B{j}" for j in range(sum(sizes))]


def test_repeats_show_how_far_the_total_moves():
    model = primary("binomial", VEMURAFENIB, holdout={"scheme": "kfold", "folds": 2, "repeats": 3})
    totals = [each.elpd for each in model.kfold.partitions]
    assert model.elpd == pytest.approx(totals[0])
    assert model.kfold.mean == pytest.approx(statistics.mean(totals))
    assert model.kfold.sd == pytest.approx(statistics.stdev(totals))
    assert model.kfold.sd > 0.01
    last = model.kfold.partitions[-1]
    listed = primary("binomial", VEMURAFENIB, holdout={"scheme": "kfold", "folds": last.folds})
    assert_within_error(listed, elpd=last.elpd)
    assert sum(g.log_score for g in listed.groups) == pytest.approx(last.joint_elpd, abs=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("endpoint", "name"),
    [("normal", "student_t"), ("binomial", "exnex"), ("poisson", "covariate")],
)
def test_a_groups_joint_score_is_not_the_sum_of_its_baskets(engine, endpoint, name):
    columns = cases.COLUMNS | {"site": ["b", "a", "b", "a"]}
    keys = {"holdout": {"scheme": "groups", "by": "site"}, "computation": trials.SHORT}
    model = primary(endpoint, cases.ROWS[endpoint], cases.MODELS[name], engine, columns, **keys)
    truth = cases.brute_force(endpoint, name)
    assert [(g.group, g.baskets) for g in model.groups] == [
        ("b", ["B0", "B2"]),
        ("a", ["B1", "B3"]),
    ]
    for group, rows in zip(model.groups, [(0, 2), (1, 3)], strict=True):
        assert_within_error(group, log_score=truth.joint_score(rows))
        for j in rows:
            assert_within_error(model.baskets[j], **truth.check(j, truth.effect(j, rows)))
    assert model.elpd == pytest.approx(sum(check.log_score for check in model.baskets))
    assert abs(sum(group.log_score for group in model.groups) - model.elpd) > 0.02


@pytest.mark.parametrize("engine", ENGINES)
def test_a_level_seen_only_in_the_held_out_basket_comes_from_its_prior(engine):
    # Hart et al. 1999, Ann Intern Med 131:492: strokes and person-years in the control arms.
    rows = [(19, 398), (19, 245), (13, 435), (9, 241), (23, 483), (50, 405)]
    columns = {"prevention": ["primary"] * 5 + ["secondary"]}
    priors = {"mu": normal(-3, 1), "tau": trials.half_normal(0.25)}
    covariates = {"prevention": {"levels": ["primary", "secondary"], "prior": normal(0.3, 0.4)}}
    model = trials.exchangeable(**priors, covariates=covariates)
    checks = primary("poisson", rows, model, engine, columns, computation=trials.SHORT).baskets
    assert [check.prior_only for check in checks] == [[]] * 5 + [["prevention = secondary"]]
    plain = primary("poisson", rows, trials.exchangeable(**priors)).baskets[-1]
    lognormal_mean = 2.718281828 ** (0.3 + 0.4**2 / 2)
    assert_within_error(checks[-1], slack=1e-5, mean=plain.mean * lognormal_mean)
