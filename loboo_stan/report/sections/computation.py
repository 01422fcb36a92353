"""How the numbers are computed, and how their numerical error is known."""

from collections.abc import Iterator

from loboo_stan.checks.cross_check import MEDIAN_FLOOR, MOST_ERRORS, SCORE_FLOOR, TAIL_FLOOR
from loboo_stan.fits.stan import ladder
from loboo_stan.plan.schema import Plan
from loboo_stan.report.document import Block, Bullets, Paragraph
from loboo_stan.report.rounding import given, percent

QUADRATURE = (
    "an adaptive trapezoid rule over the shared parameters, in log space, whose error is "
    "estimated from coarser sub-lattices"
)
ROUNDING = (
    "Numbers are rounded half away from zero. The last row of a table gives the largest numerical "
    "error in each column, rounded up; digits smaller than it mean nothing. It is the error of the "
    "computation, not statistical uncertainty. A sentence states an error unless it is below a "
    "tenth of the last digit shown. results.json holds every value unrounded, with its own error."
)


def blocks(plan: Plan) -> Iterator[Block]:
    if plan.computation.engine == "stan":
        yield from _stan(plan)
    else:
        yield Paragraph(
            f"Each fit is integrated by quadrature: {QUADRATURE}. It finds its range and "
            "resolution from its own training baskets, and each basket's effect is integrated out "
            "of the prediction. Nothing is sampled, so there are no retries, no PSIS scores and no "
            f"cross-check against a second engine. The seed, {plan.computation.seed}, is used only "
            "to draw any K-fold partitions."
        )
    yield Paragraph(ROUNDING)


def _stan(plan: Plan) -> Iterator[Block]:
    settings = plan.computation
    folds = "each fold that needs a refit" if plan.holdout.method == "psis" else "each fold"
    yield Paragraph(
        f"Stan fits the model once to all baskets, and once for {folds} without the held-out "
        f"rows. Each fit has {settings.chains} chains of {settings.warmup} warm-up iterations and "
        f"{settings.draws} draws. Its seed comes from the plan's seed, {settings.seed}, the "
        "model's name and the fold's labels."
    )
    yield Paragraph(
        "A refitted score is evaluated by bridge sampling between the fold's draws and the full "
        "fit's draws. Numerical errors are Monte Carlo standard errors from batch means, and do "
        "not include any bias of PSIS."
        if plan.holdout.method == "psis"
        else "A prediction's mean, sd, variance components, interval and distribution come from "
        "the fold's draws alone, with the basket's effect integrated out. The log score and tails "
        "are then evaluated at the observed value, by bridge sampling between the fold's draws and "
        "the full fit's. Where these do not overlap, or a moment is heavy-tailed, importance "
        "sampling from a distribution fitted to the draws is used. A fold is never run again "
        "because of its outcome. Numerical errors are Monte Carlo standard errors from batch means."
    )
    yield Paragraph(
        f"A fit is retried if R-hat is above {ladder.LARGEST_RHAT}, bulk or tail effective sample "
        f"size (ESS) is below {ladder.SMALLEST_ESS}, or it has any divergence. The retry ladder "
        "looks only at that fit's own diagnostics, and every try is recorded:"
    )
    yield Bullets([f"Try {n}: {rung}." for n, rung in enumerate(ladder.describe(settings), 1)])
    yield Paragraph(
        "If a fit is still bad after the last try, the run names it, gives no totals for its model "
        "and ends with exit status 1."
    )
    yield Paragraph(
        f"Wherever it applies, a second engine computes the results again by {QUADRATURE}. A Stan "
        f"value disagrees if it differs from that engine's by more than {given(MOST_ERRORS)} Monte "
        f"Carlo errors and also by more than a small floor, such as {SCORE_FLOOR} for a log score, "
        f"{percent(TAIL_FLOOR)} of a tail, or {percent(MEDIAN_FLOOR)} of its interval's width for "
        "a median. A disagreement ends the run with exit status 1."
    )
