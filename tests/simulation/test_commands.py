"""`simulate` from the command line and from Python, and what becomes of its bundle."""

import csv
import json
import re
from pathlib import Path

import pytest
import yaml

import loboo_stan
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.simulation import single
from tests.bundle.test_glossary import keys
from tests.simulation import helpers
from tests.simulation.helpers import EXCHANGEABLE, INDEPENDENT, POOLED, by_run, normal
from tests.workflows.helpers import edit_json, program, redo_checksums

ROOT = Path(__file__).parents[2]
LABELS = ["=1+1", "<b>肺</b>", "C"]
PLAN = helpers.plan(
    [10, 10, 14],
    [0.2, 0.2, 0.5],
    models={"m": EXCHANGEABLE, "../pooled": POOLED},
    simulation={
        "trials": 300,
        "labels": LABELS,
        "scenarios": {"s": [0.2, 0.2, 0.5], "../<i>": {"center": 0.2, "tau": 0.5}},
        "curve": {"scenario": "s", "basket": "C", "values": [0.6, 0.2]},
        "calibrate": {"scenario": "../<i>", "error_rate": 0.2},
    },
)
QUICK_STAN = {"chains": 2, "draws": 1000}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("design")
    (folder / "plan.yaml").write_text(yaml.safe_dump(PLAN, sort_keys=False))
    done = program("simulate", "plan.yaml", "--out", "out", "--jobs", 2, cwd=folder)
    (folder / "printed").write_text(done.stdout, "utf-8")
    return folder


def test_the_command_prints_and_writes_the_rates(folder):
    results = json.loads((folder / "out/results.json").read_bytes())
    baskets = results["simulation"]["s"]["m"]["baskets"]
    assert [each["basket"] for each in baskets] == LABELS
    assert results["engines"] == {"m": "quadrature", "../pooled": "quadrature"}
    with (folder / "out/baskets.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["basket"]) == (12, "'=1+1")
    for name in ("success", "outside_interval", "coverage"):
        assert float(rows[2][name]) == baskets[2][name]
    page = (folder / "out/report.html").read_text("utf-8")
    for shown in (page, (folder / "printed").read_text("utf-8")):
        assert f"{100 * baskets[2]['success']:.0f}%" in shown
        assert f"{results['calibration'][0]['probability']:.4f}" in shown
    assert page.count("<svg ") == 2
    assert "<b>肺" not in page


def test_python_gives_the_same_bytes_with_one_job(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LOBOO_STAN_CACHE", str(tmp_path / "cache"))
    result = loboo_stan.simulate(PLAN, jobs=1)
    saved = result.save(tmp_path / "again")
    assert (saved / "results.json").read_bytes() == (folder / "out/results.json").read_bytes()
    tables = result.baskets, result.scenarios, result.curve, result.calibration, result.audit
    assert list(map(len, tables)) == [12, 4, 12, 2, 0]
    assert "Family-wise" in str(result)
    assert not list((tmp_path / "cache/simulations").iterdir())


def test_the_bundle_verifies_reproduces_and_shows_an_edit(folder, tmp_path):
    assert loboo_stan.verify(folder / "out").problems == ()
    again = loboo_stan.reproduce(folder / "out", out=tmp_path / "again", jobs=1)
    assert again.outcome == "identical"
    assert loboo_stan.write_report(again.path, tmp_path / "report.docx").stat().st_size
    edit_json(
        again.path / "results.json",
        lambda results: results["simulation"]["s"]["m"]["baskets"][0].update(success=0.01),
    )
    redo_checksums(again.path)
    assert any("success is 0.01" in p for p in loboo_stan.verify(again.path).problems)


def test_the_analysis_plan_quotes_it_and_says_if_the_plan_differs(folder, tmp_path):
    def text(plan, name):
        written = loboo_stan.write_plan(plan, tmp_path / name, simulation=folder / "out")
        return written.markdown.read_text("utf-8")

    results = json.loads((folder / "out/results.json").read_bytes())
    same = text(folder / "plan.yaml", "same")
    assert f"{100 * results['simulation']['s']['m']['family_wise_error']:.0f}%" in same
    assert "differs from this one" not in same
    changed = text(PLAN | {"decision": {"threshold": 0.2, "probability": 0.95}}, "changed")
    assert "differs from this one in decision.probability" in changed


def test_stan_audits_quadrature_and_fits_what_it_cannot(tmp_path, monkeypatch):
    site = {"site": {"levels": list("abcd"), "prior": normal(0, 1)}}
    plan = helpers.plan(
        [10, 12],
        [0.2, 0.5],
        models={"m": EXCHANGEABLE, "wide": POOLED | {"covariates": site}},
        data={"rows": [{"basket": "A", "site": "a"}, {"basket": "B", "site": "c"}]},
        holdout={"keep": ["site"]},
        simulation={"trials": 2, "audit": 2},
        computation=QUICK_STAN,
    )
    result = loboo_stan.simulate(plan, out=tmp_path / "out", jobs=2)
    (audit,) = result.results.audit
    assert result.results.engines == {"m": "quadrature", "wide": "stan"}
    assert (audit.model, audit.trials, audit.disagreements) == ("m", 2, 0)
    assert 0 < audit.log_score < 0.05
    assert (result.path / "stan/binomial.stan").exists()
    monkeypatch.setattr(single, "sampling", None)  # verifying must not sample
    assert loboo_stan.verify(result.path).problems == ()
    kept = result.path / "fits/wide/scenario-1/trials-1-2.json"
    edit_json(kept, lambda stored: stored["outcomes"][0].__setitem__(0, 11))
    redo_checksums(result.path)
    assert any("does not hold the trials" in p for p in loboo_stan.verify(result.path).problems)


def test_a_named_engine_gives_each_trial_the_fit_of_run(tmp_path):
    arguments = [0.3, 0.4], [0.1, 0.6], POOLED, "normal", {"trials": 1}
    sections = {"computation": QUICK_STAN | {"engine": "stan"}, "decision": None}
    result = loboo_stan.simulate(helpers.plan(*arguments, **sections), out=tmp_path / "out")
    stored = json.loads((result.path / "fits/m/scenario-1/trials-1-1.json").read_bytes())
    model = by_run(helpers.design(*arguments, **sections), stored["outcomes"][0], "stan")["m"]
    assert stored["values"]["log_score"] == [[each.log_score for each in model.baskets]]
    assert result.results.simulation["s"]["m"].baskets[0].success is None
    assert loboo_stan.reproduce(result.path).outcome == "identical"
    assert loboo_stan.load_simulation(result.path).results == result.results
    with pytest.raises(loboo_stan.InputError, match="a bundle that `simulate` wrote"):
        loboo_stan.load(result.path)


def test_failed_trials_exit_1_with_their_evidence(tmp_path):
    plan = helpers.plan([1e12, 1], [5, 1], INDEPENDENT, "poisson", {"trials": 3})
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    done = program("simulate", "plan.yaml", "--out", "out", status=1, cwd=tmp_path)
    assert "3 of 3 trials could not be fitted" in done.stderr
    assert "cannot be trusted" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "1 or more"),
        ({"jobs": 2, "scheduler": "nonsense://"}, "either jobs or a scheduler"),
        ({"scheduler": "nonsense://"}, "No Dask scheduler answers"),
    ],
)
def test_bad_options_write_nothing(tmp_path, options, message):
    with pytest.raises(loboo_stan.InputError, match=message):
        loboo_stan.simulate(PLAN, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_the_example_runs_and_every_key_is_explained():
    plan = yaml.safe_load((ROOT / "configs/design.yaml").read_bytes())
    plan["simulation"]["trials"] = 50
    assert len(loboo_stan.simulate(plan, jobs=1).results.curve) == 6
    explained = re.findall(r"`(\w+)[`.]", (ROOT / "docs/simulation.md").read_text("utf-8"))
    assert set(keys(SimulationResults)) - set(explained) == set()
