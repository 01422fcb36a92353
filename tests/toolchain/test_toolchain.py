import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from cmdstanpy import CmdStanModel

from loboo_stan.errors import ToolchainError
from loboo_stan.system import HOST
from loboo_stan.toolchain import building, choice, compiled, program_names, program_sources, sources
from loboo_stan.toolchain.discovery import toolchain_at

COMPILE = """
import pathlib, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
from loboo_stan.toolchain import compiled, sources
sources.shipped_folder = lambda name: pathlib.Path(sys.argv[1])
print(compiled("tiny").executable)
print("cmdstanpy" in sys.modules)
"""


@pytest.fixture
def models(tmp_path, monkeypatch):
    """A tiny program and an empty cache under a name with spaces; CmdStan is the user's own."""
    monkeypatch.setenv("CMDSTAN", str(choice.usable_toolchain().home))
    study = tmp_path / "Study 01 (final)"
    monkeypatch.setenv("LOBOO_STAN_CACHE", str(study / "cache"))
    folder = study / "stan_models"
    (folder / "parts").mkdir(parents=True)
    (folder / "parts/centre.stanfunctions").write_text("real centre() { return 40; }\n")
    (folder / "tiny.stan").write_text(
        "functions {\n#include parts/centre.stanfunctions\n}\n"
        "parameters { real x; } model { x ~ normal(centre(), 1); }\n"
    )
    monkeypatch.setattr(sources, "shipped_folder", lambda name: folder)
    return folder


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "HOME"))
    monkeypatch.setenv("LOBOO_STAN_CACHE", str(tmp_path / "LOBOO_STAN_CACHE"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.setenv("LOBOO_STAN_NO_DOWNLOAD", "1")


def start_compiling(models):
    command = [sys.executable, "-c", COMPILE, models]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@contextmanager
def already_built(content, folder, *_):
    executable = folder / f"tiny{HOST.executable_suffix}"
    executable.write_bytes(content)
    executable.chmod(0o755)
    yield {"tiny": executable}


def fake_cmdstan(folder, version):
    (folder / "bin").mkdir(parents=True)
    (folder / f"bin/stanc{HOST.executable_suffix}").touch()
    (folder / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")
    return folder


def test_two_runs_compile_once_and_nothing_stale_or_damaged_is_served(models, monkeypatch):
    runs = [start_compiling(models) for _ in range(2)]
    (first, first_notice), (second, second_notice) = (run.communicate() for run in runs)
    assert [run.returncode for run in runs] == [0, 0], first_notice + second_notice
    assert (first_notice + second_notice).count("Compiling tiny.stan") == 1
    assert first == second
    assert first.splitlines()[1] == "False"

    with monkeypatch.context() as warm:
        warm.setattr(subprocess, "Popen", None)
        program = compiled("tiny")
    assert str(program.executable) == first.splitlines()[0]
    assert list(program.sources) == ["parts/centre.stanfunctions", "tiny.stan"]
    fit = CmdStanModel(exe_file=program.executable).sample(chains=1, seed=1, show_progress=False)
    assert fit.stan_variable("x").mean() == pytest.approx(40, abs=0.3)

    whole = program.executable.read_bytes()
    with monkeypatch.context() as quick:
        quick.setattr(building, "built", partial(already_built, whole, models))
        for damage in (Path.unlink, lambda path: os.truncate(path, 1000)):
            damage(program.executable)
            assert compiled("tiny").executable.read_bytes() == whole

    included = models / "parts/centre.stanfunctions"
    before = included.stat()
    included.write_text("real centre() { return no; }\n")
    os.utime(included, ns=(before.st_atime_ns, before.st_mtime_ns))
    here = os.getcwd()  # noqa: PTH109
    with pytest.raises(ToolchainError, match="Compiling failed"):
        compiled("tiny")
    assert os.getcwd() == here  # noqa: PTH109
    assert list(program.executable.parent.parent.iterdir()) == [program.executable.parent]


@pytest.mark.posix("signals to one process")
def test_an_interrupted_build_leaves_no_compiler_running_and_nothing_cached(models):
    run = start_compiling(models)
    while len(children := psutil.Process(run.pid).children(recursive=True)) < 2:
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(signal.SIGINT)
    run.communicate()
    _, alive = psutil.wait_procs(children, timeout=2)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert not (models.parent / "cache/programs").exists()


def test_every_installed_program_has_its_includes():
    assert {"normal", "binomial", "poisson"} <= set(program_names())
    assert all(f"{name}.stan" in program_sources(name) for name in program_names())


@pytest.mark.usefixtures("bare_machine")
def test_forbidden_downloads_give_the_remedy_and_write_nothing(tmp_path):
    with pytest.raises(ToolchainError, match=r"not found.*forbidden.*setup --from") as refusal:
        choice.usable_toolchain()
    assert refusal.value.exit_status == 3
    assert list(tmp_path.iterdir()) == []


@pytest.mark.usefixtures("bare_machine")
def test_an_old_cmdstan_is_passed_over_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(fake_cmdstan(tmp_path / "old", "2.36.0")))
    with pytest.raises(ToolchainError, match=r"2\.36\.0 in .*old is older than 2\.37"):
        choice.usable_toolchain()


@pytest.mark.usefixtures("bare_machine")
def test_the_newest_cmdstan_that_cmdstanpy_installed_is_used(tmp_path, monkeypatch):
    for version in ("2.9.0", "2.38.0", "2.100.0"):
        fake_cmdstan(tmp_path / f"HOME/.cmdstan/cmdstan-{version}", version)
    for tool in ("CXX", "MAKE"):
        monkeypatch.setenv(tool, sys.executable)
    assert choice.usable_toolchain().version == "2.100.0"


def test_a_cmdstan_without_a_compiler_will_not_do(tmp_path, monkeypatch):
    monkeypatch.setenv("MAKE", sys.executable)
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(ToolchainError, match=r"No C\+\+ compiler"):
        toolchain_at(fake_cmdstan(tmp_path / "own", "2.39.0"))


@pytest.mark.usefixtures("bare_machine")
def test_a_failed_fetch_says_first_what_and_where_then_the_remedy(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("LOBOO_STAN_NO_DOWNLOAD")
    (tmp_path / "empty mirror").mkdir()
    monkeypatch.setenv("LOBOO_STAN_CHANNEL", (tmp_path / "empty mirror").as_uri())
    with pytest.raises(ToolchainError, match=r"(?s)Could not fetch.*setup --from"):
        choice.usable_toolchain()
    notice = capsys.readouterr().err
    assert "Installing CmdStan 2.39.0" in notice
    assert str(tmp_path / "LOBOO_STAN_CACHE") in notice


@pytest.mark.usefixtures("bare_machine")
def test_a_folder_without_the_packages_is_refused(tmp_path):
    with pytest.raises(ToolchainError, match=r"no package of CmdStan 2\.39\.0"):
        choice.install_saved_packages(tmp_path)


@pytest.mark.usefixtures("bare_machine")
def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "LOBOO_STAN_CACHE").write_text("a file")
    with pytest.raises(ToolchainError, match="Set LOBOO_STAN_CACHE"):
        choice.install_saved_packages(tmp_path)
