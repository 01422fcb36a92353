"""The fixed ladder of retries, and what makes a try bad. Only the fit's own diagnostics count."""

from dataclasses import dataclass

from loboo_stan.plan.schema import Computation

LARGEST_RHAT = 1.01
SMALLEST_ESS = 400
MAX_TREE_DEPTH = 10
_RUNGS = ((1, 1, 0.8), (2, 1, 0.95), (4, 2, 0.99), (8, 4, 0.999))


@dataclass(frozen=True)
class Rung:
    warmup: int
    draws: int
    adapt_delta: float


def rungs(computation: Computation) -> list[Rung]:
    return [Rung(w * computation.warmup, d * computation.draws, delta) for w, d, delta in _RUNGS]


def describe(computation: Computation) -> list[str]:
    return [
        f"{computation.chains} chains of {rung.warmup:,} warm-up iterations and {rung.draws:,} "
        f"draws, with adapt_delta {rung.adapt_delta}"
        for rung in rungs(computation)
    ]


def problems(rhat: float | None, ess: float | None, divergences: int) -> list[str]:
    found = []
    if rhat is None or ess is None:
        found.append("a chain did not move")
    if rhat is not None and rhat > LARGEST_RHAT:
        found.append(f"R-hat {rhat:.3f} is above {LARGEST_RHAT}")
    if ess is not None and ess < SMALLEST_ESS:
        found.append(f"the effective sample size {ess:.0f} is below {SMALLEST_ESS}")
    if divergences:
        found.append(f"{divergences} divergent transition{'s' * (divergences > 1)}")
    return found
