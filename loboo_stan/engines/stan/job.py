"""One fit's sampling: along the ladder of tries, or read back from a bundle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan.diagnostics import diagnose
from loboo_stan.engines.stan.ladder import Rung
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
    rungs: list[Rung]
    seeds: list[int]
    gives_up: Callable[[list[SamplerTry]], bool] = lambda _: False
    """After these bad tries, though rungs are left."""

    def _diagnose(self, draws: Draws, number: int) -> SamplerTry:
        return diagnose(draws, self.stored.monitored(draws), self.rungs[number], self.seeds[number])

    def run(self, sampler: Sampler) -> Sampled:
        tries: list[SamplerTry] = []
        draws = None
        for number, (rung, seed) in enumerate(zip(self.rungs, self.seeds, strict=True)):
            try:
                draws = self.stored.from_output(
                    sampler.sample(self.stored, self.chains, rung, seed)
                )
            except SamplerError as error:
                return Sampled(tries, draws, str(error))
            tries.append(self._diagnose(draws, number))
            if not tries[-1].problems or self.gives_up(tries):
                break
        return Sampled(tries, draws)

    def read_back(self, read: Callable[[str], bytes]) -> Sampled:
        """From a bundle's files, which are untrusted."""
        from pydantic import TypeAdapter

        try:
            record = TypeAdapter(FitDiagnostics).validate_json(
                read(f"{self.path}/diagnostics.json")
            )
            tries, draws = record.tries, None
            if tries:
                path, last = f"{self.path}/draws.nc", len(tries) - 1
                draws = self.stored.from_bytes(read(path), path, self.chains, tries[-1].draws)
                tries = [*tries[:-1], self._diagnose(draws, last)]
        except (ValueError, TypeError, KeyError, IndexError, RecursionError) as error:
            raise UntrustedResultError(f"{self.path}: its files cannot be used: {error}") from error
        cut_short = len(tries) < len(self.rungs) and record.stand_in_reason is None
        if not tries or (cut_short and tries[-1].problems and not self.gives_up(tries)):
            return Sampled(tries, draws, next(iter(record.problems), "it has no draws"))
        return Sampled(tries, draws)
