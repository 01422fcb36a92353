#!/usr/bin/env python3
"""Set up .venv in this checkout with only Python and pip, then use it.

usage: quickstart.py run [OPTIONS]    analyse the vemurafenib trial
       quickstart.py test [OPTIONS]   run the tests (OPTIONS go to pytest)
       quickstart.py lint             check style, types and the order of imports
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def call(*command: object) -> None:
    if status := subprocess.call(list(map(str, command)), cwd=ROOT):
        sys.exit(status)


def install(extra: str = "") -> None:
    """Does nothing if this pyproject.toml has been installed here before."""
    stamp = ENVIRONMENT / f"installed-{extra or 'package'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two.", file=sys.stderr)
    if not (PYTHON.exists() and any(ENVIRONMENT.glob("installed-*"))):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    call(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else ".")
    call(PYTHON, "-m", "compileall", "-q", "loboo_stan")  # as pip does, but not when editable
    stamp.write_text(wanted)


def from_debian(package: str) -> bool:
    """Installs it, if this is Debian and we are root."""
    debian = sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian"
    if not debian or os.geteuid() != 0:
        return False
    call("apt-get", "update", "-qq")
    call("apt-get", "install", "-y", "-qq", "--no-install-recommends", package)
    return True


def ensure_browser() -> None:
    """The report is tested in Chromium: the one on PATH, else Debian's, else Playwright's own."""
    if shutil.which("chromium"):
        return
    print("Installing Chromium, in which the tests open the report.", file=sys.stderr)
    if not from_debian("chromium"):
        call(PYTHON, "-m", "playwright", "install", "chromium")


def ensure_r() -> None:
    """A bundle's script is tested in R: the one on PATH, else Debian's."""
    if shutil.which("Rscript"):
        return
    print("Installing R, in which the tests run a bundle's script.", file=sys.stderr)
    if not from_debian("r-base-core"):
        sys.exit(
            "R can be installed here only as root on Debian. Install R 4.0.1 or later (r-base-core "
            "from apt, r-base from conda-forge, or CRAN's), put Rscript on PATH, and try again."
        )


def run(options: list[str]) -> None:
    install()
    call(PYTHON, "-m", "loboo_stan", "run", "configs/vemurafenib.yaml", *options)


def test(options: list[str]) -> None:
    install("test")
    if "--python-only" not in options:
        ensure_browser()
        ensure_r()
        call(PYTHON, "-m", "loboo_stan", "setup")
    call(PYTHON, "-m", "pytest", "-q", "--numprocesses", "auto", "--maxprocesses", "4", *options)


def lint(_options: list[str]) -> None:
    install("lint")
    call(PYTHON, "-m", "ruff", "check")
    call(PYTHON, "-m", "ruff", "format", "--check")
    call(PYTHON, "-m", "mypy")
    call(PYTHON.with_name("lint-imports"))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (run, test, lint)}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may be running this)
        sys.exit("loboo_stan needs Python 3.11 or later.")
    jobs[sys.argv[1]](sys.argv[2:])
