"""A run that is stopped or breaks leaves no part of a bundle, no scratch file and no child."""

import contextlib
import os
import signal
import subprocess
import time

import psutil
import pytest

import loboo_stan
from tests.workflows.helpers import command, program, write_trial

LONG = "chains: 2, warmup: 8000, draws: 1000"


@pytest.fixture
def sampling(tmp_path):
    """A run, caught while Stan is sampling, with its samplers."""
    (tmp_path / "scratch").mkdir()
    run = subprocess.Popen(
        command(
            "run",
            write_trial(tmp_path, computation=LONG),
            "--out",
            tmp_path / "bundle",
            "--jobs",
            2,
        ),
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    samplers = []
    while not samplers:
        assert run.poll() is None, run.communicate()
        time.sleep(0.02)
        with contextlib.suppress(psutil.Error):
            children = psutil.Process(run.pid).children(recursive=True)
            samplers = [child for child in children if "method=sample" in child.cmdline()]
    yield run, samplers
    run.kill()


def running_in(folder):
    processes = psutil.process_iter(["cmdline", "cwd"])
    return [process for process in processes if str(folder) in str(process.info)]


@pytest.mark.posix("signals to one process")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run(tmp_path, sampling, number):
    run, samplers = sampling
    run.send_signal(number)
    _, errors = run.communicate()
    assert run.returncode == 128 + number
    assert "Traceback" not in errors
    assert [sampler for sampler in samplers if sampler.is_running()] == []
    assert running_in(tmp_path) == []
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "data.csv",
        "scratch",
        "trial.yaml",
    ]


def test_a_killed_sampler_fails_its_fold_and_leaves_whole_evidence(tmp_path, sampling):
    run, samplers = sampling
    samplers[0].kill()
    _, errors = run.communicate()
    assert run.returncode == 1
    assert "CmdStan stopped" in errors
    assert "Traceback" not in errors
    assert running_in(tmp_path) == []
    assert list((tmp_path / "scratch").iterdir()) == []
    assert loboo_stan.verify(tmp_path / "bundle").problems == ()
    assert loboo_stan.load(tmp_path / "bundle").totals["elpd"].isna().all()


@pytest.mark.posix("a limit on the size of files")
@pytest.mark.parametrize("out", ["bundle", "bundle.zip"])
def test_no_room_for_the_bundle(tmp_path, out):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    arguments = ("run", write_trial(tmp_path), "--engine", "quadrature", "--out", tmp_path / out)
    assert "could not be written" in program(*arguments, preexec_fn=limit_files, status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "trial.yaml"]
