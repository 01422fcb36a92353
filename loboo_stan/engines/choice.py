"""Getting an engine for each model: quadrature, Stan, or Stan's draws as a bundle holds them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from loboo_stan.engines.engine import Engine
from loboo_stan.engines.quadrature.engine import unsupported
from loboo_stan.errors import Fault, InputError
from loboo_stan.model.variants import Variant
from loboo_stan.plan.schema import Computation

if TYPE_CHECKING:
    from loboo_stan.toolchain import Program

SPARE_THREADS = 8
"""Samplers stay busy while these prepare inputs, read draws, or wait for ArviZ to load."""

EngineOf = Callable[[Variant], Engine]


@contextmanager
def sampling(program: "Program", computation: Computation, jobs: int) -> Iterator[EngineOf]:
    """Threads suffice, as each only waits for its own CmdStan process."""
    from loboo_stan.engines.stan.engine import StanEngine
    from loboo_stan.engines.stan.sampler import Sampler

    pool = ThreadPoolExecutor(jobs + SPARE_THREADS)
    try:
        with Sampler(program, threading.Semaphore(jobs)) as sampler:
            try:
                yield lambda variant: StanEngine(
                    variant, computation, lambda job: pool.submit(job.run, sampler).result
                )
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
    finally:
        pool.shutdown()


def reading_back(computation: Computation, read: Callable[[str], bytes]) -> EngineOf:
    from loboo_stan.engines.stan.engine import StanEngine

    return lambda variant: StanEngine(
        variant, computation, lambda job: partial(job.read_back, read)
    )


def refuse_unsupported(variants: Sequence[Variant]) -> None:
    faults = [
        Fault(f"Quadrature cannot fit model {variant.name!r}: {reason}.", "Use engine `stan`.")
        for variant in variants
        if (reason := unsupported(variant.model))
    ]
    if faults:
        raise InputError(*faults)
