"""The command line. Nothing heavy is imported until a command needs it."""

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import NoReturn

from loboo_stan import system
from loboo_stan.cli.arguments import parser
from loboo_stan.processes import imports

# The arrays are small and the folds run side by side, so BLAS threads only cost time.
_THREAD_SETTINGS = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_FITTING = ("running.run", "reviewing.reproduce")  # `verify` starts no process
_SIGNALLED = 128  # plus the signal's number, as shells report it


def main() -> NoReturn:
    """The program's entry point: it owns the process."""
    for name in _THREAD_SETTINGS:
        os.environ.setdefault(name, "1")
    encoding = system.output_encoding()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    for number in system.stopping_signals():
        signal.signal(number, _interrupt)
    imports.own_process()
    sys.setswitchinterval(2e-4)  # or samplers stand idle while another thread imports a library
    try:
        options = _options(sys.argv[1:])
        with (
            _no_font_cache() if options.handler == "reviewing.verify" else nullcontext(),
            _second_process(options) if _gains_from_a_second(options) else nullcontext(),
        ):
            status = _execute(options)
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        print("Stopped. Nothing was left half written.", file=sys.stderr)
        status = _SIGNALLED + (stop.args[0] if stop.args else signal.SIGINT)
    except OSError as error:
        if not system.is_closed_pipe(error):  # as after `| head`
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # or the collector would hold up the exit
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Do one command, and return its exit status."""
    return _execute(_options(arguments))


def _options(arguments: Sequence[str]) -> Namespace:
    if not arguments:
        parser().exit(2, parser().format_help())
    return parser().parse_args(arguments)


def _execute(options: Namespace) -> int:
    from loboo_stan.cli.output import tell
    from loboo_stan.errors import LobooError

    imports.load("scipy.special")
    module, function = options.handler.split(".")
    try:
        getattr(import_module(f"{__name__}.{module}"), function)(options)
    except LobooError as error:
        tell(str(error))
        return error.exit_status
    return 0


def _gains_from_a_second(options: Namespace) -> bool:
    cores = min(system.usable_cores(), getattr(options, "jobs", None) or 2)
    return options.handler in _FITTING and cores > 1


@contextmanager
def _second_process(options: Namespace) -> Iterator[None]:
    from loboo_stan.processes import second

    with second.started():
        if options.handler == "running.run" or options.out is not None:  # a report is written
            second.preload("loboo_stan.report.formats.html")
        yield


@contextmanager
def _no_font_cache() -> Iterator[None]:
    """`verify` draws the figures again, and must leave nothing in a reviewer's home folder."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        # The figures use only matplotlib's own font, so the system's need not be listed.
        os.environ.update(MPLCONFIGDIR=folder, MPL_IGNORE_SYSTEM_FONTS="1")
        yield


def _interrupt(number: int, _frame: object) -> NoReturn:
    """Every way of stopping cleans up as Ctrl-C does."""
    raise KeyboardInterrupt(number)
