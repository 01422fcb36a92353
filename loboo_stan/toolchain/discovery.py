"""Recognising a usable CmdStan, without starting a process."""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from loboo_stan.errors import ToolchainError
from loboo_stan.system import HOST, System

OLDEST_CMDSTAN = (2, 37)  # what cmdstanpy 2 accepts


@dataclass(frozen=True)
class Toolchain:
    home: Path
    version: str
    make: Path
    compiler: Path
    conda_prefix: Path | None
    """The conda environment that holds CmdStan, its compiler and its libraries, if one does."""
    system: System = HOST

    @property
    def stanc(self) -> Path:
        return _stanc(self.home, self.system)

    @property
    def libraries(self) -> tuple[Path, ...]:
        """What a compiled program needs on PATH: the folders of TBB and of the C++ runtime."""
        folders = (self.home / "stan/lib/stan_math/lib/tbb", self.compiler.parent)
        return folders if self.system.libraries_on_path else ()

    @property
    def tools(self) -> tuple[Path, ...]:
        """What make needs on PATH: conda's shell and compiler, which nothing has activated."""
        in_conda = (self.make.parent, self.compiler.parent) if self.conda_prefix else ()
        return tuple(dict.fromkeys((*in_conda, *self.libraries)))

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


def conda_cmdstan(prefix: Path, system: System = HOST) -> Path:
    return prefix / system.conda_programs / "cmdstan"


def path_with(folders: Iterable[Path]) -> str:
    """PATH, with these first."""
    return os.pathsep.join(dict.fromkeys([*map(str, folders), *os.get_exec_path()]))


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


def toolchain_at(home: Path, system: System = HOST) -> Toolchain:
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
    if not _stanc(home, system).is_file():
        raise ToolchainError(f"CmdStan in {home} is not built: run `make build` there.")
    prefix = next((up for up in home.parents[:3] if (up / "conda-meta").is_dir()), None)
    make, compiler = _conda_tools(prefix, system) if prefix else _system_tools(home, system)
    if make is None or compiler is None:
        missing = "`make`" if make is None else "C++ compiler"
        raise ToolchainError(f"No {missing} was found for CmdStan in {home}.")
    return Toolchain(home, version, make, compiler, prefix, system)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def _stanc(home: Path, system: System) -> Path:
    return home / "bin" / f"stanc{system.executable_suffix}"


def _conda_tools(prefix: Path, system: System) -> tuple[Path | None, Path | None]:
    """conda names its compilers after the platform, and has no plain g++."""
    folder, suffix = prefix / system.conda_programs, system.executable_suffix
    names = dict.fromkeys((system.usual_compiler, "g++", "clang++"))
    compilers = (path for name in names for path in sorted(folder.glob(f"*-{name}{suffix}")))
    make = prefix / system.conda_make / f"make{suffix}"
    return make if make.is_file() else None, next(compilers, None)


def _system_tools(home: Path, system: System) -> tuple[Path | None, Path | None]:
    """The compiler that CmdStan's own makefile would choose."""
    settings = home / "make" / "local"
    named = settings.is_file() and re.search(rb"(?m)^CXX\s*:?=\s*(\S+)", settings.read_bytes())
    compiler = os.fsdecode(named[1]) if named else os.environ.get("CXX") or system.usual_compiler
    return _which(os.environ.get("MAKE") or "make"), _which(compiler)


def _which(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(found).absolute() if found else None
