"""Compiled Stan programs, kept in a cache keyed on their sources and the toolchain."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from loboo_stan.system import HOST, patiently, staging_folder
from loboo_stan.toolchain.cache import announce, cache_folder, exclusively
from loboo_stan.toolchain.choice import usable_toolchain
from loboo_stan.toolchain.discovery import Toolchain
from loboo_stan.toolchain.sources import program_sources

# On top of CmdStan's -O3. Fused multiply-adds would round differently from one CPU to another.
# Range checks are dropped for the model alone, so that CmdStan's own main.o serves as it is.
# GCC's usual limit on inlining leaves autodiff's allocations as calls, which costs a tenth.
FLAGS = "-ffp-contract=off -DSTAN_NO_RANGE_CHECKS --param=inline-unit-growth=200 -w"
# A user's program keeps them: an index out of range must be an error, and not a wrong number.
USERS_FLAGS = "-ffp-contract=off -w"


@dataclass(frozen=True)
class Program:
    name: str
    executable: Path
    sources: dict[str, bytes]
    cmdstan_version: str
    compiler: str
    users_file: str | None = None
    """Of a user's own program, the name that the user knows it by."""
    libraries: tuple[Path, ...] = ()
    """The folders that must be on PATH for it to start."""


def compiled(name: str) -> Program:
    """The program stan_models/`name`.stan, compiled first if it has to be."""
    return compile_programs([name])[0]


def compile_programs(names: Iterable[str]) -> list[Program]:
    return compile_sources({name: program_sources(name) for name in names})


def compile_sources(sources: dict[str, dict[str, bytes]], flags: str = FLAGS) -> list[Program]:
    """By program name: its files, among them `name`.stan."""
    toolchain = usable_toolchain()
    folders = {name: _folder(name, sources[name], toolchain, flags) for name in sources}
    if _missing(folders):
        with exclusively("compiling"):
            if missing := _missing(folders):
                files = {path: text for name in missing for path, text in sources[name].items()}
                _compile_into(missing, files, toolchain, flags)
    return [
        Program(
            name,
            _executable(folder, name),
            sources[name],
            toolchain.version,
            (folder / "compiler.txt").read_text("utf-8"),
            libraries=toolchain.libraries,
        )
        for name, folder in folders.items()
    ]


def _folder(name: str, sources: dict[str, bytes], toolchain: Toolchain, flags: str) -> Path:
    key = hashlib.sha256(repr((sources, flags, toolchain.identity)).encode()).hexdigest()
    return cache_folder() / "programs" / f"{name}-{key[:20]}"


def _executable(folder: Path, name: str) -> Path:
    return folder / f"{name}{HOST.executable_suffix}"


def _missing(folders: dict[str, Path]) -> dict[str, Path]:
    """Cache cleaners and virus scanners remove or cut short single files."""
    return {name: folder for name, folder in folders.items() if not _is_whole(folder, name)}


def _is_whole(folder: Path, name: str) -> bool:
    with suppress(OSError):
        runs = os.access(_executable(folder, name), os.X_OK)
        return runs and (folder / "sha256.txt").read_bytes() == _checksum(folder, name)
    return False


def _checksum(folder: Path, name: str) -> bytes:
    files = (_executable(folder, name), folder / "compiler.txt")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest().encode()


def _compile_into(
    folders: dict[str, Path], files: dict[str, bytes], toolchain: Toolchain, flags: str
) -> None:
    from loboo_stan.toolchain.building import built, compiler_version

    announce(
        f"Compiling {', '.join(f'{name}.stan' for name in folders)} with CmdStan "
        f"{toolchain.version}. This happens once, and takes about a minute."
    )
    compiler = compiler_version(toolchain)
    with built(toolchain, files, list(folders), flags) as executables:
        for name, folder in folders.items():
            folder.parent.mkdir(exist_ok=True)
            # Readers take no lock, so a folder appears only once it is whole.
            with staging_folder(folder.parent) as staged:
                shutil.copy(executables[name], staged)  # a move would keep it private on Windows
                (staged / "compiler.txt").write_text(compiler, "utf-8")
                (staged / "sha256.txt").write_bytes(_checksum(staged, name))
                shutil.rmtree(folder, ignore_errors=True)  # what is left of a damaged one
                patiently(staged.rename, folder)
