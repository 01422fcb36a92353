import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import loboo_stan
from loboo_stan.engines.stan import ladder
from loboo_stan.engines.stan.sharpening import SharpenedPosterior
from tests.results import trials
from tests.workflows.helpers import DATA, LABELS, PLAN, replace_in, write_trial

FRAME = pd.read_csv(io.StringIO(DATA))
MAPPING = yaml.safe_load(PLAN) | {"computation": {"engine": "quadrature"}}
EXTRAS = """\
checks: {kfold: {folds: 2}}
sensitivity:
  priors: {tight: {tau: {dist: half_normal, scale: 0.25}}}
"""


def test_a_mapping_and_a_frame_give_the_commands_numbers_and_write_nothing(
    originals, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = loboo_stan.run(MAPPING, FRAME)
    assert list(tmp_path.iterdir()) == []
    assert result.path is None
    assert result.held_out["basket"].tolist() == LABELS
    pd.testing.assert_frame_equal(
        result.held_out, loboo_stan.load(originals["quadrature"]).held_out
    )
    assert all(label in str(result) for label in LABELS)
    assert result._repr_mimebundle_(include=None, exclude=None) == {"text/plain": str(result)}

    saved = result.save("saved.zip")
    assert loboo_stan.verify(saved).problems == ()
    assert loboo_stan.load(saved).results == result.results


def test_every_table_holds_its_part_of_the_results(tmp_path):
    config = write_trial(tmp_path, EXTRAS)
    pooled = "  pooled: {structure: pooled, priors: {mu: {dist: normal, mean: -1, sd: 2}}}\n"
    replace_in(config, "decision:", f"{pooled}decision:")
    result = loboo_stan.run(config, out=tmp_path / "bundle", engine="quadrature")
    primary = result.results.models["primary"]
    lung = result.held_out.set_index(["model", "basket"]).loc["primary", "Lung"]
    assert lung["log_score"] == primary.baskets[0].log_score
    assert lung["log_score_mcse"] == primary.baskets[0].mcse["log_score"]
    assert result.totals["elpd"][0] == primary.elpd
    assert result.effects["effect_median"][0] == primary.full_fit.effects[0].median
    assert result.effects["decision_met"][0] == primary.full_fit.decisions[0].met
    assert result.parameters["parameter"][:2].tolist() == ["mu", "tau"]
    assert set(result.approaches["approach"]) == {"held_out", "in_sample", "kfold"}
    assert result.comparison["model"].tolist() == ["primary", "pooled"]
    assert result.diagnostics["nodes"].min() > 0
    assert len(result.sensitivity) == 2 * len(LABELS)
    assert len(result.influence) == len(LABELS) * (len(LABELS) - 1)
    assert result.groups.empty
    assert loboo_stan.verify(result.path).problems == ()


def test_a_stan_run_has_diagnostics_psis_and_a_cross_check(originals):
    result = loboo_stan.load(originals["stan"])
    assert result.diagnostics.groupby("fit")["rhat"].last().max() <= 1.01
    assert result.psis["fold"].tolist() == LABELS
    assert set(result.cross_check["disagrees"]) == {False}


def test_a_failed_fit_raises_with_its_evidence_written(tmp_path, monkeypatch):
    monkeypatch.setattr(ladder, "SMALLEST_ESS", 10**6)
    monkeypatch.setattr(SharpenedPosterior, "has_evidence", False)
    monkeypatch.setattr(SharpenedPosterior, "refined", lambda _: None)
    model, columns = trials.beyond_quadrature(2)
    too_few = {"chains": 2, "warmup": 100, "draws": 100}
    plan = trials.mapping("binomial", [(0, 5)] * 2, model, "stan", columns, computation=too_few)
    with pytest.raises(loboo_stan.FailedFitError, match="primary") as failure:
        loboo_stan.run(plan, out=tmp_path / "bundle")
    assert failure.value.result.results.models["primary"].elpd is None
    assert loboo_stan.verify(tmp_path / "bundle").problems == ()


@pytest.mark.parametrize(
    ("holdout", "column"),
    [
        ({}, "log_score_mcse"),
        ({"method": "psis"}, "psis_pareto_k"),
        ({"scheme": "kfold", "folds": 2}, "group_log_score"),
    ],
)
def test_baskets_csv_has_a_row_for_each_basket_and_no_formula(tmp_path, holdout, column):
    plan = yaml.safe_load(PLAN) if "method" in holdout else MAPPING  # PSIS needs draws
    path = loboo_stan.run(plan | {"holdout": holdout}, FRAME, out=tmp_path / "b").path
    rows = list(csv.DictReader(io.StringIO((path / "baskets.csv").read_text("utf-8"))))
    assert [row["basket"] for row in rows] == ["Lung", "'=1+1", *LABELS[2:]]
    assert [row["observed"] for row in rows] == ["8", "0", "1", "6"]
    assert any(row[column] for row in rows)
    assert all(0 < float(row["effect_median"]) < 1 for row in rows)


def test_results_are_the_same_bytes_whatever_the_jobs_or_the_folder(originals, tmp_path):
    config = write_trial(tmp_path / "else where")
    replace_in(config, "probability: 0.9", "probability: 0.8")
    path = loboo_stan.run(config, out=tmp_path / "b", jobs=1).path
    assert (path / "results.json").read_bytes() == (originals["stan"] / "results.json").read_bytes()


def test_a_bundle_is_small_and_names_no_folder_of_its_maker(originals):
    files = [path for path in originals["stan"].rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 5e6
    for place in (originals["stan"].parent, sys.prefix, "/.cache/"):
        assert [path for path in files if str(place).encode() in path.read_bytes()] == []
    software = json.loads((originals["stan"] / "provenance.json").read_bytes())["software"]
    assert software["packages"]["pandas"] == pd.__version__
    assert "h5py" in software["packages"]
    assert "pytest" not in software["packages"]


def test_a_report_is_rendered_again_from_the_bundle_alone(bundle, tmp_path):
    original = (bundle / "report.html").read_bytes()
    (bundle / "report.html").unlink()
    assert loboo_stan.write_report(bundle, tmp_path / "again.html").read_bytes() == original
    assert loboo_stan.write_report(bundle, tmp_path / "again.docx").read_bytes().startswith(b"PK")
    for out in (tmp_path / "again.html", tmp_path / "again.pdf", bundle / "report.html"):
        with pytest.raises(loboo_stan.InputError):
            loboo_stan.write_report(bundle, out)


def test_an_inline_table_and_a_frame_together_are_refused():
    inline = MAPPING | {"data": {"rows": [["basket", "events", "n"], ["A", 1, 5], ["B", 2, 5]]}}
    with pytest.raises(loboo_stan.InputError, match="DataFrame was given too"):
        loboo_stan.run(inline, FRAME)


def test_an_amendment_needs_a_lock_a_change_and_a_reason(tmp_path):
    config = write_trial(tmp_path)
    with pytest.raises(loboo_stan.InputError, match=r"no trial\.lock\.json to amend"):
        loboo_stan.write_plan(config, tmp_path / "a", amend="Why")
    loboo_stan.write_plan(config, tmp_path / "a", lock=True)
    lock = (tmp_path / "trial.lock.json").read_bytes()
    with pytest.raises(loboo_stan.InputError, match="nothing to amend"):
        loboo_stan.write_plan(config, tmp_path / "b", amend="Why")
    replace_in(config, "sd: 2", "sd: 3")
    with pytest.raises(loboo_stan.InputError, match="needs a reason"):
        loboo_stan.write_plan(config, tmp_path / "b", amend=" ")
    with pytest.raises(loboo_stan.InputError, match="is now 3"):
        loboo_stan.write_plan(config, tmp_path / "b", lock=True)
    assert (tmp_path / "trial.lock.json").read_bytes() == lock
    assert not (tmp_path / "b").exists()


def test_importing_the_package_loads_nothing_heavy():
    code = "import loboo_stan, sys; print('numpy' in sys.modules, 'run' in dir(loboo_stan))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False True\n"


def test_the_example_in_the_manual_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/api.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.partition("```python")[2].partition("```")[0], {})
    assert "tail_probability" in capsys.readouterr().out


def test_a_result_stands_for_its_bundle_whether_or_not_it_was_saved(tmp_path):
    result = loboo_stan.run(MAPPING, FRAME)
    report = loboo_stan.write_report(result, tmp_path / "report.html")
    assert report.read_bytes() == (result.save(tmp_path / "bundle") / "report.html").read_bytes()
    verified = loboo_stan.verify(loboo_stan.load(tmp_path / "bundle"))
    assert verified.ok and str(verified).endswith(f"Digest: {verified.digest}")
    assert repr(result.plot).startswith("Figures: .forest(), .predictive()")


def test_a_notebook_shows_what_check_prints():
    shown = loboo_stan.check(MAPPING, FRAME)._repr_mimebundle_()["text/plain"]
    assert all(text in shown for text in [*LABELS, "The plan and its data are valid."])
