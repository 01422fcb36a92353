"""A bad fit is retried along a fixed ladder. If it stays bad, quadrature stands in or it fails."""

import io
import json
import threading
from dataclasses import replace

import h5py
import numpy as np
import pytest
from arviz_stats.base import array_stats

from loboo_stan.baskets import read_baskets
from loboo_stan.engines.fit_input import fit_input
from loboo_stan.engines.quadrature import lattice
from loboo_stan.engines.stan import ladder
from loboo_stan.engines.stan.job import Job
from loboo_stan.engines.stan.sampler import Sampler
from loboo_stan.engines.stan.sharpening import SharpenedPosterior
from loboo_stan.engines.stan.stored import StoredDraws
from loboo_stan.model import variants
from loboo_stan.plan import plan_from_mapping
from loboo_stan.plan.schema import Computation
from loboo_stan.records.diagnostics import SamplerTry
from loboo_stan.toolchain import compiled
from tests.results import trials

ROWS = [(8, 19), (0, 10), (3, 26)]
TOO_FEW = {"chains": 2, "warmup": 100, "draws": 100}
WIDE, COLUMNS = trials.beyond_quadrature(len(ROWS), tau=trials.half_normal(0.4))


def test_each_try_is_recorded_and_the_last_describes_the_stored_draws():
    few = TOO_FEW | {"draws": 200}
    found = trials.analysis("binomial", ROWS, WIDE, "stan", COLUMNS, computation=few)
    files, climbed = dict(found.fit_files()), ladder.Ladder(ladder.rungs(found.plan.computation))
    fits = found.results.models["primary"].diagnostics
    assert len(fits) == 4 and max(len(fit.tries) for fit in fits) > ladder.RUNGS_BEFORE_STAND_IN
    for fit in fits:
        settings = [(each.warmup, each.draws, each.adapt_delta) for each in fit.tries]
        rungs = [climbed.after(fit.tries[:number]) for number in range(len(settings))]
        assert settings == [(rung.warmup, rung.draws, rung.adapt_delta) for rung in rungs]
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


@pytest.mark.parametrize(
    ("ess", "divergences", "expected"),
    [
        (700, 0, [(150, 500), (150, 1000), (450, 1000)]),
        (700, 1, [(150, 500), (450, 1000)]),
        (200, 0, [(150, 500), (450, 1000)]),
        (50, 0, [(150, 500)]),
    ],
)
def test_only_a_well_tuned_first_try_is_made_again_with_twice_the_draws(ess, divergences, expected):
    climbed = ladder.Ladder(ladder.rungs(Computation(draws=500))).before_stand_in(robust=True)
    tries = []
    while rung := climbed.after(tries):
        settings = rung.warmup, rung.draws, rung.adapt_delta, 1
        tries.append(SamplerTry(*settings, 1.02, ess, ess, divergences, 3, 0, ["R-hat"]))
    assert [(each.warmup, each.draws) for each in tries] == expected
    assert climbed.after([replace(tries[0], problems=[])]) is None


def test_quadrature_stands_in_after_two_bad_tries_whose_draws_are_kept(monkeypatch):
    monkeypatch.setattr(ladder, "SMALLEST_ESS", 10**6)
    found = trials.analysis("binomial", ROWS, None, "stan", computation=TOO_FEW)
    model, files = found.results.models["primary"], dict(found.fit_files())
    assert found.results.failures == []
    for fit in model.diagnostics:
        assert (fit.fitted_by, len(fit.tries), fit.problems) == ("quadrature", 2, [])
        assert "after 2 tries" in fit.stand_in_reason
        assert "effective sample size" in fit.stand_in_reason
        assert {f"{fit.fit}/draws.nc", f"{fit.fit}/nodes.npz"} <= set(files)
    assert model.baskets == trials.primary("binomial", ROWS).baskets
    check = model.cross_check
    assert check.not_possible and check.differences == check.draws == []


def test_a_fit_that_stays_bad_is_named_keeps_its_evidence_and_gives_no_totals(monkeypatch):
    monkeypatch.setattr(ladder, "SMALLEST_ESS", 10**6)
    monkeypatch.setattr(SharpenedPosterior, "has_evidence", False)
    monkeypatch.setattr(SharpenedPosterior, "refined", lambda _: None)
    keys = {"models": {"primary": WIDE, "other": trials.pooled()}, "computation": TOO_FEW}
    found = trials.analysis("binomial", ROWS, None, "stan", COLUMNS, **keys)
    model, files = found.results.models["primary"], dict(found.fit_files())
    assert model.elpd is model.elpd_se is model.p_loo is model.coverage is None
    assert found.results.comparison == []
    assert any("nor can importance sampling" in failure for failure in found.results.failures)
    assert model.diagnostics
    for fit in model.diagnostics:
        assert any(fit.fit in failure for failure in found.results.failures)
        assert len(fit.tries) == len(ladder.rungs(found.plan.computation))
        assert f"{fit.fit}/draws.nc" in files


@pytest.fixture
def b2_diverges(monkeypatch):
    diagnose = Job._diagnose

    def bad_without_b2(job, *given):
        bad = job.stored.data["_baskets_new"] == ["B2"]
        problems = ["1 divergent transition"] * bad
        return replace(diagnose(job, *given), divergences=int(bad), problems=problems)

    monkeypatch.setattr(Job, "_diagnose", bad_without_b2)
    monkeypatch.setattr(ladder, "_RUNGS", ladder._RUNGS[:1])


def test_importance_sampling_stands_in_where_quadrature_cannot(b2_diverges):
    model = trials.primary("binomial", ROWS, WIDE, "stan", COLUMNS, computation=trials.SHORT)
    *others, last = model.diagnostics
    assert {fit.fitted_by for fit in others} == {"stan"}
    assert (last.fitted_by, len(last.tries), last.problems) == ("importance sampling", 1, [])
    assert "1 divergent transition, and quadrature cannot fit it" in last.stand_in_reason
    assert model.elpd < 0 and model.cross_check.draws


@pytest.mark.parametrize(("hopeless", "tries"), [(0, 2), (10**6, 1)])
def test_a_robust_model_gets_no_long_tries(monkeypatch, hopeless, tries):
    monkeypatch.setattr(ladder, "SMALLEST_ESS", 10**6)
    monkeypatch.setattr(ladder, "HOPELESS_ESS", hopeless)
    monkeypatch.setattr(lattice, "MOST_NODES", 0)
    model = trials.primary("binomial", ROWS[:2], trials.exnex(), "stan", computation=TOO_FEW)
    assert {(fit.fitted_by, len(fit.tries)) for fit in model.diagnostics} == {
        ("importance sampling", tries)
    }
    assert model.elpd < 0 and "nodes" in model.cross_check.not_possible


def test_one_bad_fold_is_named_and_leaves_the_other_baskets(b2_diverges, monkeypatch):
    unsettled = property(lambda posterior: posterior.fold.labels != ("B2",))
    monkeypatch.setattr(SharpenedPosterior, "has_evidence", unsettled)
    monkeypatch.setattr(SharpenedPosterior, "refined", lambda _: None)
    found = trials.analysis("binomial", ROWS, WIDE, "stan", COLUMNS, computation=trials.SHORT)
    model, (failure,) = found.results.models["primary"], found.results.failures
    assert "without B2" in failure and "prior" in failure
    assert model.elpd is model.coverage is None
    assert [check.basket for check in model.baskets] == ["B0", "B1"]


def test_a_first_try_keeps_the_scale_that_it_is_given_for_tau():
    """With 120 baskets and a unit metric, its trees are five deep."""
    rows = [(j % 13, 20) for j in range(120)]
    plan = plan_from_mapping(trials.mapping("binomial", rows, None, "stan"))
    (variant,) = variants.planned(plan.plan, read_baskets(plan))
    stored = StoredDraws(variant.model, variant.everything, fit_input(variant, variants.FULL))
    rung = replace(ladder.rungs(plan.plan.computation, len(rows), 1)[0], draws=100)
    with Sampler(compiled("binomial"), threading.Semaphore()) as sampler:
        output = sampler.sample(stored, 2, rung, 1)
    assert output["treedepth__"].mean() < 4
    sd = stored.initial_values["inv_metric"][0] ** 0.5
    assert 1 < sd / np.log(output["tau"]).std() < 3
