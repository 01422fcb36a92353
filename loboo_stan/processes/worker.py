"""A process that calls functions for this one, spoken to through pipes.

The standard library's pool gives up all of its work when one process dies, outlives a parent that
is killed, and would run a Python user's whole script again in each worker.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Any, TypeVar

from loboo_stan.errors import LobooError
from loboo_stan.system import apart_from_ctrl_c

MODULE = f"{__package__}.serving"

Answer = TypeVar("Answer")


class LostWorkerError(Exception):
    """The process ended without an answer."""


class Worker:
    """It starts when first called, and again if it was lost. One thread at a time may call it."""

    def __init__(self, stderr: int | None = None) -> None:
        self._stderr = stderr
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped, self._lock = False, Lock()

    def call(self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        process = self._running()
        assert process.stdin is not None and process.stdout is not None
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            self.clear()
            raise LostWorkerError from error
        if isinstance(answer, LobooError):
            raise answer
        return answer

    def _running(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._stopped:
                raise LobooError("The work was stopped.")
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", MODULE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                    **apart_from_ctrl_c(),
                )
            return self._process

    def stop(self) -> None:
        """By closing its input. On Windows, `terminate` would leave its samplers running."""
        with self._lock, suppress(OSError):
            self._stopped = True
            if self._process is not None and self._process.stdin is not None:
                self._process.stdin.close()

    def clear(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                pass  # leaving closes the pipes, and waits
