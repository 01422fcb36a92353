"""Importance sampling from the full fit, against ArviZ's own `loo`."""

import io

import h5py
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from loboo_stan.checks.psis import largest_reliable_k
from loboo_stan.engines.stan import ladder
from tests.results import trials
from tests.results.arviz_reference import loo

ROWS = [(0.3, 0.5), (-0.4, 0.8), (0.9, 0.6), (0.1, 0.4), (0.5, 0.9), (9, 0.5)]


@pytest.fixture(scope="module")
def approximated():
    # A square number of draws: ArviZ's two series round the tail's length differently.
    keys = {"holdout": {"method": "psis"}, "computation": {"chains": 4, "draws": 900}}
    return trials.analysis("normal", ROWS, None, "stan", **keys)


@pytest.fixture(scope="module")
def exact():
    return trials.primary("normal", ROWS)


def test_values_and_pareto_k_are_arvizs_with_the_effect_integrated_out(approximated):
    model = approximated.results.models["primary"]
    content = dict(approximated.fit_files())[f"{model.full_fit.fit}/draws.nc"]
    with h5py.File(io.BytesIO(content)) as stored:
        mu, tau = (stored[f"posterior/{name}"][()][..., None] for name in ("mu", "tau"))
    y, se = np.array(ROWS).T
    log_likelihood = stats.norm.logpdf(y, mu, np.hypot(tau, se))
    _, scores, pareto_k = loo(log_likelihood)
    # A repeated draw can straddle the start of the tail, which ArviZ's two series then cut apart.
    ordered = np.sort(log_likelihood.reshape(-1, len(ROWS)), axis=0)
    length = int(3 * np.sqrt(len(ordered)))
    tied = ordered[length - 1] == ordered[length]
    assert not tied.all()
    for each, score, k, loose in zip(model.psis, scores, pareto_k, tied, strict=True):
        assert each.psis == pytest.approx(score, abs=each.mcse["psis"] if loose else 1e-8)
        assert each.pareto_k == pytest.approx(k, abs=0.05 if loose else 1e-8)


def test_the_sign_is_right(approximated, exact):
    """With the wrong one, the outlier's k would look healthy, and every score too good."""
    *ordinary, outlier = approximated.results.models["primary"].psis
    assert outlier.pareto_k > 0.7 and not outlier.reliable
    for each, check in zip(ordinary, exact.baskets, strict=False):
        trials.assert_within_error(each, psis=check.log_score)


def test_psis_alone_refits_only_where_k_is_high_and_gives_only_scores(approximated, exact):
    assert approximated.results.failures == []
    model = approximated.results.models["primary"]
    assert [each.source for each in model.psis] == ["approximated"] * 5 + ["refitted"]
    assert [fit.held_out for fit in model.diagnostics] == [[], ["B5"]]
    assert model.baskets == [] and model.coverage is None
    trials.assert_within_error(model.psis[-1], refit=exact.baskets[-1].log_score)
    used = [each.psis for each in model.psis[:5]] + [model.psis[5].refit]
    assert model.elpd == pytest.approx(sum(used))


def test_exact_refits_stand_beside_psis_and_make_the_total():
    model = trials.primary("normal", ROWS[:3], None, "stan", computation=trials.SHORT)
    assert [each.refit for each in model.psis] == [check.log_score for check in model.baskets]
    assert model.elpd == pytest.approx(sum(each.refit for each in model.psis))
    assert all(each.psis != each.refit and each.source == "refitted" for each in model.psis)


@pytest.mark.parametrize(("draws", "limit"), [(100, 0.5), (1000, 0.67), (2200, 0.7), (10**6, 0.7)])
def test_fewer_draws_lower_the_limit_of_k(draws, limit):
    """As in Vehtari et al. (2024)."""
    assert largest_reliable_k(draws) == limit


def test_a_run_with_few_draws_judges_k_by_its_own_limit(monkeypatch):
    monkeypatch.setattr(ladder, "problems", lambda *_: [])  # or quadrature might stand in
    psislw = array_stats.psislw
    monkeypatch.setattr(array_stats, "psislw", lambda values: (psislw(values)[0], 0.69))
    for draws, source in ((600, "refitted"), (1200, "approximated")):
        keys = {"holdout": {"method": "psis"}, "computation": {"chains": 2, "draws": draws}}
        found = trials.results("normal", ROWS[:3], trials.pooled(), "stan", **keys)
        assert found.settings.largest_pareto_k == largest_reliable_k(2 * draws)
        scores = found.models["primary"].psis
        assert [(each.pareto_k, each.source) for each in scores] == [(0.69, source)] * 3
