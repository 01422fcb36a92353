"""The analysis itself, from the full-data fit."""

from collections.abc import Sequence

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.fits.fit import Fit
from loboo_stan.folds.masking import per_basket
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import Marginal
from loboo_stan.plan import Plan
from loboo_stan.records.posterior import (
    BasketProbability,
    BasketSummary,
    FullFit,
    Summary,
    TauCurves,
    Unborrowed,
)
from loboo_stan.results import summaries

TAU_BINS = 40
_NO_PARAMETER = dict.fromkeys(("mean", "sd", "median", "lower", "upper"))


def full_fit(
    plan: Plan,
    baskets: Baskets,
    fit: Fit,
    path: str,
    thetas: Sequence[Marginal],
) -> FullFit:
    hierarchy, labels, level = fit.hierarchy, baskets.labels, plan.checks.interval
    pairs = [summaries.basket_summaries(fit, j, theta, level) for j, theta in enumerate(thetas)]
    theta, effects = (
        [
            BasketSummary(**vars(pair[k]), basket=label)
            for pair, label in zip(pairs, labels, strict=True)
        ]
        for k in range(2)
    )
    shared = {
        name: summaries.coefficient_summary(fit, p, level)
        for p, name in enumerate(hierarchy.names)
        if p
    }
    mu: Summary | dict[str, None] = _NO_PARAMETER
    tau, curves = mu, None
    if hierarchy.names:
        marginal = fit.tau_marginal()
        mu, tau = (
            summaries.coefficient_summary(fit, 0, level),
            summaries.tau_summary(fit, marginal, level),
        )
        curves = None if hierarchy.spread.fixed else _tau_curves(fit, marginal)
    offsets = fit.fold.training.known.offset
    common = float(offsets[0]) if (offsets == offsets[0]).all() else None
    new_theta, new_effect = summaries.new_basket_summaries(fit, common, level)
    decisions = []
    if (rule := plan.decision) is not None:
        thresholds = per_basket(rule.threshold, baskets).tolist()
        decisions = [
            summaries.decide(fit, j, label, thetas[j], rule, thresholds[j])
            for j, label in enumerate(labels)
        ]
    return FullFit(
        fit=path,
        mu=mu,
        tau=tau,
        coefficients=shared,
        theta=theta,
        effects=effects,
        unborrowed=_unborrowed(fit, baskets, level),
        new_theta=new_theta,
        new_effect=new_effect,
        tau_curves=curves,
        exchangeable=_exchangeable(fit, labels),
        decisions=decisions,
    )


def _unborrowed(fit: Fit, baskets: Baskets, level: float) -> list[Unborrowed]:
    own = fit.hierarchy.endpoint.unborrowed
    rows = zip(baskets.labels, baskets.outcome.tolist(), baskets.size.tolist(), strict=True)
    return [
        Unborrowed(label, *map(float, own(y, size, level)))
        if size
        else Unborrowed(label, None, None, None)
        for label, y, size in rows
    ]


def _exchangeable(fit: Fit, labels: Sequence[str]) -> list[BasketProbability]:
    if fit.hierarchy.nonexchangeable is None or not fit.hierarchy.names:
        return []
    chances = -np.expm1(
        np.minimum(fit.hierarchy.log_apart(fit.fold.training) - fit.log_marginals, 0.0)
    )
    values, deviations = fit.weights.average(chances.T)
    found = [Estimate.of(fit.weights, v, d, 1.0) for v, d in zip(values, deviations.T, strict=True)]
    return [
        BasketProbability(label, min(max(each.value, 0.0), 1.0), {"probability": each.error})
        for label, each in zip(labels, found, strict=True)
    ]


def _tau_curves(fit: Fit, marginal: Marginal) -> TauCurves:
    """Far enough to show the posterior, and as much of the prior as leaves it readable."""
    prior = fit.hierarchy.spread.cdf
    ends = marginal.invert(np.array([0.99]))[0] * np.linspace(1, 3, 9)
    end = ends[min(np.searchsorted(prior(ends), 0.95), len(ends) - 1)]
    edges = np.linspace(0, max(end, 1e-100), TAU_BINS + 1)
    below, errors = marginal.cdf(edges[1:])
    columns = (
        edges,
        np.diff(prior(edges)),
        np.diff(below, prepend=0.0),
        np.hypot(errors, np.append(0, errors[:-1])),
    )
    return TauCurves(*(column.tolist() for column in columns))
