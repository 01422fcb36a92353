"""A pool of worker processes on this machine, spoken to through pipes.

The standard library's pool gives up all of its work when one process dies, and would run a Python
user's whole script again in each worker.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock
from typing import TypeVar

from loboo_stan.errors import LobooError
from loboo_stan.simulation.chunks import Chunk, Done, work
from loboo_stan.simulation.design import Design
from loboo_stan.system import apart_from_ctrl_c

TRIES = 3
RESUMES = "The same command resumes the simulation."
WORKER = f"{__package__}.worker"

Item = TypeVar("Item")


def on_this_machine(
    design: Design, chunks: Sequence[Chunk], jobs: int
) -> Iterator[tuple[Chunk, Done]]:
    if (jobs := min(jobs, len(chunks))) <= 1:
        yield from ((chunk, work(design, chunk)) for chunk in chunks)
        return
    workers, idle = [_Worker() for _ in range(jobs)], SimpleQueue[_Worker]()
    for worker in workers:
        idle.put(worker)

    def ask(chunk: Chunk) -> tuple[Chunk, Done]:
        worker = idle.get()
        try:
            return chunk, worker.ask(design, chunk)
        finally:
            idle.put(worker)

    threads, finished = ThreadPoolExecutor(jobs), SimpleQueue[Future[tuple[Chunk, Done]]]()
    try:
        for chunk in chunks:
            threads.submit(ask, chunk).add_done_callback(finished.put)
        for _ in chunks:
            yield _next(finished).result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()
        threads.shutdown()
        for worker in workers:
            worker.clear()


def _next(queue: SimpleQueue[Item]) -> Item:
    """In short waits, since on Windows Ctrl-C ends none."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=0.2)


class _Worker:
    """One process, which is replaced if it is lost."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped, self._lock = False, Lock()

    def ask(self, design: Design, chunk: Chunk) -> Done:
        for _ in range(TRIES):
            process = self._running()
            assert process.stdin is not None and process.stdout is not None
            try:
                pickle.dump((design, chunk), process.stdin)
                process.stdin.flush()
                answer = pickle.load(process.stdout)
            except (OSError, ValueError, EOFError, pickle.UnpicklingError):
                self.clear()
                continue
            if isinstance(answer, LobooError):
                raise answer
            return answer
        raise lost(chunk, f"{TRIES} workers in turn")

    def _running(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._stopped:
                raise LobooError("The simulation was stopped.")
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", WORKER],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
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


def lost(chunk: Chunk, workers: str) -> LobooError:
    return LobooError(
        f"Trials {chunk.start + 1} to {chunk.stop} of {chunk.case.scenario!r} were lost with "
        f"{workers}, perhaps for want of memory. {RESUMES}"
    )
