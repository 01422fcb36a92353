"""`--python-only`: the tests that need no CmdStan, R or Chromium. The summary counts the rest.

A test is known by what it asks for, so that no list has to be kept.
"""

import os
import sys
import tempfile

import pytest

from loboo_stan.toolchain.cache import CACHE_SETTING
from loboo_stan.toolchain.choice import NO_DOWNLOAD_SETTING

_NO_TOOLCHAIN = f"forbidden by {NO_DOWNLOAD_SETTING}"


def _refuse_r(event, arguments):
    if event == "subprocess.Popen" and "Rscript" in str(arguments[1]):
        raise FileNotFoundError(_reason("R"))


def _reason(program):
    return f"needs {program}, which --python-only leaves out"


class PythonOnly:
    def pytest_sessionstart(self):
        self.cache = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        os.environ.update({CACHE_SETTING: self.cache.name, NO_DOWNLOAD_SETTING: "1", "CMDSTAN": ""})
        sys.addaudithook(_refuse_r)

    def pytest_collection_modifyitems(self, items):
        for test in items:
            if "browser" in test.fixturenames:
                test.add_marker(pytest.mark.skip(_reason("Chromium")))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if report.failed and call.excinfo:
            said = f"{call.excinfo.value}{report.capstderr}"
            for sign, program in ((_NO_TOOLCHAIN, "CmdStan"), (_reason("R"), "R")):
                if sign in said:
                    report.outcome = "skipped"
                    report.longrepr = (str(item.path), None, _reason(program))
        return report
