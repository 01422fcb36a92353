"""Running CmdStan's makefile.

cmdstanpy can do this too, but it changes the process's working directory and cannot cope with a
space in the path of CmdStan or of an included file.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from loboo_stan.errors import ToolchainError
from loboo_stan.system import usable_cores
from loboo_stan.toolchain.cache import CACHE_SETTING, cache_folder
from loboo_stan.toolchain.discovery import Toolchain, path_with

_SAFE_FOR_MAKE = re.compile(r"(\w:)?[\w./-]+", re.ASCII)
# Flags left in the environment by other work would change the numbers unrecorded.
_INHERITED_FLAGS = re.compile(r"(C|CXX|CPP|LD|MAKE|M|STANC)FLAGS.*|STAN_.*|O")
_BYTES_PER_COMPILER = 2.5e9


@contextmanager
def built(
    toolchain: Toolchain, sources: Mapping[str, bytes], names: list[str], flags: str
) -> Iterator[dict[str, Path]]:
    """Compile `names` in a temporary folder, and lend their executables."""
    with _build_folder(toolchain) as (folder, for_make):
        for path, text in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text)
        room = int(psutil.virtual_memory().available // _BYTES_PER_COMPILER)
        jobs = max(1, min(len(names), usable_cores(), room))
        files = {name: name + toolchain.system.executable_suffix for name in names}
        targets = [f"{for_make}/{file}" for file in files.values()]
        settings = [f"STANCFLAGS=--include-paths={for_make}", f"CXXFLAGS_PROGRAM={flags}"]
        _run(toolchain, [toolchain.make, f"-j{jobs}", *_settings(toolchain), *settings, *targets])
        yield {name: folder / file for name, file in files.items()}


def compiler_version(toolchain: Toolchain) -> str:
    return _run(toolchain, [toolchain.compiler, "--version"]).splitlines()[0]


@contextmanager
def _build_folder(toolchain: Toolchain) -> Iterator[tuple[Path, str]]:
    """A folder, with a spelling of its path that has nothing special to make or the shell."""
    places = (Path(tempfile.gettempdir()), cache_folder())
    plain = next((place for place in places if _SAFE_FOR_MAKE.fullmatch(place.as_posix())), None)
    # make starts in CmdStan's folder, so that one need not be spelt.
    with tempfile.TemporaryDirectory(prefix="stan", dir=plain or toolchain.home) as made:
        yield Path(made), Path(made).as_posix() if plain else Path(made).name


def _settings(toolchain: Toolchain) -> list[str]:
    plain = ["STAN_THREADS=", "STAN_MPI=", "STAN_OPENCL=", "PRECOMPILED_HEADERS=false"]
    if toolchain.conda_prefix is None:
        return plain
    return [*plain, f"CXX={toolchain.compiler.name}", *toolchain.system.conda_settings]


def _environment(toolchain: Toolchain) -> dict[str, str]:
    environment = {k: v for k, v in os.environ.items() if not _INHERITED_FLAGS.fullmatch(k)}
    environment["PATH"] = path_with(toolchain.tools)
    if toolchain.conda_prefix and toolchain.system.sdk_command and not os.environ.get("SDKROOT"):
        environment["SDKROOT"] = _sdk(toolchain.system.sdk_command)
    return environment


def _sdk(command: tuple[str, ...]) -> str:
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL).decode().strip()
    except (OSError, subprocess.CalledProcessError):
        raise ToolchainError(
            "Compiling needs Apple's command-line tools. Install them with "
            "`xcode-select --install`, or use `--engine quadrature`."
        ) from None


def _start(toolchain: Toolchain, command: list[str | Path]) -> "subprocess.Popen[str]":
    try:
        return subprocess.Popen(
            command,
            cwd=toolchain.home,
            env=_environment(toolchain),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise ToolchainError(
            f"{command[0]} cannot be run: {error.strerror}. It may be damaged, or in a folder "
            f"where programs are forbidden. Set {CACHE_SETTING} or CMDSTAN to another folder, or "
            "use `--engine quadrature`."
        ) from error


def _run(toolchain: Toolchain, command: list[str | Path]) -> str:
    with _start(toolchain, command) as process:
        try:
            output = process.communicate()[0]
        except BaseException:
            _kill_with_children(process.pid)
            raise
    if process.returncode:
        last_lines = "\n".join(line[:300] for line in output.splitlines()[-15:])
        raise ToolchainError(
            f"Compiling failed with the CmdStan in {toolchain.home}:\n{last_lines}\n"
            "Compiling needs 2.5 GB of memory and a CmdStan folder that you can write to. Repair "
            "that installation, set CMDSTAN to another, or use `--engine quadrature`."
        )
    return output


def _kill_with_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        parent.suspend()  # or make could start another compiler meanwhile
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
