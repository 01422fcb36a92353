"""Getting each fit from the plan's engine, or from a bundle."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from loboo_stan.fits.fit import Attempt
from loboo_stan.fits.quadrature.engine import Quadrature
from loboo_stan.folds.partitions import Group
from loboo_stan.plan.schema import Computation
from loboo_stan.results.variants import FULL, Variant

if TYPE_CHECKING:
    from loboo_stan.fits.stan.engine import StanJob
    from loboo_stan.toolchain import Program

SPARE_THREADS = 8
"""Samplers stay busy while these prepare inputs, read draws, or wait for ArviZ to load."""

Pending = Callable[[], Attempt]
"""Waits for a fit, or makes it."""
Progress = Callable[[int, int], None]


@dataclass
class Fitter:
    """Starts fits, and keeps count of them. With no `stan`, it fits by quadrature."""

    computation: Computation
    stan: Callable[["StanJob"], Pending] | None = None
    progress: Progress | None = None
    attempts: list[Attempt] = field(default_factory=list)
    _asked: int = 0
    _engine: tuple[Variant, Quadrature] | None = None

    def start(self, variant: Variant, groups: Sequence[Group]) -> dict[Group, Pending]:
        self._asked += len(groups)
        return {group: self._counted(self._start(variant, group)) for group in groups}

    def _start(self, variant: Variant, group: Group) -> Pending:
        marginals, path = variant.needs_marginals(group), variant.path(group)
        # With no shared parameters, a fold has nothing to sample: its prediction is the prior's.
        if self.stan is None or not (variant.hierarchy.names or group is FULL):
            return lambda: self._quadrature(variant).attempt(variant.fold(group), path, marginals)
        from loboo_stan.fits.stan.engine import StanJob

        fold = variant.fold(group)
        labels = tuple(variant.labels[row] for row in fold.training.known.rows)
        return self.stan(
            StanJob(
                variant.hierarchy, fold, variant.name, labels, self.computation, path, marginals
            )
        )

    def _quadrature(self, variant: Variant) -> Quadrature:
        if self._engine is None or self._engine[0] is not variant:
            self.release()
            self._engine = variant, Quadrature(variant.hierarchy, variant.everything)
        return self._engine[1]

    def release(self) -> None:
        if self._engine is not None:
            self._engine[1].release()

    def _counted(self, pending: Pending) -> Pending:
        def wait() -> Attempt:
            self.attempts.append(pending())
            if self.progress is not None:
                self.progress(len(self.attempts), self._asked)
            return self.attempts[-1]

        return wait


@contextmanager
def sampling(program: "Program", jobs: int) -> Iterator[Callable[["StanJob"], Pending]]:
    """Threads suffice, as each only waits for its own CmdStan process."""
    from loboo_stan.fits.stan.sampler import Sampler

    pool = ThreadPoolExecutor(jobs + SPARE_THREADS)
    try:
        with Sampler(program, jobs) as sampler:
            try:
                yield lambda job: pool.submit(job.run, sampler).result
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
    finally:
        pool.shutdown()
