"""The user's cache folder, and taking turns in it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from loboo_stan.errors import ToolchainError

CACHE_SETTING = "LOBOO_STAN_CACHE"
LONGEST_WAIT_SECONDS = 3600


def cache_folder() -> Path:
    chosen = os.environ.get(CACHE_SETTING)
    # With no author's folder, CmdStan's deepest files stay within Windows' 260 characters.
    usual = user_cache_path("loboo_stan", appauthor=False)
    return (Path(chosen).expanduser() if chosen else usual).resolve()


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def exclusively(job: str) -> Iterator[None]:
    """Let one process at a time do `job` in the cache. The lock dies with its process."""
    from filelock import FileLock, Timeout

    folder = cache_folder()
    lock = FileLock(folder / f"{job}.lock", timeout=LONGEST_WAIT_SECONDS)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            announce(f"Waiting for another run to finish {job}.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise ToolchainError(
            f"Failed while {job} in {folder}: {error}. "
            f"Set {CACHE_SETTING} to a folder that you can write to, with 1.5 GB free."
        ) from error
