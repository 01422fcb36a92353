"""The fixed ladder of tries, and what makes a try bad. Only the fit's own diagnostics count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from loboo_stan.plan.schema import Computation
from loboo_stan.records.diagnostics import SamplerTry

LARGEST_RHAT = 1.01
SMALLEST_ESS = 400
NEAR_ESS = 300
"""A first try with this bulk ESS and no divergence is well tuned, and bad only by chance."""
RUNGS_BEFORE_STAND_IN = 2
"""The higher ones are only for draws for PSIS, and for some fits that quadrature cannot make."""
HOPELESS_ESS = 100
"""Under EXNEX or Student-t effects, it shows modes or ridges that no tuning would mend."""
SHORTER_BEYOND = 10
"""Training baskets. With more, a fold's posterior is ever easier to sample."""
SHORTEST_DRAWS = 2000
"""Over all chains."""
RETRY_DRAWS = 1000
"""Fewer are doubled for the higher rungs, up to this: a short try can be bad by chance."""
BOLDER_BEYOND, BOLDER_DELTA = 20, 0.75
"""With more training baskets, the step size is soon found, and longer steps seldom diverge."""

# The first rung keeps the metric that it is given. Where that is wrong, its shallow trees make it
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


@dataclass(frozen=True)
class Ladder:
    rungs: list[Rung]
    hopeless_ess: float = 0.0
    """A try with a smaller bulk ESS is the last."""

    def before_stand_in(self, robust: bool) -> "Ladder":
        """For a fit that another method can make."""
        return Ladder(self.rungs[:RUNGS_BEFORE_STAND_IN], HOPELESS_ESS * robust)

    def after(self, tries: Sequence[SamplerTry]) -> Rung | None:
        """The settings of the next try, if there is to be one."""
        first, *higher = self.rungs
        if not tries:
            return first
        if not tries[-1].problems or (tries[-1].ess_bulk or 0) < self.hopeless_ess:
            return None
        if not tries[0].divergences and (tries[0].ess_bulk or 0) >= NEAR_ESS:
            higher.insert(0, replace(first, draws=2 * first.draws))
        return next(iter(higher[len(tries) - 1 :]), None)


def rungs(computation: Computation, training: int = 0, held_out: int = 0) -> list[Rung]:
    """For a fit with so many baskets of each kind. Only those that hide one basket are numerous."""
    warmup, draws, fold_baskets = computation.warmup, computation.draws, training * (held_out == 1)
    again = max(draws, min(2 * draws, RETRY_DRAWS))
    found = [Rung(rung[0] * warmup, rung[1] * again, *rung[2:]) for rung in _RUNGS]
    shorter = max(draws * SHORTER_BEYOND // max(fold_baskets, 1), draws // 2)
    shorter = min(max(shorter, SHORTEST_DRAWS // computation.chains), draws)
    first = replace(found[0], draws=shorter)
    if fold_baskets > BOLDER_BEYOND:
        first = replace(first, warmup=warmup // 2, adapt_delta=BOLDER_DELTA)
    return [first, *found[1:]]


def describe(computation: Computation) -> list[str]:
    found = [
        f"{computation.chains} chains of {rung.warmup:,} warm-up iterations and {rung.draws:,} "
        f"draws, with adapt_delta {rung.adapt_delta}, a tree depth of at most "
        f"{rung.max_tree_depth} and {'an adapted' if rung.learns_metric else 'a fixed'} metric"
        for rung in rungs(computation)
    ]
    if rungs(computation, BOLDER_BEYOND, 1)[0].draws < computation.draws:
        found[0] += f". A fold of more than {SHORTER_BEYOND} training baskets keeps fewer draws"
    found[0] += (
        f". A fold of more than {BOLDER_BEYOND} baskets has half the warm-up, with adapt_delta "
        f"{BOLDER_DELTA}. If this try fails with no divergence and a bulk ESS of {NEAR_ESS} or "
        "more, it is made again with twice the draws"
    )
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
