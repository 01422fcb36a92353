"""All that differs between Linux, macOS and Windows. No other module asks which one it is on."""

import errno
import os
import shutil
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class System(NamedTuple):
    """Where conda-forge puts the toolchain, and what a compiled program needs in order to start."""

    executable_suffix: str = ""
    usual_compiler: str = "g++"
    """The one that CmdStan's makefile chooses."""
    conda_programs: str = "bin"
    """The folder of a conda environment that holds the compiler and CmdStan."""
    conda_make: str = "bin"
    conda_settings: tuple[str, ...] = ("TBB_INC=../../include",)
    """For make. conda's make/local has an absolute path here, unquoted."""
    sdk_command: tuple[str, ...] = ()
    """Prints the folder of the system's headers, which conda's compiler does not bring."""
    libraries_on_path: bool = False
    """A program finds its shared libraries through PATH, and not by a path built into it."""


LINUX = System()
MACOS = System(usual_compiler="clang++", sdk_command=("xcrun", "--show-sdk-path"))
WINDOWS = System(
    executable_suffix=".exe",
    conda_programs="Library/bin",
    conda_make="Library/usr/bin",
    conda_settings=(),
    libraries_on_path=True,
)
HOST = {"win32": WINDOWS, "darwin": MACOS}.get(sys.platform, LINUX)

_CREATE_NEW_PROCESS_GROUP = 0x200
_JUNCTION = 0xA0000003
_RENAME_PAUSES = (0.05, 0.2, 0.75, 2, 4)


def usable_cores() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return len(allowed) or os.cpu_count() or 1


def stopping_signals() -> list[int]:
    """Ctrl-C and `kill`; Ctrl-Break on Windows; and a closed terminal, unless under `nohup`."""
    others = (getattr(signal, name) for name in ("SIGBREAK", "SIGHUP") if hasattr(signal, name))
    heeded = [number for number in others if signal.getsignal(number) != signal.SIG_IGN]
    return [signal.SIGINT, signal.SIGTERM, *heeded]


def apart_from_ctrl_c() -> dict[str, Any]:
    """Arguments of `Popen`, for a child that only its parent is to stop."""
    if HOST is WINDOWS:
        return {"creationflags": _CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as an invalid argument, as it does a bad file name."""
    invalid = HOST is WINDOWS and error.errno == errno.EINVAL and error.filename is None
    return invalid or isinstance(error, BrokenPipeError)


def output_encoding() -> str | None:
    """None keeps Python's choice. On Windows that is a code page for a file or a pipe."""
    return "utf-8" if HOST is WINDOWS and not os.environ.get("PYTHONIOENCODING") else None


def is_plain_folder(status: os.stat_result) -> bool:
    """A junction is a link that passes for a folder."""
    return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION


@contextmanager
def staging_folder(parent: Path, prefix: str = "tmp") -> Iterator[Path]:
    """A temporary folder for files that are to be moved out of it.

    On Windows, what was made in a folder of `tempfile`'s stays readable by its owner alone.
    """
    folder = parent / f"{prefix}{os.urandom(4).hex()}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def patiently(move: Callable[[Path], Path], target: Path) -> Path:
    """Windows moves nothing that is open, and virus scanners open each new file for a moment."""
    for pause in _RENAME_PAUSES if HOST is WINDOWS else ():
        try:
            return move(target)
        except PermissionError:
            time.sleep(pause)
    return move(target)
