"""Moments of a binomial treated arm's rate, which depends on its control arm's as well."""

import numpy as np

from loboo_stan.endpoints.control_value import ControlValue, likelihood_curve
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.masking import Known
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.predictions.bounded_mean import BoundedMean
from loboo_stan.predictions.moments import Moments, bounded_effect, mean_outcome_moments

STEP, REACH = 0.7, 18.0


def treated_rate_moments(
    posterior: Posterior, basket: Known, control: ControlValue
) -> tuple[Moments, Estimate]:
    """Of the rate's mean given `theta`; and the mean of its variance given `theta`."""
    alpha, _ = control.posterior()
    grid = np.arange(-alpha[-1] - REACH, REACH - alpha[0], STEP)
    effect, weights = bounded_effect(posterior, basket)

    def moments_of_power(power: float) -> Moments:
        curve = likelihood_curve(control, power, power)  # that so many patients all respond

        def function(theta: Floats) -> Floats:
            return np.exp(curve.log(theta))

        mean = BoundedMean(function, grid, function(grid) * curve.slopes(grid)[0])
        return mean_outcome_moments(mean, effect, weights, 0.0)

    rate, square = moments_of_power(1.0), moments_of_power(2.0).mean
    squared_mean = rate.mean.mapped(rate.mean.value**2, 2 * rate.mean.value)
    return rate, (square - squared_mean - rate.between - rate.shared).clipped(0, 1)
