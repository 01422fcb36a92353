"""One fit's sampling: along the ladder of tries, or read back from a bundle."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from pydantic import TypeAdapter

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan.diagnostics import diagnose
from loboo_stan.engines.stan.ladder import Ladder, Rung
from loboo_stan.engines.stan.sampler import Sampler, SamplerError
from loboo_stan.errors import UntrustedResultError
from loboo_stan.numerics.arrays import Floats
from loboo_stan.records.diagnostics import FitDiagnostics, SamplerTry


class Stored(Protocol):
    """What a job needs to know of its program: the input, and which of the output is kept."""

    @property
    def data(self) -> dict[str, Any]: ...
    @property
    def initial_values(self) -> dict[str, Any]: ...
    def keeps(self, variable: str) -> bool: ...
    def monitored(self, draws: Draws) -> list[Floats]: ...
    def from_output(self, output: dict[str, Floats]) -> Draws: ...
    def to_bytes(self, draws: Draws) -> bytes: ...
    def from_bytes(self, content: bytes, path: str, chains: int, length: int) -> Draws: ...


@dataclass(frozen=True)
class Sampled:
    tries: list[SamplerTry]
    draws: Draws | None
    """Of the last try."""
    interruption: str | None = None

    @property
    def clean(self) -> Draws | None:
        return None if self.interruption or self.tries[-1].problems else self.draws


@dataclass(frozen=True)
class Job:
    """Nothing here holds a held-out outcome."""

    path: str
    stored: Stored
    chains: int
    ladder: Ladder
    seed: Callable[[int], int]
    """Of each try, from 0."""

    def last_rung(self, tries: list[SamplerTry]) -> Rung:
        """Another release's ladder may have been longer."""
        return self.ladder.after(tries[:-1]) or self.ladder.rungs[-1]

    def _diagnose(self, draws: Draws, rung: Rung, number: int) -> SamplerTry:
        return diagnose(draws, self.stored.monitored(draws), rung, self.seed(number))

    def run(self, sampler: Sampler) -> Sampled:
        tries: list[SamplerTry] = []
        draws = None
        while (rung := self.ladder.after(tries)) is not None:
            try:
                output = sampler.sample(self.stored, self.chains, rung, self.seed(len(tries)))
            except SamplerError as error:
                return Sampled(tries, draws, str(error))
            draws = self.stored.from_output(output)
            tries.append(self._diagnose(draws, rung, len(tries)))
        return Sampled(tries, draws)

    def read_back(self, read: Callable[[str], bytes]) -> Sampled:
        """From a bundle's files, which are untrusted."""
        record = recorded(read, self.path)
        tries, draws = record.tries, None
        if tries:
            with _untrusted(self.path):
                path = f"{self.path}/draws.nc"
                draws = self.stored.from_bytes(read(path), path, self.chains, tries[-1].draws)
                tries = [*tries[:-1], self._diagnose(draws, self.last_rung(tries), len(tries) - 1)]
        if not tries or (self.ladder.after(tries) and record.stand_in_reason is None):
            return Sampled(tries, draws, next(iter(record.problems), "it has no draws"))
        return Sampled(tries, draws)


def recorded(read: Callable[[str], bytes], path: str) -> FitDiagnostics:
    """What a bundle says of one of its fits."""
    with _untrusted(path):
        return _record_type().validate_json(read(f"{path}/diagnostics.json"))


@cache
def _record_type() -> TypeAdapter[FitDiagnostics]:
    return TypeAdapter(FitDiagnostics)


@contextmanager
def _untrusted(path: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, IndexError, RecursionError) as error:
        raise UntrustedResultError(f"{path}: its files cannot be used: {error}") from error
