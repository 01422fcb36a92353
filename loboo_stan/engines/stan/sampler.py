"""Running CmdStan, and making sure that no sampler outlives its run."""

import contextlib
import logging
import os
import re
import tempfile
import threading
import warnings
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from loboo_stan.engines.fit_input import json_bytes
from loboo_stan.engines.stan.ladder import Rung
from loboo_stan.errors import InputError
from loboo_stan.numerics.arrays import Floats
from loboo_stan.processes import imports
from loboo_stan.toolchain import Program
from loboo_stan.toolchain.cache import cache_folder
from loboo_stan.toolchain.discovery import path_with
from loboo_stan.toolchain.messages import running_fault

if TYPE_CHECKING:
    from cmdstanpy import CmdStanMCMC

    from loboo_stan.engines.stan.job import Stored

SIGNIFICANT_FIGURES = 17
_EXCEPTION = re.compile(r"(?<!following issue:\n)^(?:Chain \[\d+\] )?\s*Exception: (.*)", re.M)
"""Other than one that only rejects a proposal."""
_NO_START = re.compile(r"Initialization between .* failed after \d+ attempts")


class SamplerError(Exception):
    """CmdStan stopped without usable draws."""


def command(initial: dict[str, Any], chains: int, rung: Rung, seed: int) -> list[str]:
    """The arguments with which plain CmdStan repeats a try."""
    metric = "metric_file=init.json" * ("inv_metric" in initial)
    windows = "" if rung.learns_metric else "init_buffer=0 window=0"
    return (
        f"id=1 random seed={seed} data file=input.json init=init.json "
        f"output file=draws.csv sig_figs={SIGNIFICANT_FIGURES} method=sample "
        f"num_samples={rung.draws} num_warmup={rung.warmup} algorithm=hmc engine=nuts "
        f"max_depth={rung.max_tree_depth} metric=diag_e {metric} "
        f"adapt engaged=1 delta={rung.adapt_delta} {windows} num_chains={chains}"
    ).split()


def _not_about_threads(record: logging.LogRecord) -> bool:
    """The chains run in turn on purpose: it is the folds that run side by side."""
    return "not compiled for threading" not in str(record.msg)


class Sampler:
    """A context in which any number of threads may sample, as many at a time as `turn` allows."""

    def __init__(self, program: Program, turn: threading.Semaphore) -> None:
        with warnings.catch_warnings():  # about a notebook's progress bar, which is not used
            warnings.filterwarnings("ignore", "IProgress not found")
            imports.load("cmdstanpy")
            from cmdstanpy import CmdStanModel

        # The diagnostics are recorded; without a handler, cmdstanpy would also print them.
        logger = logging.getLogger("cmdstanpy")
        logger.addFilter(_not_about_threads)
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
        if program.libraries:  # cmdstanpy gives a program this process's environment, and no other
            os.environ["PATH"] = path_with(program.libraries)
        self._model = CmdStanModel(exe_file=str(program.executable))
        # CmdStan splits the paths that it is given at commas.
        parent = cache_folder() if "," in tempfile.gettempdir() else None
        self._scratch = tempfile.TemporaryDirectory(
            "", "loboo-", parent, ignore_cleanup_errors=True
        )
        self._program, self._turn = program, turn
        self._running = 0
        self._closed = False
        self._changed = threading.Condition()

    def __enter__(self) -> "Sampler":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with self._changed:
            self._closed = True
            while self._running:  # again and again, as a thread may be just about to start one
                for child in psutil.Process().children():
                    with contextlib.suppress(psutil.Error):
                        if any(self._scratch.name in word for word in child.cmdline()):
                            child.kill()
                self._changed.wait(0.05)
        self._scratch.cleanup()

    def sample(self, stored: "Stored", chains: int, rung: Rung, seed: int) -> dict[str, Floats]:
        """The wanted columns of the output, by variable, as chains by draws by its dimensions.

        A scalar has one dimension of length 1.
        """
        with self._changed:
            if self._closed:
                raise SamplerError("the run was stopped")
            self._running += 1
        try:
            with tempfile.TemporaryDirectory(dir=self._scratch.name) as folder:
                Path(folder, "input.json").write_bytes(json_bytes(stored.data))
                Path(folder, "init.json").write_bytes(json_bytes(stored.initial_values))
                try:
                    output = _columns(self._run(Path(folder), stored, chains, rung, seed), stored)
                except RuntimeError:
                    self._refuse_exception(Path(folder))
                    raise
                if np.isnan([*output.values()][-1]).any():  # as when generating them fails
                    self._refuse_exception(Path(folder))
                return output
        except (RuntimeError, ValueError, OSError) as error:
            said = str(error).split("Command and output files")[0].split()
            detail = " ".join(said).replace(self._scratch.name, "")[:300]
            causes = "it may have been killed, or the temporary folder may be full"
            raise SamplerError(
                f"CmdStan stopped without usable draws ({detail}); {causes}"
            ) from error
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _refuse_exception(self, folder: Path) -> None:
        """One that a user's own program throws is a fault at its line."""
        if self._program.users_file is None or self._closed:
            return
        for console in folder.glob("*stdout.txt"):
            said = console.read_text("utf-8", "replace")
            if thrown := _EXCEPTION.findall(said) or _NO_START.findall(said):
                raise InputError(running_fault(thrown[-1], self._program))

    def _run(
        self, folder: Path, stored: "Stored", chains: int, rung: Rung, seed: int
    ) -> "CmdStanMCMC":
        initial = str(folder / "init.json")
        window = None if rung.learns_metric else 0  # of no length: only the step size is adapted
        with self._turn:
            if self._closed:
                raise SamplerError("the run was stopped")
            return self._model.sample(
                data=str(folder / "input.json"),
                chains=chains,
                parallel_chains=1,
                force_one_process_per_chain=False,
                seed=seed,
                inits=initial,
                iter_warmup=rung.warmup,
                iter_sampling=rung.draws,
                max_treedepth=rung.max_tree_depth,
                metric="diag_e",
                inv_metric=initial if "inv_metric" in stored.initial_values else None,
                adapt_delta=rung.adapt_delta,
                adapt_init_phase=window,
                adapt_metric_window=window,
                output_dir=str(folder),
                sig_figs=SIGNIFICANT_FIGURES,
                refresh=rung.warmup + rung.draws,
                show_progress=False,
            )


def _columns(fit: "CmdStanMCMC", stored: "Stored") -> dict[str, Floats]:
    """`fit.draws()` would parse every basket's effect, which a fold does not keep."""
    names = fit.column_names
    wanted = [k for k, name in enumerate(names) if stored.keeps(name.split("[")[0])]
    chains = (Path(file).read_bytes().splitlines() for file in fit.csv_files)
    rows = ([line for line in lines if not line.startswith(b"#")][1:] for lines in chains)
    table = np.array([np.loadtxt(each, delimiter=",", usecols=wanted) for each in rows])
    columns: dict[str, list[int]] = {}
    for place, number in enumerate(wanted):
        columns.setdefault(names[number].split("[")[0], []).append(place)
    found = {}
    for name, at in columns.items():  # Stan lists the elements with the first index fastest
        shape = re.findall(r"\d+", names[wanted[at[-1]]].removeprefix(name))
        if len(shape) > 1 and np.prod(sizes := [*map(int, shape)]) == len(at):
            at = np.reshape(at, sizes, order="F").tolist()
        found[name] = np.ascontiguousarray(table[:, :, at])
    return found
