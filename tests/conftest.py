"""The tests use the user's own cache, so each Stan program is compiled at most once."""

import os
import re
from pathlib import Path

import pytest

from loboo_stan.system import HOST, WINDOWS

# As the command line does, and before NumPy loads: BLAS threads only slow small arrays down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MPLBACKEND"] = "agg"  # the manual uses pyplot, which would open windows on a desktop

_LINES = Path(__file__).with_name("exhaustive.txt").read_text().splitlines()
EXHAUSTIVE = re.compile("|".join(line for line in _LINES if not line.startswith("#")))


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also run tests/exhaustive.txt")
    parser.addoption(
        "--python-only", action="store_true", help="leave out what needs CmdStan, R or Chromium"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "posix(what): needs something that Windows lacks")
    if config.getoption("--python-only"):
        from tests.python_only import PythonOnly

        config.pluginmanager.register(PythonOnly())


def pytest_runtest_setup(item):
    if HOST is WINDOWS and (marker := item.get_closest_marker("posix")):
        pytest.skip(f"needs {marker.args[0]}, which Windows lacks")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--exhaustive"):
        config.hook.pytest_deselected(items=[t for t in items if EXHAUSTIVE.search(t.nodeid)])
        items[:] = [test for test in items if not EXHAUSTIVE.search(test.nodeid)]
