"""A bad fit is retried along a fixed ladder, and one that stays bad gives no totals."""

import io
import json

import h5py
import pytest
from arviz_stats.base import array_stats
from loboo_stan.fits.stan import ladder

from tests.results import trials

ROWS = [(8, 19), (0, 10), (3, 26)]
TOO_FEW = {"chains": 2, "warmup": 100, "draws": 100}


def test_each_try_is_recorded_and_the_last_describes_the_stored_draws():
    found = trials.analysis("binomial", ROWS, None, "stan", computation=TOO_FEW | {"draws": 150})
    files, rungs = dict(found.fit_files()), ladder.rungs(found.plan.computation)
    fits = found.results.models["primary"].diagnostics
    assert len(fits) == 4 and max(len(fit.tries) for fit in fits) > 1
    for fit in fits:
        settings = [(each.warmup, each.draws, each.adapt_delta) for each in fit.tries]
        assert settings == [(r.warmup, r.draws, r.adapt_delta) for r in rungs[: len(settings)]]
        assert all(each.problems for each in fit.tries[:-1])
        last = fit.tries[-1]
        assert bool(fit.problems) == bool(last.problems)
        assert bool(last.problems) == (
            last.rhat > 1.01 or min(last.ess_bulk, last.ess_tail) < 400 or last.divergences > 0
        )
        assert len(json.loads(files[f"{fit.fit}/diagnostics.json"])["tries"]) == len(fit.tries)
        with h5py.File(io.BytesIO(files[f"{fit.fit}/draws.nc"])) as stored:
            mu = stored["posterior/mu"][()]
            assert stored["sample_stats/diverging"][()].sum() == last.divergences
        assert mu.shape == (2, last.draws)
        assert last.rhat >= array_stats.rhat(mu) - 1e-9
        assert last.ess_bulk <= array_stats.ess(mu, method="bulk") + 1e-6


def test_a_fit_that_stays_bad_is_named_keeps_its_evidence_and_gives_no_totals(monkeypatch):
    monkeypatch.setattr(ladder, "SMALLEST_ESS", 10**6)
    models = {"primary": trials.exchangeable(), "other": trials.pooled()}
    found = trials.analysis("binomial", ROWS[:2], None, "stan", models=models, computation=TOO_FEW)
    model, files = found.results.models["primary"], dict(found.fit_files())
    assert model.elpd is model.elpd_se is model.p_loo is model.coverage is None
    assert found.results.comparison == []
    assert any("without B1" in failure for failure in found.results.failures)
    for fit in model.diagnostics:
        assert len(fit.tries) == len(ladder.rungs(found.plan.computation))
        assert f"{fit.fit}/draws.nc" in files


@pytest.mark.parametrize("engine", trials.ENGINES)
def test_one_bad_fold_names_the_prior_and_leaves_the_other_baskets(engine):
    """Without B2 nobody responds, so nothing reins in this prior."""
    vague = trials.exchangeable(
        tau_squared={"dist": "inverse_gamma", "shape": 0.001, "scale": 0.001}
    )
    rows = [(0, 10), (0, 10), (3, 10)]
    found = trials.analysis("binomial", rows, vague, engine, computation=trials.SHORT).results
    model = found.models["primary"]
    assert any("without B2" in failure and "prior" in failure for failure in found.failures)
    assert model.elpd is model.coverage is None
    assert [check.basket for check in model.baskets] == ["B0", "B1"]
