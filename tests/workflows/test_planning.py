"""Locking, the analysis-plan text, and what a run says before its results."""

import errno
import zipfile
from pathlib import Path

import pytest

import loboo_stan
from loboo_stan.bundle import writing
from tests.workflows.helpers import program, replace_in, write_trial

KEPT = Path(__file__).parent / "format_1"
PLAN = """\
endpoint: {type: binomial}
data: {path: data.csv}
models:
  primary:
    structure: exnex
    reference: null_rate
    exchangeable_weight: weight
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}
      nonexchangeable: {dist: normal, mean: 0, sd: 2}
holdout: {scheme: groups, by: site, keep: [null_rate, weight]}
decision: {threshold: null_rate, probability: 0.9}
computation: {engine: quadrature}
"""
DESIGN = "simulation: {trials: 20, scenarios: {s: [0.2, 0.2, 0.2]}}\n"
TABLE = "basket,n,null_rate,weight,site\nNo,9,0.2,0.5,1.10\n肺: 1,12,0.1,0.5,1.1\n010,8,0.3,1,1.1\n"


def with_outcomes(*events):
    rows = zip(TABLE.splitlines(), ("events", *events), strict=True)
    return "".join(f"{row},{count}\n" for row, count in rows)


def saved(folder, plan, table):
    (folder / "plan.yaml").write_text(plan, "utf-8")
    if table:
        (folder / "data.csv").write_text(table, "utf-8")
    return folder / "plan.yaml"


def test_settings_from_the_data_are_refused_with_a_section_that_then_locks_them(tmp_path):
    config = saved(tmp_path, PLAN, with_outcomes(3, 1, 5))
    expected = loboo_stan.run(config).results
    said = program("plan", config, "--lock", "--out", tmp_path / "sap", status=2).stderr
    for key in ("primary.reference", "exchangeable_weight", "holdout.by", "decision.threshold"):
        assert key in said
    assert {path.name for path in tmp_path.iterdir()} == {"plan.yaml", "data.csv"}

    saved(tmp_path, PLAN + said.partition("\n\n")[2], None)
    assert loboo_stan.write_plan(config, tmp_path / "sap", lock=True).lock.uncovered == ()
    assert loboo_stan.run(config).results == expected
    replace_in(tmp_path / "data.csv", "0.3", "0.05")
    with pytest.raises(loboo_stan.InputError, match="in the plan's `baskets`"):
        loboo_stan.run(config)


def test_without_a_table_the_section_cannot_be_locked_until_it_is_filled_in(tmp_path):
    config = saved(tmp_path, PLAN, None)
    with pytest.raises(loboo_stan.InputError, match="fill it in") as refusal:
        loboo_stan.write_plan(config, tmp_path / "sap", lock=True)
    saved(tmp_path, PLAN + str(refusal.value).partition("\n\n")[2], None)
    with pytest.raises(loboo_stan.InputError, match="has no value for 'null_rate'"):
        loboo_stan.write_plan(config, tmp_path / "sap", lock=True)


def test_a_lock_of_format_1_runs_and_says_first_what_it_does_not_cover(tmp_path):
    with zipfile.ZipFile(KEPT / "sensitivity.zip") as archive:
        archive.extractall(tmp_path, ["config.yaml", "config.lock.json", "data.csv"])
    done = program("run", tmp_path / "config.yaml", "--out", tmp_path / "out")
    opening = " ".join(done.stdout.split())[:200]
    assert opening.startswith("The lock does not cover models.primary.reference")
    assert "decision.threshold, which comes from the data column 'null_rate'" in opening
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.index("The lock does not cover") < page.index("hidden in turn")
    assert str(loboo_stan.load(tmp_path / "out")).startswith("The lock does not cover")
    assert loboo_stan.verify(tmp_path / "out").ok


def test_the_readers_notes_come_first_and_no_folder_enters_the_bundle(tmp_path):
    config = write_trial(tmp_path / "private", computation="engine: quadrature")
    replace_in(config, "path: data.csv", f"path: {config.with_name('data.csv')}")
    replace_in(config.with_name("data.csv"), "cohort", "Table 14.2\ncohort")
    done = program("run", config, "--quiet", "--out", tmp_path / "out")
    assert (done.stdout.strip(), "read as a title" in done.stderr) == (str(tmp_path / "out"), True)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.count("read as a title") == 1
    assert page.index("read as a title") < page.index("hidden in turn")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert [path for path in files if b"private" in path.read_bytes()] == []
    assert loboo_stan.verify(tmp_path / "out").ok


def test_text_that_cannot_be_written_leaves_the_lock_as_it_was(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fails(**options):
        before = {path: path.read_bytes() for path in config.parent.iterdir()}
        with monkeypatch.context() as patch:
            patch.setattr(writing, "_write_folder", full_disk)
            with pytest.raises(loboo_stan.LobooError, match="Nothing was left behind"):
                loboo_stan.write_plan(config, config.with_name("sap"), **options)
        assert {path: path.read_bytes() for path in config.parent.iterdir()} == before

    config = write_trial(tmp_path / "trial")
    fails(lock=True)
    loboo_stan.write_plan(config, tmp_path / "sap", lock=True)
    replace_in(config, "probability: 0.9", "probability: 0.8")
    fails(amend="A lower bar")


@pytest.mark.parametrize(("old", "new"), [("0.3", "0.25"), (",12,", ",13,"), ("010", "011")])
def test_a_simulation_of_other_baskets_is_not_quoted(tmp_path, old, new):
    config = saved(tmp_path, PLAN + DESIGN, TABLE)
    simulated = loboo_stan.simulate(config, out=tmp_path / "simulated", jobs=1).path
    written = loboo_stan.write_plan(config, tmp_path / "sap", simulation=simulated)
    assert written.changed_since_simulation == ()
    replace_in(tmp_path / "data.csv", old, new)
    with pytest.raises(loboo_stan.InputError, match=f"the plan has .*{new.strip(',')}"):
        loboo_stan.write_plan(config, tmp_path / "stale", simulation=simulated)


def test_check_takes_a_designs_table_but_still_checks_any_outcomes(tmp_path):
    config = saved(tmp_path, PLAN + DESIGN, TABLE)
    assert "design of 3 baskets" in program("check", config).stdout
    checked = loboo_stan.check(saved(tmp_path, PLAN + DESIGN, with_outcomes("", "NA", "")))
    assert (checked.data, checked.design.size.tolist()) == (None, [9, 12, 8])
    for plan, table in [
        (PLAN + DESIGN, with_outcomes(3, "", 5)),
        (PLAN + DESIGN, with_outcomes(3, 13, 5)),
        (PLAN + DESIGN, TABLE.replace("0.3", "3")),
        (PLAN, TABLE),
    ]:
        with pytest.raises(loboo_stan.InputError):
            loboo_stan.check(saved(tmp_path, plan, table))
