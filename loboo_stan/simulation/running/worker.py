"""A process of the local pool. It ends when either of its pipes is closed."""

import os
import pickle
import signal
import sys
from contextlib import suppress


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not join the answers

    from loboo_stan.errors import LobooError
    from loboo_stan.simulation.chunks import work

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that samplers are stopped too
    while True:
        design, chunk = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(work(design, chunk), answers)
        except LobooError as error:
            pickle.dump(error, answers)
        answers.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        serve()
    os._exit(0)  # nothing is left to flush, and a signal during teardown would print a traceback
