"""Baskets from survival times: times at risk, counts at a landmark, and Cox estimates."""

import math
from collections.abc import Callable

import numpy as np

from loboo_stan.baskets.patients.follow_up import FollowUp
from loboo_stan.baskets.patients.outcomes import Outcomes, Summed
from loboo_stan.baskets.standard_errors import ESTIMATED
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.columns import ARMS
from loboo_stan.plan.mistakes import quoted, refuse

_LARGEST_LOG_RATIO = 50.0
"""A finite Cox estimate is below the log of twice the patients cubed."""
_INSTEAD_OF_COX = (
    "Merge the basket or leave it out of the population. Or use an endpoint that allows an arm "
    "without events, with `priors.control`: poisson on events and time at risk, or binomial with "
    "a `landmark`."
)


def times_at_risk(outcomes: Outcomes) -> Summed:
    follow_up = outcomes.follow_up
    medians = _by_group(outcomes, _kaplan_meier_median)
    return Summed(
        outcomes.total(follow_up.time),
        outcomes.total(follow_up.event.astype(float)),
        outcomes.described(patients=outcomes.counted, km_median=medians),
    )


def landmark_counts(outcomes: Outcomes) -> Summed:
    follow_up, landmark = outcomes.follow_up, outcomes.rules.landmark or 0.0
    outcomes.cells.notes.append(
        f"A responder is known to be free of the event at {landmark:g}, in the units of "
        f"{outcomes.headers['time']}. The mean of that column is {follow_up.time.mean():.3g}."
    )
    descriptives = outcomes.described(
        km_rate=_by_group(outcomes, lambda group: _kaplan_meier_at(group, landmark)),
        censored_early=outcomes.total(1.0 * ~outcomes.evaluable),
    )
    return Summed(outcomes.total(1.0 * outcomes.responded()), outcomes.counted, descriptives)


def cox_estimates(outcomes: Outcomes) -> Summed:
    groups, baskets = [outcomes.follow_up[r] for r in outcomes.rows_by_group()], outcomes.labels
    pairs = list(zip(groups[: len(baskets)], groups[len(baskets) :], strict=True))
    for label, arms in zip(baskets, pairs, strict=True):
        if reason := _why_no_estimate(*arms):
            problem = f"the basket {quoted(label)} has no Cox estimate: {reason}."
            outcomes.cells.complain(None, None, problem, _INSTEAD_OF_COX)
    refuse(outcomes.cells.faults)
    outcomes.cells.notes.append(
        "Each estimate is the basket's hazard ratio of treated to control, from a Cox model with "
        f"Efron's method for ties. Its standard error is that of the log. {ESTIMATED}"
    )
    descriptives = outcomes.described(
        patients=outcomes.counted,
        events=outcomes.total(outcomes.follow_up.event.astype(float)),
        km_median=_by_group(outcomes, _kaplan_meier_median),
    )
    estimates, errors = np.array([_cox(*arms) for arms in pairs]).T
    return Summed(estimates[None], errors[None], descriptives)


def _why_no_estimate(treated: FollowUp, control: FollowUp) -> str | None:
    """The partial likelihood has a peak if each arm has an event while the other is at risk."""
    arms = dict(zip(ARMS, (treated, control), strict=True))
    for name, arm in arms.items():
        if not arm.event.any():
            return f"its {name} arm has no {'events' if arm.time.size else 'patients'}"
    for (name, arm), other in zip(arms.items(), (control, treated), strict=True):
        if arm.time[arm.event].min() > other.time.max():
            return f"every event of its {name} arm comes after the other arm's last time"
    return None


def _cox(treated: FollowUp, control: FollowUp) -> tuple[float, float]:
    """The log hazard ratio and its standard error."""
    from scipy.optimize import brentq
    from statsmodels.duration.hazard_regression import PHReg

    arm = np.repeat([1.0, 0.0], [treated.time.size, control.time.size])
    time, event = np.r_[treated.time, control.time], np.r_[treated.event, control.event]
    order = np.lexsort((arm, event, time))  # so that the order of rows changes no bit
    model = PHReg(time[order], arm[order, None], status=event[order], ties="efron")
    # Its own `fit` takes full Newton steps, which can diverge when one arm is small.
    estimate = brentq(
        lambda value: model.score(np.array([value]))[0], -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO
    )
    return estimate, (-model.hessian(np.array([estimate]))[0, 0]) ** -0.5


def _by_group(outcomes: Outcomes, summary: Callable[[FollowUp], float]) -> Floats:
    groups = (outcomes.follow_up[rows] for rows in outcomes.rows_by_group())
    values = [summary(group) if group.time.size else math.nan for group in groups]
    return np.reshape(values, outcomes.counted.shape)


def _kaplan_meier(group: FollowUp) -> tuple[Floats, Floats]:
    """Each distinct time, and the share who survive it."""
    from scipy import stats

    curve = stats.ecdf(stats.CensoredData.right_censored(group.time, ~group.event)).sf
    return curve.quantiles, curve.probabilities


def _kaplan_meier_median(group: FollowUp) -> float:
    """NaN if not reached. Where the curve is flat at a half, the middle of that stretch."""
    times, shares = _kaplan_meier(group)
    reached, passed = times[shares <= 0.5 + 1e-9], times[shares < 0.5 - 1e-9]
    if not reached.size:
        return math.nan
    return float((reached[0] + passed[0]) / 2 if passed.size else reached[0])


def _kaplan_meier_at(group: FollowUp, landmark: float) -> float:
    """NaN if follow-up ends before the landmark with somebody still free of the event."""
    times, shares = _kaplan_meier(group)
    if times[-1] < landmark and shares[-1] > 0:
        return math.nan
    return float(np.r_[1.0, shares][np.searchsorted(times, landmark, side="right")])
