"""A command's second process, which loads ArviZ and matplotlib while the first one computes.

They take as long to load as a small trial takes to analyse, and Python's threads take turns.
In a user's own process there is no second one, and all is done in place.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from subprocess import DEVNULL
from typing import Any, TypeVar

from loboo_stan.processes import imports
from loboo_stan.processes.worker import LostWorkerError, Worker

Answer = TypeVar("Answer")

_current: tuple[ThreadPoolExecutor, Worker] | None = None


@contextmanager
def started() -> Iterator[None]:
    global _current
    # An import that is cut short complains. Any real fault shows when `call` repeats it in place.
    _current = queue, worker = ThreadPoolExecutor(1), Worker(stderr=DEVNULL)
    try:
        yield
    finally:
        _current = None
        queue.shutdown(wait=False, cancel_futures=True)
        worker.stop()
        queue.shutdown()
        worker.clear()


def preload(module: str) -> None:
    """Without waiting."""
    if _current is not None:
        queue, worker = _current
        queue.submit(worker.call, imports.load, module)


def begin(function: Callable[..., Answer], *arguments: Any) -> Callable[[], Answer]:
    """Returns what waits for the answer. `function` must depend on nothing but its arguments."""
    if _current is None:
        return partial(function, *arguments)
    queue, worker = _current
    answer = queue.submit(worker.call, function, *arguments)

    def wait() -> Answer:
        with suppress(LostWorkerError):
            return answer.result()
        return function(*arguments)

    return wait


def call(function: Callable[..., Answer], *arguments: Any) -> Answer:
    return begin(function, *arguments)()
