"""A pool of worker processes on this machine."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from loboo_stan.errors import LobooError
from loboo_stan.processes.worker import LostWorkerError, Worker
from loboo_stan.simulation.chunks import Chunk, Done, work
from loboo_stan.simulation.design import Design

TRIES = 3
RESUMES = "The same command resumes the simulation."

Item = TypeVar("Item")


def on_this_machine(
    design: Design, chunks: Sequence[Chunk], jobs: int
) -> Iterator[tuple[Chunk, Done]]:
    if (jobs := min(jobs, len(chunks))) <= 1:
        yield from ((chunk, work(design, chunk)) for chunk in chunks)
        return
    workers, idle = [Worker() for _ in range(jobs)], SimpleQueue[Worker]()
    for worker in workers:
        idle.put(worker)

    def ask(chunk: Chunk) -> tuple[Chunk, Done]:
        worker = idle.get()
        try:
            for _ in range(TRIES):
                with suppress(LostWorkerError):
                    return chunk, worker.call(work, design, chunk)
            raise lost(chunk, f"{TRIES} workers in turn")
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


def lost(chunk: Chunk, workers: str) -> LobooError:
    return LobooError(
        f"Trials {chunk.start + 1} to {chunk.stop} of {chunk.case.scenario!r} were lost with "
        f"{workers}, perhaps for want of memory. {RESUMES}"
    )
