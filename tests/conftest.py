"""The tests use the user's own cache, so each Stan program is compiled at most once."""

import os
import re
from pathlib import Path

# As the command line does, and before NumPy loads: BLAS threads only slow small arrays down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_LINES = Path(__file__).with_name("exhaustive.txt").read_text().splitlines()
EXHAUSTIVE = re.compile("|".join(line for line in _LINES if not line.startswith("#")))


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also run tests/exhaustive.txt")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--exhaustive"):
        config.hook.pytest_deselected(items=[t for t in items if EXHAUSTIVE.search(t.nodeid)])
        items[:] = [test for test in items if not EXHAUSTIVE.search(test.nodeid)]
