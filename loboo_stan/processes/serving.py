"""A worker's own side. It ends when either of its pipes is closed, even in mid-call."""

import gc
import os
import pickle
import signal
import sys
import time
from _thread import interrupt_main
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NoReturn

import psutil

from loboo_stan.errors import LobooError
from loboo_stan.processes import imports
from loboo_stan.system import is_closed_pipe


def _stop(_number: int, _frame: object) -> NoReturn:
    """Unwind, so that samplers are stopped too, and let no second signal cut that short."""
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def _listen(requests: BinaryIO, waiting: SimpleQueue[Any]) -> NoReturn:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                waiting.put(pickle.load(requests))
    finally:
        interrupt_main(signal.SIGTERM)
        waiting.put(None)
    while True:  # the main thread sees the interrupt only once its sampler has ended
        with suppress(psutil.Error):
            for child in psutil.Process().children():
                child.kill()
        time.sleep(0.05)


def serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)  # a stray print must not join the answers
    # On Windows, loading a library hangs while another thread reads standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    imports.own_process()
    signal.signal(signal.SIGTERM, _stop)
    waiting = SimpleQueue[Any]()
    Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while request := waiting.get():
        function, arguments = request
        try:
            pickle.dump(function(*arguments), answers)
        except LobooError as error:
            pickle.dump(error, answers)
        answers.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        try:
            serve()
        except OSError as error:
            if not is_closed_pipe(error):
                raise
        finally:
            signal.signal(signal.SIGTERM, lambda *_: None)  # which must not meet the teardown
            gc.freeze()  # or the collector would hold up the exit
