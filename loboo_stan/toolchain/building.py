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
from loboo_stan.toolchain.cache import cache_folder
from loboo_stan.toolchain.discovery import EXECUTABLE_SUFFIX, Toolchain

_SAFE_FOR_MAKE = re.compile(r"(\w:)?[\w./-]+")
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
        jobs = max(1, min(len(names), os.cpu_count() or 1, room))
        targets = [f"{for_make}/{name}{EXECUTABLE_SUFFIX}" for name in names]
        settings = [f"STANCFLAGS=--include-paths={for_make}", f"CXXFLAGS_PROGRAM={flags}"]
        _run(toolchain, [toolchain.make, f"-j{jobs}", *_settings(toolchain), *settings, *targets])
        yield {name: folder / f"{name}{EXECUTABLE_SUFFIX}" for name in names}


def compiler_version(toolchain: Toolchain) -> str:
    return _run(toolchain, [toolchain.compiler, "--version"]).splitlines()[0]


@contextmanager
def _build_folder(toolchain: Toolchain) -> Iterator[tuple[Path, str]]:
    """A folder, with a spelling of its path that has nothing special to make or the shell."""
    in_temp = _SAFE_FOR_MAKE.fullmatch(Path(tempfile.gettempdir()).as_posix())
    with tempfile.TemporaryDirectory(
        prefix="stan", dir=None if in_temp else cache_folder()
    ) as made:
        for_make = Path(made if in_temp else os.path.relpath(made, toolchain.home)).as_posix()
        if not _SAFE_FOR_MAKE.fullmatch(for_make):
            raise ToolchainError(
                f"make cannot build in {made}. Set TMPDIR to a folder with no space in its path."
            )
        yield Path(made), for_make


def _settings(toolchain: Toolchain) -> list[str]:
    plain = ["STAN_THREADS=", "STAN_MPI=", "STAN_OPENCL=", "PRECOMPILED_HEADERS=false"]
    if toolchain.conda_prefix is None:
        return plain
    # conda's make/local has the absolute path here, unquoted.
    return [*plain, f"CXX={toolchain.compiler.name}", "TBB_INC=../../include"]


def _run(toolchain: Toolchain, command: list[str | Path]) -> str:
    environment = {k: v for k, v in os.environ.items() if not _INHERITED_FLAGS.fullmatch(k)}
    if toolchain.conda_prefix is not None:
        environment["PATH"] = os.pathsep.join([str(toolchain.make.parent), *os.get_exec_path()])
    with subprocess.Popen(
        command,
        cwd=toolchain.home,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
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
