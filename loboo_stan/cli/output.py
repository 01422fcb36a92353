"""Results go to standard output; progress and errors go to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

# A label or a file name must not be able to move the cursor or reorder a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(*lines: object) -> None:
    for line in lines:
        print(_inert(str(line)))


def tell(message: str) -> None:
    """A notice or an error, as against a result."""
    sys.stdout.flush()
    print(_inert(message), file=sys.stderr)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    # On Windows, rich takes a file or a pipe for an old console, and narrows it by a column.
    legacy = None if (sys.stderr if stderr else sys.stdout).isatty() else False
    return Console(stderr=stderr, legacy_windows=legacy, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bar(label: str, *, quiet: bool) -> Iterator[Callable[[int, int], None] | None]:
    """The bar appears with the first step, so that it never covers a notice about compiling."""
    if quiet:
        yield None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(label, *columns, console=console(stderr=True), redirect_stdout=False)
    task = bar.add_task(label, start=False)

    def advance(done: int, total: int) -> None:
        bar.start_task(task)
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _inert(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
