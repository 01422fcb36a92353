"""Recognising a usable CmdStan, without starting a process."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from loboo_stan.errors import ToolchainError

OLDEST_CMDSTAN = (2, 37)  # what cmdstanpy 2 accepts
EXECUTABLE_SUFFIX = ".exe" if os.name == "nt" else ""


@dataclass(frozen=True)
class Toolchain:
    home: Path
    version: str
    make: Path
    compiler: Path
    conda_prefix: Path | None
    """The conda environment that holds CmdStan, its compiler and its libraries, if one does."""

    @property
    def identity(self) -> str:
        """Changes whenever the same source could compile to something else."""
        settings = self.home / "make" / "local"
        compiler = self.compiler.stat()
        return repr(
            (
                str(self.home),
                self.version,
                settings.read_bytes() if settings.is_file() else None,
                (str(self.compiler.resolve()), compiler.st_size, compiler.st_mtime_ns),
            )
        )


def conda_cmdstan(prefix: Path) -> Path:
    return _conda_root(prefix) / "bin" / "cmdstan"


def users_homes() -> list[Path]:
    """Where the user's own CmdStan may be, in order of preference."""
    named = [Path(os.environ["CMDSTAN"]).expanduser()] if os.environ.get("CMDSTAN") else []
    by_cmdstanpy = sorted(
        Path("~/.cmdstan").expanduser().glob("cmdstan-*"),
        key=lambda home: _numbers(home.name),
        reverse=True,
    )
    in_conda = conda_cmdstan(Path(sys.prefix))
    return named + [home for home in (in_conda, *by_cmdstanpy) if home.is_dir()]


def toolchain_at(home: Path) -> Toolchain:
    """Raises ToolchainError with the reason why `home` will not do."""
    home = home.resolve()
    makefile = home / "makefile"
    found = makefile.is_file() and re.search(rb"CMDSTAN_VERSION := (\S+)", makefile.read_bytes())
    if not found:
        raise ToolchainError(f"{home} does not hold CmdStan.")
    version = found[1].decode()
    if _numbers(version) < OLDEST_CMDSTAN:
        oldest = ".".join(map(str, OLDEST_CMDSTAN))
        raise ToolchainError(f"CmdStan {version} in {home} is older than {oldest}.")
    if not (home / "bin" / f"stanc{EXECUTABLE_SUFFIX}").is_file():
        raise ToolchainError(f"CmdStan in {home} is not built: run `make build` there.")
    prefix = next((up for up in home.parents[:3] if (up / "conda-meta").is_dir()), None)
    make, compiler = _conda_tools(prefix) if prefix else _system_tools(home)
    if make is None or compiler is None:
        missing = "`make`" if make is None else "C++ compiler"
        raise ToolchainError(f"No {missing} was found for CmdStan in {home}.")
    return Toolchain(home, version, make, compiler, prefix)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def _conda_root(prefix: Path) -> Path:
    return prefix / "Library" if os.name == "nt" else prefix


def _conda_tools(prefix: Path) -> tuple[Path | None, Path | None]:
    """conda names its compilers after the platform, and has no plain g++."""
    folder = _conda_root(prefix) / "bin"
    patterns = (f"*-{name}{EXECUTABLE_SUFFIX}" for name in ("g++", "clang++"))
    compilers = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    return _which("make", folder), compilers[0] if compilers else None


def _system_tools(home: Path) -> tuple[Path | None, Path | None]:
    """The compiler that CmdStan's own makefile would choose."""
    settings = home / "make" / "local"
    named = settings.is_file() and re.search(r"^CXX\s*:?=\s*(\S+)", settings.read_text(), re.M)
    usual = os.environ.get("CXX") or ("clang++" if sys.platform == "darwin" else "g++")
    return _which(os.environ.get("MAKE") or "make"), _which(named[1] if named else usual)


def _which(name: str, folder: Path | None = None) -> Path | None:
    found = shutil.which(name, path=folder)
    return Path(found).absolute() if found else None
