"""The analysis itself, from the full-data fit."""

import math
from collections.abc import Sequence

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.numerics.estimates import Estimate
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
from loboo_stan.results.decisions import Decided

TAU_BINS = 40
_NO_PARAMETER = dict.fromkeys(("mean", "sd", "median", "lower", "upper"))


def full_fit(plan: Plan, variant: Variant, found: Decided) -> FullFit:
    posterior, thetas, labels, level = (
        found.posterior,
        found.thetas,
        variant.labels,
        plan.checks.interval,
    )
    model = variant.model
    pairs = [
        summaries.basket_summaries(posterior, j, theta, level) for j, theta in enumerate(thetas)
    ]
    theta, effects = (
        [
            BasketSummary(**vars(pair[k]), basket=label)
            for pair, label in zip(pairs, labels, strict=True)
        ]
        for k in range(2)
    )
    shared = {
        name: summaries.coefficient_summary(posterior, p, level)
        for p, name in enumerate(model.structure.names)
        if p
    }
    mu: Summary | dict[str, None] = _NO_PARAMETER
    tau, curves = mu, None
    if model.structure.names:
        mu, tau = (
            summaries.coefficient_summary(posterior, 0, level),
            summaries.tau_summary(posterior, level),
        )
        curves = None if model.structure.tau_prior.fixed else _tau_curves(posterior)
    offsets = posterior.fold.training.known.offset
    common = float(offsets[0]) if (offsets == offsets[0]).all() else None
    new_theta, new_effect = summaries.new_basket_summaries(posterior, common, level)
    return FullFit(
        fit=variant.path(FULL),
        mu=mu,
        tau=tau,
        coefficients=shared,
        theta=theta,
        effects=effects,
        unborrowed=_unborrowed(variant, level),
        new_theta=new_theta,
        new_effect=new_effect,
        tau_curves=curves,
        exchangeable=_exchangeable(posterior, labels),
        decisions=found.decisions,
    )


def _unborrowed(variant: Variant, level: float) -> list[Unborrowed]:
    found = []
    for row, label in enumerate(variant.labels):
        basket, own = variant.everything.take([row]), (math.nan,) * 3
        if basket.informative[0]:
            data = basket.outcome.item(), basket.known.size.item()
            own = variant.model.endpoint_for(basket.known).unborrowed(*data, level)
        found.append(Unborrowed(label, *(float(x) if math.isfinite(x) else None for x in own)))
    return found


def _exchangeable(posterior: Posterior, labels: Sequence[str]) -> list[BasketProbability]:
    if not (posterior.model.structure.exnex and posterior.model.structure.names):
        return []
    chances = -np.expm1(
        np.minimum(
            posterior.model.log_nonexchangeable(posterior.fold.training) - posterior.log_marginals,
            0.0,
        )
    )
    values, deviations = posterior.weights.average(chances.T)
    found = [
        Estimate.of(posterior.weights, v, d, 1.0) for v, d in zip(values, deviations.T, strict=True)
    ]
    return [
        BasketProbability(label, min(max(each.value, 0.0), 1.0), {"probability": each.error})
        for label, each in zip(labels, found, strict=True)
    ]


def _tau_curves(posterior: Posterior) -> TauCurves:
    """Far enough to show the posterior, and as much of the prior as leaves it readable."""
    prior, marginal = posterior.model.structure.tau_prior.cdf, posterior.tau_marginal()
    far = min(
        marginal.quantile(np.array([0.99]))[0][0],
        posterior.model.absurd_tau(posterior.fold.training),
    )
    ends = far * np.linspace(1, 3, 9)
    end = ends[min(int(np.searchsorted(prior(ends), 0.95)), len(ends) - 1)]
    edges = np.linspace(0, max(end, 1e-100), TAU_BINS + 1)
    below, errors = marginal.cdf(edges[1:])
    columns = (
        edges,
        np.diff(prior(edges)),
        np.diff(below, prepend=0.0),
        np.hypot(errors, np.append(0, errors[:-1])),
    )
    return TauCurves(*(column.tolist() for column in columns))
