"""The fixed ladder of tries, and what makes a try bad. Only the fit's own diagnostics count."""

from dataclasses import dataclass, replace

from loboo_stan.plan.schema import Computation

LARGEST_RHAT = 1.01
SMALLEST_ESS = 400
TRIES_BEFORE_STAND_IN = 2
"""The longer tries are only for draws for PSIS, and for some fits that quadrature cannot make."""
HOPELESS_ESS = 100
"""Under EXNEX or Student-t effects, it shows modes or ridges that no tuning would mend."""
SHORTER_BEYOND = 10
"""Training baskets. With more, a fold's posterior is ever easier to sample."""
SHORTEST_DRAWS = 2000
"""Over all chains."""
RETRY_DRAWS = 1000
"""Fewer are doubled for the later tries, up to this: a short try can be bad by chance."""
BOLDER_BEYOND, BOLDER_DELTA = 40, 0.75
"""With so many training baskets, longer steps halve a trajectory's cost and seldom diverge."""

# A first try keeps the metric that it is given. Where that is wrong, its shallow trees make it
# fail quickly.
_RUNGS = (
    (1, 1, 0.88, False, 7),
    (3, 1, 0.96, True, 8),
    (6, 3, 0.99, True, 10),
    (12, 6, 0.999, True, 10),
)


@dataclass(frozen=True)
class Rung:
    warmup: int
    draws: int
    adapt_delta: float
    learns_metric: bool
    max_tree_depth: int


def rungs(computation: Computation, fold_baskets: int = 0) -> list[Rung]:
    """`fold_baskets` is the size of a fold's training set, and 0 for the full-data fit."""
    warmup, draws = computation.warmup, computation.draws
    again = max(draws, min(2 * draws, RETRY_DRAWS))
    found = [Rung(rung[0] * warmup, rung[1] * again, *rung[2:]) for rung in _RUNGS]
    shorter = max(draws * SHORTER_BEYOND // max(fold_baskets, 1), draws // 2)
    shorter = min(max(shorter, SHORTEST_DRAWS // computation.chains), draws)
    delta = BOLDER_DELTA if fold_baskets > BOLDER_BEYOND else found[0].adapt_delta
    return [replace(found[0], draws=shorter, adapt_delta=delta), *found[1:]]


def describe(computation: Computation) -> list[str]:
    found = [
        f"{computation.chains} chains of {rung.warmup:,} warm-up iterations and {rung.draws:,} "
        f"draws, with adapt_delta {rung.adapt_delta}, a tree depth of at most "
        f"{rung.max_tree_depth} and {'an adapted' if rung.learns_metric else 'a fixed'} metric"
        for rung in rungs(computation)
    ]
    if rungs(computation, BOLDER_BEYOND)[0].draws < computation.draws:
        found[0] += f" (fewer draws in folds of more than {SHORTER_BEYOND} training baskets)"
    found[0] += f" (adapt_delta {BOLDER_DELTA} in folds of more than {BOLDER_BEYOND} baskets)"
    return found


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
