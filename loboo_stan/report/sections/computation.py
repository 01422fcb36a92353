"""How the numbers are computed, and how their numerical error is known."""

from collections.abc import Iterator

from loboo_stan.plan.programs import programs_of
from loboo_stan.plan.schema import Plan
from loboo_stan.records.diagnostics import Settings
from loboo_stan.report.document import Block, Bullets, Paragraph
from loboo_stan.report.rounding import given
from loboo_stan.report.sections import program

QUADRATURE = (
    "an adaptive trapezoid rule over the shared parameters, in log space, whose error is "
    "estimated from coarser sub-lattices"
)
ROUNDING = (
    "Numerical error is that of the computation, and not statistical uncertainty. Numbers are "
    "rounded half away from zero. Where the last row of a table of results gives each column's "
    "largest numerical error, digits smaller than it mean nothing. The archived results hold "
    "every value unrounded, with its own error."
)


def blocks(plan: Plan, settings: Settings) -> Iterator[Block]:
    if plan.computation.engine == "stan":
        yield from _stan(plan, settings)
        yield from program.estimation(plan)
    else:
        yield Paragraph(
            f"Each fit is integrated by quadrature: {QUADRATURE}. It finds its range and "
            "resolution from its own training baskets, and each basket's effect is integrated out "
            "of the prediction. Nothing is sampled, so there are no retries, no PSIS scores and no "
            f"cross-check against a second engine. The seed, {plan.computation.seed}, is used only "
            "to draw trials from the priors, any K-fold partitions, and the futures of an interim "
            "analysis."
        )
    yield Paragraph(ROUNDING)


def _stan(plan: Plan, settings: Settings) -> Iterator[Block]:
    folds = "each fold that needs a refit" if plan.holdout.method == "psis" else "each fold"
    built_in = len(programs_of(plan)) < len(plan.models)
    estimation = f"{settings.estimation} " * built_in
    yield Paragraph(
        f"Stan fits the model once to all baskets, and once for {folds} without the held-out "
        f"rows. Each fit's seed comes from the plan's seed, {plan.computation.seed}, the model's "
        f"name and the fold's labels. {estimation}A fold is never run again because of its outcome."
    )
    yield Paragraph(
        f"A fit is tried again if R-hat is above {given(settings.largest_rhat)}, bulk or tail "
        f"effective sample size (ESS) is below {given(settings.smallest_ess)}, or it has any "
        "divergence. Only that fit's own diagnostics count, and every try is recorded. The tries "
        "go through these stages:"
    )
    yield Bullets([f"Stage {n}: {rung}." for n, rung in enumerate(settings.ladder, 1)])
    stand_in = (
        "Quadrature stands in for a fit that is still bad after stage "
        f"{settings.tries_before_stand_in}, or whose training data give a posterior that chains "
        "could not cover, and the results say so. The later stages are only for PSIS, and for what "
        "quadrature cannot fit of a model with neither EXNEX nor Student-t effects. "
    )
    yield Paragraph(
        stand_in
        * (settings.tries_before_stand_in is not None and built_in)
        + "If no good fit can be had, the run names it, gives no totals for its model and is "
        "reported as failed."
    )
    if not built_in:
        return
    floors = "; ".join(
        f"for {kind}, {floor}" for kind, floor in settings.cross_check_floors.items()
    )
    yield Paragraph(
        f"Wherever it applies, a second engine computes the results again by {QUADRATURE}. "
        f"{settings.cross_check} Two values disagree if they differ by more than "
        f"{given(settings.cross_check_errors)} numerical errors and also by more than a floor "
        f"({floors}). After a disagreement, the run is reported as failed."
    )
