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
from typing import Any

import numpy as np
import psutil

from loboo_stan.engines.fit_input import json_bytes
from loboo_stan.engines.stan.ladder import Rung
from loboo_stan.errors import InputError
from loboo_stan.numerics.arrays import Floats
from loboo_stan.toolchain import Program
from loboo_stan.toolchain.cache import cache_folder
from loboo_stan.toolchain.discovery import path_with
from loboo_stan.toolchain.messages import running_fault

SIGNIFICANT_FIGURES = 17
_EXCEPTION = re.compile(r"(?<!following issue:\n)^(?:Chain \[\d+\] )?\s*Exception: (.*)", re.M)
"""Other than one that only rejects a proposal."""
_NO_START = re.compile(r"Initialization between .* failed after \d+ attempts")


class SamplerError(Exception):
    """CmdStan stopped without usable draws."""


def command(chains: int, rung: Rung, seed: int) -> list[str]:
    """The arguments with which plain CmdStan repeats a try."""
    return (
        f"id=1 random seed={seed} data file=input.json init=init.json "
        f"output file=draws.csv sig_figs={SIGNIFICANT_FIGURES} method=sample "
        f"num_samples={rung.draws} num_warmup={rung.warmup} algorithm=hmc engine=nuts "
        f"max_depth={rung.max_tree_depth} metric={rung.metric} "
        f"adapt engaged=1 delta={rung.adapt_delta} num_chains={chains}"
    ).split()


def _not_about_threads(record: logging.LogRecord) -> bool:
    """The chains run in turn on purpose: it is the folds that run side by side."""
    return "not compiled for threading" not in str(record.msg)


class Sampler:
    """A context in which any number of threads may sample, as many at a time as `turn` allows."""

    def __init__(self, program: Program, turn: threading.Semaphore) -> None:
        with warnings.catch_warnings():  # about a notebook's progress bar, which is not used
            warnings.filterwarnings("ignore", "IProgress not found")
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

    def sample(
        self, data: dict[str, Any], initial: dict[str, Any], chains: int, rung: Rung, seed: int
    ) -> dict[str, Floats]:
        """Every column of the output, by variable, as chains by draws by its dimensions.

        A scalar has one dimension of length 1.
        """
        with self._changed:
            if self._closed:
                raise SamplerError("the run was stopped")
            self._running += 1
        try:
            with tempfile.TemporaryDirectory(dir=self._scratch.name) as folder:
                for name, content in (("input.json", data), ("init.json", initial)):
                    Path(folder, name).write_bytes(json_bytes(content))
                try:
                    output = self._sample(Path(folder), chains, rung, seed)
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

    def _sample(self, folder: Path, chains: int, rung: Rung, seed: int) -> dict[str, Floats]:
        with self._turn:
            if self._closed:
                raise SamplerError("the run was stopped")
            fit = self._model.sample(
                data=str(folder / "input.json"),
                chains=chains,
                parallel_chains=1,
                force_one_process_per_chain=False,
                seed=seed,
                inits=str(folder / "init.json"),
                iter_warmup=rung.warmup,
                iter_sampling=rung.draws,
                max_treedepth=rung.max_tree_depth,
                metric=rung.metric,
                adapt_delta=rung.adapt_delta,
                output_dir=str(folder),
                sig_figs=SIGNIFICANT_FIGURES,
                refresh=rung.warmup + rung.draws,
                show_progress=False,
            )
        table = fit.draws().swapaxes(0, 1)
        columns: dict[str, list[int]] = {}
        for number, name in enumerate(fit.column_names):
            columns.setdefault(name.split("[")[0], []).append(number)
        found = {}
        for name, at in columns.items():  # Stan lists the elements with the first index fastest
            shape = re.findall(r"\d+", fit.column_names[at[-1]].removeprefix(name))
            if len(shape) > 1 and np.prod(sizes := [*map(int, shape)]) == len(at):
                at = np.reshape(at, sizes, order="F").tolist()
            found[name] = np.ascontiguousarray(table[:, :, at])
        return found
