"""A bundle holds the program, verifies without running it, and reproduces only when trusted."""

import shutil
import subprocess

import pytest

import loboo_stan
from loboo_stan.cli import execute
from loboo_stan.engines.stan import engine
from loboo_stan.folds.seeds import derive_seed
from tests.programs.trial import NESTED, ROWS, plan, write
from tests.workflows.helpers import edit_json, redo_checksums, replace_in

SOURCE = "stan/program.1/nested_classes.stan"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    content = plan(ROWS[:3], decision={"threshold": 0.25, "probability": 0.8})
    content["models"]["nested"]["program"] = str(folder / "nested_classes.stan")
    loboo_stan.write_plan(write(folder, content), folder / "text", lock=True)
    path = loboo_stan.run(folder / "trial.yaml", out=folder / "bundle").path
    (folder / "nested_classes.stan").unlink()
    return path


@pytest.fixture
def bundle(original, tmp_path):
    return shutil.copytree(original, tmp_path / "bundle")


@pytest.fixture
def nothing_runs(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setattr("loboo_stan.toolchain.users_programs._declarations", None)


def test_it_holds_the_program_and_no_folder_of_its_maker(original):
    assert (original / SOURCE).read_text("utf-8") == NESTED
    text = (original.parent / "text/analysis-plan.md").read_text("utf-8")
    assert "tau_within_scale" in text and "class_mean ~ normal(mu, tau_between);" in text
    for path in original.glob("*.*"):
        assert str(original.parent).encode() not in path.read_bytes(), path


@pytest.mark.usefixtures("nothing_runs")
def test_verify_executes_nothing_and_reproduce_asks_first(original, capsys):
    assert execute(["verify", str(original)]) == 0
    assert execute(["reproduce", str(original)]) == 2
    said = capsys.readouterr().err
    assert SOURCE in said and "--trust-program" in said


def test_a_trusted_program_reproduces(original, capsys):
    assert execute(["reproduce", str(original), "--trust-program", "--quiet"]) == 0
    assert "The results are identical." in capsys.readouterr().out


def test_other_draws_reproduce_it_within_their_errors(original, monkeypatch):
    """As another compiler or processor would give."""
    monkeypatch.setattr(engine, "derive_seed", lambda *names: derive_seed(*names, "other"))
    found = loboo_stan.reproduce(original, trust_program=True)
    assert found.outcome == "equal within Monte Carlo error", found.differences


@pytest.mark.usefixtures("nothing_runs")
@pytest.mark.parametrize("file", [SOURCE, "plan.json"])
def test_a_program_other_than_the_one_that_can_be_read_is_never_run(bundle, file):
    replace_in(bundle / file, "mu ~ normal", "mu ~ cauchy")
    redo_checksums(bundle)
    assert f"{SOURCE} is not the program in plan.json." in loboo_stan.verify(bundle).problems
    with pytest.raises(loboo_stan.UntrustedResultError, match="is not the program"):
        loboo_stan.reproduce(bundle, trust_program=True)


@pytest.mark.parametrize(
    "forge",
    [
        lambda own: own["parameters"]["mu"].update(median=0.5),
        lambda own: own["unsupported"].update(A=["log_score"]),
    ],
)
def test_its_own_numbers_and_marks_are_verified(bundle, forge):
    edit_json(
        bundle / "results.json", lambda results: forge(results["models"]["nested"]["program"])
    )
    redo_checksums(bundle)
    assert any(".program." in problem for problem in loboo_stan.verify(bundle).problems)


def test_arviz_opens_the_draws_under_the_programs_own_names(original):
    result = loboo_stan.load(original)
    assert result.draws().posterior["class_mean"].shape == (2, 1000, 2)
    assert list(result.draws(without="B").posterior["new_basket"].values) == ["B"]
    assert "class_mean[2]" in set(result.parameters["parameter"])
    with pytest.raises(loboo_stan.InputError, match="List them under `new_baskets`"):
        result.predict(size=20, disease_class="solid")
