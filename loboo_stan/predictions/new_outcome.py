"""The outcome of a basket of any size, which the posterior's points were not laid out for."""

from dataclasses import replace

import numpy as np

from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.condensing import condensed
from loboo_stan.numerics.estimates import errors, value_of
from loboo_stan.numerics.mixtures import NormalMixture, extrapolated, widening
from loboo_stan.predictions.distribution import Distribution, distribution
from loboo_stan.predictions.prediction import is_settled, with_moments
from loboo_stan.records.new_baskets import PredictedOutcome


def new_outcome(
    posterior: Posterior, for_moments: Posterior, basket: Known, interval: float
) -> PredictedOutcome:
    endpoint, size = posterior.model.endpoint_for(basket), float(basket.size[0])

    def compute(each: Posterior) -> Distribution:
        eta = each.unseen_effect(basket).shifted(float(basket.offset[0]))
        noise = 1 / endpoint.resolution(size, eta.mean)
        return distribution(endpoint, size, _without_gaps(eta, noise), interval)

    found = posterior.settled(compute, is_settled)[1]
    moments = with_moments(for_moments, basket, found, interval)
    held = found.upper.cdf_at - found.lower.cdf_below
    ends = {"median": found.median, "lower": found.lower, "upper": found.upper}
    return PredictedOutcome(
        mean=value_of(moments.mean),
        sd=value_of(moments.sd),
        **{name: end.value for name, end in ends.items()},
        interval_probability=held.value,
        distribution=found.counts,
        mcse=errors(mean=moments.mean, sd=moments.sd, interval_probability=held)
        | {name: end.error for name, end in ends.items()},
    )


def _without_gaps(eta: NormalMixture, noise: Floats) -> NormalMixture:
    """The `noise` of a basket far larger than the trial is too small to close the gaps."""
    if not (added := widening(np.sqrt(eta.sd**2 + noise), eta.spacing)).any():
        return eta
    terms = extrapolated(eta.sd**2, added)
    matrix, mean, sd = condensed(eta.weights, terms, eta.mean, noise[terms[0]])
    return NormalMixture(replace(eta.weights, log=np.zeros(len(mean)), batch=matrix), mean, sd)
