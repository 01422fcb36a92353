"""conda-forge's toolchain for each system, laid out as empty files, on whichever runs the tests.

The paths of the shell, the runtime libraries and macOS's tools are those in the packages. The rest
are from the recipes: cmdstan-feedstock 2.39.0, and those of the compilers.
"""

import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import cmdstanpy
import pytest

from loboo_stan.engines.stan.sampler import Sampler
from loboo_stan.errors import ToolchainError
from loboo_stan.system import LINUX, MACOS, WINDOWS
from loboo_stan.toolchain import Program, building
from loboo_stan.toolchain.discovery import conda_cmdstan, toolchain_at

TBB = "Library/bin/cmdstan/stan/lib/stan_math/lib/tbb"
# The system; its make, compiler and stanc; and other files.
LAYOUTS = {
    "win-64": (
        WINDOWS,
        "Library/usr/bin/make.exe",
        "Library/bin/x86_64-w64-mingw32-g++.exe",
        "Library/bin/cmdstan/bin/stanc.exe",
        "Library/usr/bin/sh.exe",
        "Library/bin/x86_64-w64-mingw32-gcc.exe",
        "Library/bin/libstdc++-6.dll",
        "Library/bin/libgcc_s_seh-1.dll",
        "Library/bin/libwinpthread-1.dll",
        f"{TBB}/tbb.dll",
    ),
    "osx-64": (
        MACOS,
        "bin/make",
        "bin/x86_64-apple-darwin13.4.0-clang++",
        "bin/cmdstan/bin/stanc",
        "bin/clang++",
    ),
    "osx-arm64": (
        MACOS,
        "bin/make",
        "bin/arm64-apple-darwin20.0.0-clang++",
        "bin/cmdstan/bin/stanc",
        "bin/clang++",
    ),
    "linux-64": (
        LINUX,
        "bin/make",
        "bin/x86_64-conda-linux-gnu-g++",
        "bin/cmdstan/bin/stanc",
        "bin/x86_64-conda-linux-gnu-c++",
    ),
}


@pytest.fixture
def prefix(tmp_path):
    return tmp_path.resolve() / "Ada Müller" / "cmdstan-2.39.0"


def installed(platform, prefix):
    system, *files = LAYOUTS[platform]
    for file in ("conda-meta/history", *files):
        (prefix / file).parent.mkdir(parents=True, exist_ok=True)
        (prefix / file).touch()
    home = conda_cmdstan(prefix, system)
    (home / "makefile").write_bytes(b"CMDSTAN_VERSION := 2.39.0\r\n")
    return toolchain_at(home, system)


def folders(path):
    return list(map(Path, path.split(os.pathsep)))


@pytest.mark.parametrize("platform", LAYOUTS)
def test_each_tool_is_found(platform, prefix):
    found = installed(platform, prefix)
    assert (found.version, found.conda_prefix) == ("2.39.0", prefix)
    assert [found.make, found.compiler, found.stanc] == [prefix / f for f in LAYOUTS[platform][1:4]]
    assert bool(found.libraries) == (platform == "win-64")


def test_make_on_windows_has_the_shell_and_the_compiler_on_its_path(prefix, monkeypatch):
    toolchain, commands = installed("win-64", prefix), []
    first = folders(building._environment(toolchain)["PATH"])[:3]
    assert first == [prefix / "Library/usr/bin", prefix / "Library/bin", prefix / TBB]

    monkeypatch.setattr(building, "_run", lambda _, command: commands.append(command))
    with building.built(toolchain, {"a.stan": b""}, ["a"], "") as executables:
        assert executables["a"].name == "a.exe"
    ((_, *arguments),) = commands
    assert "CXX=x86_64-w64-mingw32-g++.exe" in arguments
    assert arguments[-1].endswith("/a.exe")
    assert not any("\\" in word or word.startswith("TBB") for word in arguments)


def test_a_program_on_windows_has_every_library_on_its_path(prefix, monkeypatch):
    def load(exe_file):
        seen.extend(dll.name for folder in folders(os.environ["PATH"]) for dll in folder.iterdir())

    seen, libraries = [], installed("win-64", prefix).libraries
    monkeypatch.setenv("PATH", str(prefix))
    monkeypatch.setattr(cmdstanpy, "CmdStanModel", load)
    program = Program("a", prefix / "a.exe", {}, "2.39.0", "g++", libraries=libraries)
    for _ in range(2):
        with Sampler(program, threading.Semaphore()):
            assert folders(os.environ["PATH"]) == [*libraries, prefix]
    assert {Path(file).name for file in LAYOUTS["win-64"][1:] if ".dll" in file} <= set(seen)


def test_a_compiler_that_cannot_be_run_is_named(prefix):
    with pytest.raises(ToolchainError, match=r"g\+\+\.exe cannot be run.*quadrature"):
        building.compiler_version(installed("win-64", prefix))


def test_the_compiler_on_macos_is_told_of_apples_headers(prefix, monkeypatch):
    def environment(*command):
        system = MACOS._replace(sdk_command=command)
        return building._environment(replace(toolchain, system=system))

    toolchain = installed("osx-arm64", prefix)
    monkeypatch.delenv("SDKROOT", raising=False)
    assert environment(sys.executable, "-c", "print('/MacOSX.sdk')")["SDKROOT"] == "/MacOSX.sdk"
    with pytest.raises(ToolchainError, match="xcode-select --install"):
        environment(sys.executable, "-c", "raise SystemExit(1)")
    monkeypatch.setenv("SDKROOT", "/chosen.sdk")
    assert environment("never run")["SDKROOT"] == "/chosen.sdk"


@pytest.mark.parametrize("temp", ["RUNNER~1", "Ada Müller", "Müller"])
def test_make_is_given_a_plain_path_wherever_the_temporary_folder_and_the_cache_are(
    temp, prefix, tmp_path, monkeypatch
):
    toolchain = installed("win-64", prefix)
    monkeypatch.setattr(building.tempfile, "tempdir", str(tmp_path / temp))
    monkeypatch.setenv("LOBOO_STAN_CACHE", str(tmp_path / "my cache"))
    with building._build_folder(toolchain) as (folder, for_make):
        assert (toolchain.home / for_make).samefile(folder)
        assert for_make == subprocess.list2cmdline([for_make])
        assert for_make.isascii() and "~" not in for_make
    assert not folder.exists()
