"""A pool of worker processes on this machine, spoken to through pipes.

The standard library's pool gives up all of its work when one process dies, and would run a Python
user's whole script again in each worker.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock

from loboo_stan.errors import LobooError
from loboo_stan.simulation.chunks import Chunk, Done, work
from loboo_stan.simulation.design import Design

TRIES = 3
RESUMES = "The same command resumes the simulation."
WORKER = f"{__package__}.worker"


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

    threads = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([threads.submit(ask, chunk) for chunk in chunks]):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()
        threads.shutdown()
        for worker in workers:
            worker.clear()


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
            except (OSError, EOFError, pickle.UnpicklingError):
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
                    start_new_session=True,  # Ctrl-C is for this process to pass on
                )
            return self._process

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process is not None:
                self._process.terminate()

    def clear(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:  # closes the pipes, and waits
                process.terminate()


def lost(chunk: Chunk, workers: str) -> LobooError:
    return LobooError(
        f"Trials {chunk.start + 1} to {chunk.stop} of {chunk.case.scenario!r} were lost with "
        f"{workers}, perhaps for want of memory. {RESUMES}"
    )
