"""Getting an engine for each model: quadrature, Stan, or Stan's draws as a bundle holds them."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.engines.engine import Engine
from loboo_stan.engines.quadrature.engine import unsupported
from loboo_stan.errors import Fault, InputError
from loboo_stan.model.variants import Variant
from loboo_stan.numerics import by_arviz
from loboo_stan.plan.schema import Computation

if TYPE_CHECKING:
    from loboo_stan.engines.stan.engine import Recorded, Submit
    from loboo_stan.toolchain import Program

SPARE_THREADS = 8
"""Samplers stay busy while these prepare inputs, read draws, or wait for ArviZ to load."""

EngineOf = Callable[[Variant], Engine]


@contextmanager
def sampling(
    built_in: "Program | None",
    computation: Computation,
    jobs: int,
    users: Mapping[str, "Program"] | None = None,
) -> Iterator[EngineOf]:
    """`users` are the programs of the models that have their own, by name.

    Threads suffice, as each only waits for its own CmdStan process.
    """
    by_arviz.preload()
    from loboo_stan.engines.stan.sampler import Sampler

    pool, turn = ThreadPoolExecutor(jobs + SPARE_THREADS), threading.Semaphore(jobs)
    samplers: dict[Path, Sampler] = {}

    def engine_of(variant: Variant) -> Engine:
        own = (users or {})[variant.name] if variant.stated.program else built_in
        assert own is not None
        if own.executable not in samplers:
            samplers[own.executable] = running.enter_context(Sampler(own, turn))
        sampler = samplers[own.executable]
        return _sampled(variant, computation, lambda job: pool.submit(job.run, sampler).result)

    with pool, ExitStack() as running:
        try:
            yield engine_of
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def reading_back(
    computation: Computation, read: Callable[[str], bytes], as_recorded: bool
) -> EngineOf:
    from loboo_stan.engines.stan.job import recorded

    records = partial(recorded, read) if as_recorded else None
    return lambda variant: _sampled(
        variant, computation, lambda job: partial(job.read_back, read), records
    )


def _sampled(
    variant: Variant, computation: Computation, submit: "Submit", records: "Recorded | None" = None
) -> Engine:
    from loboo_stan.engines.program.engine import ProgramEngine
    from loboo_stan.engines.stan.engine import StanEngine

    if variant.stated.program:
        return ProgramEngine(variant, computation, submit)
    return StanEngine(variant, computation, submit, records)


def refuse_unsupported(variants: Sequence[Variant]) -> None:
    faults = [
        Fault(f"Quadrature cannot fit model {variant.name!r}: {reason}.", "Use engine `stan`.")
        for variant in variants
        if (reason := unsupported(variant.model))
    ]
    if faults:
        raise InputError(*faults)
