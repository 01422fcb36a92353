"""Where chunks are worked on, and keeping those that are finished."""

from collections.abc import Callable, Generator, Iterator, Sequence

from loboo_stan.simulation.chunks import Chunk, Done
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.running.saved import Saved

Runner = Callable[[Design, Sequence[Chunk]], Iterator[tuple[Chunk, Done]]]
"""Gives each chunk once, in any order."""


def in_order(
    design: Design,
    chunks: Sequence[Chunk],
    runner: Runner,
    saved: Saved | None,
    finished: Callable[[Chunk], None],
) -> Generator[Done, None, None]:
    """Sums are added in one order, so that they round alike for any number of workers."""
    kept = {chunk.name for chunk in chunks if saved is not None and saved.read(chunk)}
    arriving, early = runner(design, [c for c in chunks if c.name not in kept]), {}
    try:
        for chunk in chunks:
            if saved is not None and chunk.name in kept:
                # Another run of the same command may have finished, and cleared its chunks away.
                early[chunk.name] = saved.read(chunk) or next(runner(design, [chunk]))[1]
                finished(chunk)
            while chunk.name not in early:
                other, done = next(arriving)
                early[other.name] = done
                if saved is not None:
                    saved.write(other, done)
                finished(other)
            yield early.pop(chunk.name)
    finally:
        if isinstance(arriving, Generator):
            arriving.close()
