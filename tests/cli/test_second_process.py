import os
import subprocess
import sys

import psutil

from loboo_stan.processes import second
from tests.workflows.helpers import program, write_trial


def test_it_changes_no_byte_of_the_results_or_the_figures(tmp_path):
    config = write_trial(tmp_path)
    found = []
    for jobs in (1, 2):
        program("run", config, "--jobs", jobs, "--out", out := tmp_path / str(jobs))
        page = (out / "report.html").read_text("utf-8")
        figures = [part.partition("</svg>")[0] for part in page.split("<svg ")[1:]]
        found.append(((out / "results.json").read_bytes(), figures))
    assert found[0] == found[1] and found[0][1]


def test_a_call_survives_the_loss_of_the_process_which_ends_with_the_command():
    assert second.call(os.getpid) == os.getpid()
    with second.started():
        lost = psutil.Process(second.call(os.getpid))
        assert lost.pid != os.getpid()
        lost.kill()
        assert second.call(abs, -2) == 2
        again = second.call(os.getpid)
    assert again not in (os.getpid(), lost.pid) and not psutil.pid_exists(again)


def test_what_a_library_was_loaded_without_is_still_there_when_it_is_used():
    script = """
import sys
from loboo_stan.processes import imports
imports.own_process()
imports.load("cmdstanpy")
print("pandas" in sys.modules, sys.modules["cmdstanpy.model"].pd.Series([1, 2]).sum())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["False", "3"]
