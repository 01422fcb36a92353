"""A Stan result held against quadrature, and against Stan's own raw draws."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.checks.cross_check import differences
from loboo_stan.checks.raw_draws import DrawsCheck
from loboo_stan.engines.engine import ALL_BY_QUADRATURE, Engine
from loboo_stan.engines.fit_input import predicted_rows
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.diagnostics import CrossCheck, DrawsDifference
from loboo_stan.results.model import Assessed, Assessment


def second_opinion(plan: Plan, engine: Engine) -> Assessed | str | None:
    """The same results by the second engine, or why they cannot be had."""
    if (other := engine.second_opinion) is None or isinstance(other, str):
        return other
    found = Assessment(plan, other).assess()
    failures = found.record.failures
    return f"Quadrature failed on this model: {failures[0]}." if failures else found


def cross_checked(
    plan: Plan, variant: Variant, ours: Assessed, exact: Assessed | str
) -> ModelResults:
    record = ours.record
    if record.failures:
        return replace(
            record, cross_check=CrossCheck("Stan gave no complete result to check.", [], [])
        )
    drawn = list(_against_draws(plan, variant, ours))
    if all(fit.fitted_by == "quadrature" for fit in record.diagnostics):
        exact = ALL_BY_QUADRATURE
    if isinstance(exact, str):
        check = CrossCheck(exact, [], drawn)
    else:
        found = differences(record, exact.record, (ours.influence, exact.influence))
        check = CrossCheck(None, found, drawn)
    if (failure := _failure(check)) is None:
        return replace(record, cross_check=check)
    no_totals = dict.fromkeys(("elpd", "elpd_se", "lppd", "p_loo", "coverage", "kfold"))
    return replace(record, cross_check=check, failures=[failure], mcse={}, **no_totals)  # type: ignore[arg-type]


def _against_draws(plan: Plan, variant: Variant, ours: Assessed) -> Iterator[DrawsDifference]:
    record = ours.record
    held_out = {row: c.record for fold in ours.folds.values() for row, c in fold.baskets.items()}
    for group, fit in ours.fits.items():
        if fit.draws is None:
            continue
        check = DrawsCheck(variant, fit.draws, plan.checks.interval)
        own = (
            held_out
            if group is FULL
            else {r: c.record for r, c in ours.folds[group.rows].baskets.items()}
        )
        for column, row in enumerate(predicted_rows(variant, group)):
            if row in own:
                yield from check.of_held_out(own[row], row, column)
        if group is FULL and record.full_fit is not None:
            yield from check.of_full_fit(
                record.full_fit, plan.decision.better if plan.decision else ""
            )
            for row, each in enumerate(record.approaches):
                yield from check.of_in_sample(each.in_sample, row, plan.checks.tail)


def _failure(check: CrossCheck) -> str | None:
    if wrong := [each for each in check.differences if each.disagrees]:
        worst = max(wrong, key=lambda each: abs(each.z or 0.0))
        return (
            f"the cross-check failed: Stan and quadrature disagree on {len(wrong)} of "
            f"{len(check.differences)} values, such as the {worst.quantity} of {worst.subject} "
            f"({worst.stan:.5g} ± {worst.mcse:.2g} against {worst.quadrature:.5g})"
        )
    if unlike := [each for each in check.draws if each.disagrees]:
        most = max(unlike, key=lambda each: abs(each.reported - each.draws))
        return (
            f"the cross-check failed: Stan's raw draws contradict {len(unlike)} of "
            f"{len(check.draws)} reported values, such as the {most.quantity} of {most.subject} "
            f"({most.reported:.5g} against {most.draws:.5g} ± {most.mcse:.2g})"
        )
    return None
