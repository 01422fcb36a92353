"""A process of the local pool. It ends when either of its pipes is closed."""

import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import NoReturn


def _stop(_number: int, _frame: object) -> NoReturn:
    """Unwind, so that samplers are stopped too, and let no second signal cut that short."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not join the answers

    from loboo_stan.errors import LobooError
    from loboo_stan.simulation.chunks import work

    signal.signal(signal.SIGTERM, _stop)
    while True:
        design, chunk = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(work(design, chunk), answers)
        except LobooError as error:
            pickle.dump(error, answers)
        answers.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        with suppress(EOFError, BrokenPipeError):
            serve()
        os._exit(0)  # the signal may still be on its way, and must not meet Python's own teardown
