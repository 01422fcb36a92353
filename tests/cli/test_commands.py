import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from loboo_stan import __version__
from loboo_stan.cli import execute
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan.examples import example_names
from tests.workflows.helpers import LABELS, command, program, replace_in, write_trial


@pytest.fixture
def call(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        assert execute(list(map(str, arguments))) == status, capsys.readouterr()
        return capsys.readouterr()

    return call


def imported(*arguments):
    line = [sys.executable, "-X", "importtime", *command(*arguments)[1:]]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"\| +([\w.]+)$", log, re.MULTILINE))


def test_quick_commands_import_nothing_that_they_do_not_need(tmp_path):
    config = write_trial(tmp_path)
    heavy = {"pandas", "xarray", "cmdstanpy", "docx", "scipy.stats", "rattler", "h5py"}
    heavy |= {"scipy.linalg", "numpy.f2py"}
    assert not imported("--help") & {"numpy", "pydantic", "rich", "yaml"}
    assert not imported("check", config) & {*heavy, "matplotlib"}
    assert not imported("run", config, "--engine", "quadrature", "--out", tmp_path / "b") & heavy


def test_version_and_usage():
    assert program("--version").stdout == f"loboo_stan {__version__}\n"
    assert "Exit status" in program(status=2).stderr


@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_init_writes_a_valid_plan_once(call, endpoint):
    assert call("init", "--endpoint", endpoint).out == "config.yaml\n"
    assert "valid" in call("check", "config.yaml").out
    assert "nothing is ever overwritten" in call("init", status=2).err


def test_every_example_can_be_copied_and_checked(call):
    listed = dict(
        line.split(maxsplit=1) for line in call("init", "--example=list").out.splitlines()
    )
    assert list(listed) == example_names() and "ROAR" in listed["roar"]
    for name in example_names():
        assert "valid" in call("check", call("init", name, "--example", name).out.strip()).out
    assert "vemurafenib" in call("init", "--example", "vemurafinib", status=2).err


def test_the_schema_is_json(call):
    assert "models" in json.loads(call("schema").out)["properties"]


def test_check_shows_the_table_the_flow_and_the_lock(call, tmp_path):
    config = write_trial(tmp_path)
    shown = call("check", config).out
    assert all(text in shown for text in [*LABELS, "Rows read", "Plan: unlocked"])
    call("plan", config, "--lock")
    (tmp_path / "data.csv").rename(tmp_path / "later.csv")
    assert re.search(r"(?s)no data were checked.*Plan: locked", call("check", config).out)


def test_check_lists_faults_of_the_data_and_changes_to_the_plan_together(call, tmp_path):
    config = write_trial(tmp_path)
    call("plan", config, "--lock")
    replace_in(config, "sd: 2", "sd: 3")
    replace_in(tmp_path / "data.csv", "8,19", "80,19")
    refused = call("check", config, status=2)
    assert refused.out == ""
    assert re.search(r"(?s)data\.csv:2.*trial\.yaml:10", refused.err)


def test_each_run_makes_a_new_folder_and_quiet_prints_only_its_path(call, tmp_path):
    arguments = ("run", write_trial(tmp_path), "--engine", "quadrature", "--quiet")
    shown = [call(*arguments) for _ in range(2)]
    assert [one.err for one in shown] == ["", ""]
    assert {Path(one.out.strip()) for one in shown} == set(Path("results").iterdir())
    assert shown[0].out != shown[1].out


def test_a_bad_out_is_refused_before_a_toolchain_is_looked_for(tmp_path, tmp_path_factory):
    config = write_trial(tmp_path)
    bare = os.environ | dict.fromkeys(
        ["LOBOO_STAN_CACHE", "HOME", "USERPROFILE"], str(tmp_path / "none")
    )
    bare |= {"CMDSTAN": "", "LOBOO_STAN_NO_DOWNLOAD": "1"}
    bare["MPLCONFIGDIR"] = str(tmp_path_factory.mktemp("fonts"))  # matplotlib loads meanwhile
    assert "not empty" in program("run", config, "--out", tmp_path, env=bare, status=2).stderr
    for arguments in (["run", config], ["setup"], ["qualify"]):
        assert "quadrature" in program(*arguments, env=bare, cwd=tmp_path, status=3).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "trial.yaml"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "missing.yaml"),
        ("run", "trial.yaml", "--jobs", "0"),
        ("run", "data.csv"),
        ("verify", "trial.yaml"),
        ("reproduce", "."),
        ("report", "missing", "--out", "r.html"),
        ("zip", "missing"),
        ("plan", "trial.yaml", "--simulation", "missing"),
        ("init", "new.yaml", "--endpoint", "binary"),
    ],
)
def test_a_users_mistake_exits_2_with_a_message_and_writes_nothing(call, tmp_path, arguments):
    write_trial(tmp_path)
    refused = call(*arguments, status=2)
    assert (refused.out, bool(refused.err)) == ("", True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "trial.yaml"]


def test_a_file_name_cannot_steer_the_terminal(call):
    assert call("check", "\x1b[2Jx.yaml", status=2).err.startswith(r"\x1b[2Jx.yaml")


def test_labels_survive_a_terminal_that_cannot_show_them(tmp_path):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert r"\u80ba" in program("check", write_trial(tmp_path), env=ascii_only).stdout


def test_setup_names_each_compiled_program(call):
    lines = dict(line.split(": ", 1) for line in call("setup").out.splitlines())
    assert all(os.access(lines[name], os.X_OK) for name in ENDPOINTS)


def test_a_model_beyond_quadrature_is_refused_before_any_data_or_lock(call, tmp_path):
    config = write_trial(tmp_path, "holdout: {keep: [site]}\n", "engine: quadrature")
    (tmp_path / "data.csv").unlink()
    site = "{site: {levels: [a, b, c, d], prior: {dist: normal, mean: 0, sd: 1}}}"
    replace_in(config, "    priors:", f"    covariates: {site}\n    priors:")
    for arguments in (["check"], ["plan", "--lock"]):
        refused = call(*arguments, config, status=2).err
        assert re.search(r"trial\.yaml:7: .*quadrature cannot fit it: it has 3 covariate", refused)
    assert list(tmp_path.iterdir()) == [config]
    replace_in(config, "quadrature", "stan")
    assert "The plan is valid" in call("check", config).out


def test_running_a_design_points_to_simulate(call):
    call("init", "--example", "design")
    assert "`loboo-stan simulate`" in call("run", "design.yaml", status=2).err
