"""The record of one basket's held-out check, and the count of baskets outside their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

from loboo_stan.checks import rules
from loboo_stan.checks.evaluation import Evaluation
from loboo_stan.checks.testable import testable_counts
from loboo_stan.numerics.estimates import Estimate, errors, total, value_of
from loboo_stan.predictions.prediction import Prediction
from loboo_stan.predictions.quantiles import Quantile
from loboo_stan.records.held_out import END_SIZES, ApproachCheck, BasketCheck, Coverage


@dataclass(frozen=True)
class Checked:
    """A record, with the estimates that totals are made from."""

    record: BasketCheck
    log_score: Estimate
    interval_probability: Estimate


def check_basket(
    label: str,
    observed: float,
    size: float,
    path: str,
    prediction: Prediction,
    evaluation: Evaluation,
    tail: str,
    prior_only: list[str],
    place: float,
    followed_design: bool | None,
) -> Checked:
    """`place` is what orders the observed outcome."""
    found, mean, sd = prediction.distribution, prediction.mean, prediction.sd
    lower, upper, tails = found.lower, found.upper, evaluation.tails
    discrepancy = None
    if mean is not None and sd is not None and sd.value > 0:
        z = (observed - mean.value) / sd.value
        discrepancy = mean.mapped(z, -1 / sd.value) + sd.mapped(0.0, -z / sd.value)
    held = upper.cdf_at - lower.cdf_below
    optional = {
        "mean": mean,
        "sd": sd,
        "variance_sampling": prediction.sampling,
        "variance_between": prediction.between,
        "variance_shared": prediction.shared,
        "discrepancy": discrepancy,
    }
    certain = {
        "interval_probability": held,
        "cdf_below_lower": lower.cdf_below,
        "cdf_at_lower": lower.cdf_at,
        "cdf_below_upper": upper.cdf_below,
        "cdf_at_upper": upper.cdf_at,
        "p_below": tails.below,
        "p_lower": tails.lower,
        "p_upper": tails.upper,
        "tail_probability": rules.tail_probability(tails, tail),
        "log_score": evaluation.log_score,
    }
    quantiles = {"lower": lower, "median": found.median, "upper": upper}

    def uncertain(end: Quantile) -> bool:
        """A count could be another; a continuous endpoint could pass the observed value."""
        if found.counts is not None:
            return end.error > 0
        return bool(rules.could_cross(observed, end.value, end.error))

    estimates = optional | certain
    values = {name: value_of(e) for name, e in estimates.items()}
    record = BasketCheck(
        basket=label,
        observed=observed,
        size=size,
        checked=size > 0 or observed > 0,
        fit=path,
        lower_uncertain=uncertain(lower),
        upper_uncertain=uncertain(upper),
        position=rules.position(place, lower.place, upper.place),
        distribution=found.counts or found.quantiles,
        prior_only=prior_only,
        absurd_tau=prediction.absurd_tau,
        followed_design=followed_design,
        lower_size=lower.size,
        median_size=found.median.size,
        upper_size=upper.size,
        mcse=errors(**estimates) | {name: q.error for name, q in quantiles.items()},
        **values | {name: q.value for name, q in quantiles.items()},  # type: ignore[arg-type]
    )
    return Checked(record, evaluation.log_score, held)


def coverage(baskets: Sequence[Checked]) -> Coverage:
    checked = [each for each in baskets if each.record.checked]
    below, above = (sum(c.record.position == side for c in checked) for side in ("below", "above"))
    expected = total(Estimate(1.0) - each.interval_probability for each in checked)
    mcse = errors(expected_outside=expected)
    testable = testable_counts([each.record for each in checked])
    return Coverage(len(checked), below + above, below, above, expected.value, mcse, **testable)


def as_approach(check: BasketCheck) -> ApproachCheck:
    names = ("lower", "median", "upper", "tail_probability", "log_score")
    mcse = {name: check.mcse[name] for name in names}
    values = {name: getattr(check, name) for name in (*names, *END_SIZES)}
    return ApproachCheck(**values, mcse=mcse)
