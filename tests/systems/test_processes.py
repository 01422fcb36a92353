"""Output, pipes and workers, through the real command."""

import errno
import os
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
import yaml
from rich.cells import cell_len

from loboo_stan import system
from loboo_stan.processes.worker import MODULE
from tests.simulation.helpers import plan
from tests.workflows.helpers import command, replace_in, write_trial

LABEL = "PD-L1 ≥50%"


@pytest.mark.parametrize("encoding", ["", "cp1252"])
def test_redirected_output_keeps_its_columns(tmp_path, encoding):
    """An empty setting leaves the choice to the program, as on users' machines."""
    config = write_trial(tmp_path)
    replace_in(tmp_path / "data.csv", "Lung", LABEL)
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONWARNDEFAULTENCODING": "1"}
    environment["PYTHONWARNINGS"] = "ignore:::numpy.testing._private.utils"  # NumPy 2.0's own
    done = subprocess.run(command("check", config), capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (0, b"")
    lines = done.stdout.decode(encoding or "utf-8").splitlines()
    rows = [line.rstrip() for line in lines if line.startswith(("PD-L1", "=1+1", "<b>"))]
    assert rows[0].startswith(r"PD-L1 \u226550%" if encoding else LABEL)
    assert len(rows) == 3
    assert len(set(map(cell_len, rows))) == 1


def test_windows_gets_utf_8_unless_another_encoding_is_asked_for(monkeypatch):
    monkeypatch.setattr(system, "HOST", system.WINDOWS)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    assert system.output_encoding() == "utf-8"
    monkeypatch.setenv("PYTHONIOENCODING", "cp932")
    assert system.output_encoding() is None


@pytest.mark.parametrize("name", ["schema", "check"])
def test_a_closed_pipe_ends_a_command_quietly(tmp_path, name):
    arguments = [name, write_trial(tmp_path)] if name == "check" else [name]
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command(*arguments), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_bad_file_name_on_windows_is_not_taken_for_a_closed_pipe(monkeypatch):
    monkeypatch.setattr(system, "HOST", system.WINDOWS)
    assert system.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    assert not system.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?b"))


def test_workers_and_their_samplers_end_with_a_killed_parent(tmp_path):
    long = {"engine": "stan", "warmup": 20_000}
    content = plan([9, 12], [0.2, 0.3], simulation={"trials": 40}, computation=long)
    (tmp_path / "plan.yaml").write_bytes(yaml.safe_dump(content).encode())
    (scratch := tmp_path / "scratch").mkdir()
    run = subprocess.Popen(
        command("simulate", "plan.yaml", "--jobs", 2),
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
    )
    family = []
    while not any("method=sample" in words for words in family):
        assert run.poll() is None, run.communicate()
        time.sleep(0.05)
        with suppress(psutil.Error):
            children = psutil.Process(run.pid).children(recursive=True)
            family = [child.cmdline() for child in children]
    assert any(MODULE in words for words in family)
    run.kill()
    assert b"Traceback" not in run.communicate()[1]  # which waits for all that share the pipe
    psutil.wait_procs(children, timeout=1)
    assert [c for c in children if c.is_running() and c.status() != psutil.STATUS_ZOMBIE] == []
    assert list(scratch.glob("loboo-*")) == []
