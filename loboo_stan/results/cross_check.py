"""Programming a Stan result twice: the same model again, by quadrature."""

from dataclasses import replace

from loboo_stan.baskets import Baskets
from loboo_stan.checks.cross_check import differences
from loboo_stan.fits.quadrature.engine import unsupported
from loboo_stan.folds.partitions import Partitions
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.diagnostics import CrossCheck
from loboo_stan.results.fitting import Fitter
from loboo_stan.results.model import Assessment
from loboo_stan.results.variants import FULL, Variant


def by_quadrature(plan: Plan, baskets: Baskets, variant: Variant) -> ModelResults | str:
    """The headline results, or why they cannot be had."""
    if reason := unsupported(variant.hierarchy):
        return f"Quadrature cannot fit this model: {reason}."
    headline = variant.partitions.headline
    variant = replace(variant, partitions=Partitions(headline, headline, ()), influence=False)
    fitter = Fitter(plan.computation)
    pending = fitter.start(variant, [FULL, *headline])
    record = Assessment(plan, baskets, variant, fitter, pending, in_sample=False).assess().record
    return f"Quadrature failed on this model: {record.failures[0]}." if record.failures else record


def cross_checked(record: ModelResults, exact: ModelResults | str) -> ModelResults:
    if record.failures:
        return replace(record, cross_check=CrossCheck("Stan gave no complete result to check.", []))
    if isinstance(exact, str):
        return replace(record, cross_check=CrossCheck(exact, []))
    found = differences(record, exact)
    record = replace(record, cross_check=CrossCheck(None, found))
    if not (wrong := [each for each in found if each.disagrees]):
        return record
    worst = max(wrong, key=lambda each: abs(each.z or 0.0))
    failure = (
        f"the cross-check failed: Stan and quadrature disagree on {len(wrong)} of {len(found)} "
        f"values, such as the {worst.quantity} of {worst.subject} ({worst.stan:.5g} ± "
        f"{worst.mcse:.2g} against {worst.quadrature:.5g})"
    )
    no_totals = dict.fromkeys(("elpd", "elpd_se", "lppd", "p_loo", "coverage", "kfold"))
    return replace(record, failures=[failure], mcse={}, **no_totals)  # type: ignore[arg-type]
