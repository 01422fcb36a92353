"""The methods and thresholds of this release, as a bundle stores them for its report."""

from loboo_stan.checks import cross_check, raw_draws
from loboo_stan.checks.psis import largest_reliable_k
from loboo_stan.engines.stan import ladder
from loboo_stan.plan.schema import Computation
from loboo_stan.records.diagnostics import Settings

ESTIMATION = (
    "A density is fitted to each fit's draws, and the reported numbers come from importance "
    "sampling on randomised lattice points from it, with each basket's effect integrated out. "
    "Numerical errors are standard errors over its independent batches, and do not include any "
    "bias of PSIS."
)
CROSS_CHECK = (
    "Every reported number is compared with that engine's, and intervals, tails, scores and "
    "decisions also with Stan's raw draws and replicates."
)


def settings(computation: Computation) -> Settings:
    floors = cross_check.FLOORS | {"a share of the raw draws": f"{raw_draws.SHARE_FLOOR}"}
    return Settings(
        estimation=ESTIMATION,
        ladder=ladder.describe(computation),
        tries_before_stand_in=ladder.RUNGS_BEFORE_STAND_IN,
        largest_rhat=ladder.LARGEST_RHAT,
        smallest_ess=float(ladder.SMALLEST_ESS),
        largest_pareto_k=largest_reliable_k(computation.chains * computation.draws),
        cross_check=CROSS_CHECK,
        cross_check_errors=cross_check.MOST_ERRORS,
        cross_check_floors=floors,
    )
