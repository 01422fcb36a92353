#!/usr/bin/env python3
"""Install the last commit as users do, outside the checkout, and use it. Needs git and uv."""

import argparse
import os
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = "Scripts" if os.name == "nt" else "bin"
JOBS = (
    "init --example vemurafenib",
    "run vemurafenib.yaml --out bundle --quiet",
    "verify bundle",
    "report bundle --out report.docx",
)
LOOK_INSIDE = (
    "import arviz, importlib.resources as r;"
    "assert r.files('loboo_stan').joinpath('py.typed').is_file();"
    "assert arviz.from_netcdf('bundle/fits/primary/full/draws.nc').posterior['tau'].size"
)


def call(*command: object, folder: Path | None = None) -> None:
    subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.DEVNULL)


def environment(python: str, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="an environment ", dir=scratch))
    call("uv", "venv", "--quiet", "--python", python, folder)
    return folder


def install(folder: Path, *what: object) -> None:
    call("uv", "pip", "install", "--quiet", "--python", folder, *what)


@contextmanager
def read_only(folder: Path) -> Iterator[None]:
    """Root ignores permissions, so the listing is compared as well."""

    def listing() -> dict[Path, int]:
        return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}

    before = listing()
    # Only folders: uv links each file to its cache, which must keep its permissions.
    folders = [path for path in before if path.is_dir() and not path.is_symlink()]
    for path in folders:
        path.chmod(stat.S_IRUSR | stat.S_IXUSR)
    try:
        yield
    finally:
        for path in folders:
            path.chmod(stat.S_IRWXU)
    if changed := before.items() ^ listing().items():
        raise SystemExit(f"The run wrote to the installation: {min(changed)[0]}")


def use(folder: Path, scratch: Path) -> None:
    work = Path(tempfile.mkdtemp(dir=scratch))
    with read_only(folder):
        for job in JOBS:
            call(folder / BIN / "loboo-stan", *job.split(), folder=work)
        call(folder / BIN / "python", "-W", "ignore", "-c", LOOK_INSIDE, folder=work)


def each_source(python: str, clone: Path, scratch: Path) -> None:
    call("uv", "build", "--quiet", "--out-dir", scratch / "dist", clone)
    sources = {
        "wheel": next(scratch.glob("dist/*.whl")),
        "sdist": next(scratch.glob("dist/*.tar.gz")),
        "git URL": f"git+{clone.as_uri()}",
    }
    folder = environment(python, scratch)
    for name, source in sources.items():
        install(folder, "--reinstall-package", "loboo_stan", source)
        use(folder, scratch)
        print(f"ok  {name}, Python {python}", flush=True)


def lower_bounds(python: str, clone: Path, scratch: Path, tests: list[str]) -> None:
    folder = environment(python, scratch)
    wanted = ("--extra", "parquet", "--extra", "cluster", "-r", clone / "pyproject.toml")
    install(folder, "--resolution", "lowest-direct", *wanted)
    install(folder, "--editable", f"{clone}[test]")  # which keeps what is there
    subprocess.run(["uv", "pip", "freeze", "--python", folder], check=True)
    subprocess.run([folder / BIN / "python", "-m", "pytest", "-q", *tests], cwd=clone, check=True)
    print(f"ok  lower bounds, Python {python}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a version such as 3.13, or the path of an interpreter")
    parser.add_argument(
        "--lowest",
        nargs="*",
        metavar="TEST",
        help="instead, run the tests (all, or these) with each dependency at its lower bound",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, clone = Path(name), Path(name, "clone")
        os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
        call("git", "clone", "--quiet", ROOT, clone)
        if options.lowest is None:
            each_source(options.python, clone, scratch)
        else:
            lower_bounds(options.python, clone, scratch, options.lowest)


if __name__ == "__main__":
    main()
