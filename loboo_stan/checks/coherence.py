"""Does a program's prediction follow from the model that it fits?

By Bayes' rule, a basket's held-out effect times its likelihood is its effect in the full-data fit.
That fails if `theta_new` is drawn from another distribution than the model's, if the program's
likelihood is not the endpoint's, or if the fold's draws miss where the outcome is probable.
"""

import math

import numpy as np
from scipy import special

from loboo_stan.checks.cross_check import MOST_ERRORS
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.folds.masking import Observed
from loboo_stan.numerics.arrays import Floats, log_sum
from loboo_stan.numerics.drawn import Drawn
from loboo_stan.numerics.estimates import Estimate

LEVELS = np.array([0.1, 0.5, 0.9])
FLOOR = 0.03
_NODES = (np.arange(8)[:, None] + 0.5) / 8


def is_coherent(fold: ProgramPosterior, full: ProgramPosterior, basket: Observed) -> bool:
    """Of a basket that was held out alone, by the probability between the full fit's quantiles."""
    own = Drawn.of(full.draws["theta"][:, basket.known.rows[0]])
    ends = own.quantile(LEVELS)[0]
    reached, errors = own.cdf(ends)
    whole = fold.weights.log_average(fold.log_marginal(basket)[0])
    for k in range(len(LEVELS) - 1):
        part = fold.weights.log_average(_log_mass_between(fold, basket, ends[k], ends[k + 1]))
        share = Estimate(part[0] - whole[0], part[1] - whole[1]).exp()
        error = math.hypot(share.error, *errors[k : k + 2])
        if abs(share.value - (reached[k + 1] - reached[k])) > MOST_ERRORS * error + FLOOR:
            return False
    return True


def _log_mass_between(fold: ProgramPosterior, basket: Observed, low: float, high: float) -> Floats:
    """At each draw, the integral of the effect's density times the likelihood."""
    effect, likelihood = fold.unseen_effect(basket.known), fold.model.likelihood(basket)
    # Mirrored so that a far interval lies in the lower tail, which keeps its digits.
    sd = np.maximum(effect.sd, 1e-100) * np.where(effect.mean < low, -1.0, 1.0)
    start, end = special.ndtr((np.array([[low], [high]]) - effect.mean) / sd)
    theta = np.clip(effect.mean + sd * special.ndtri(start + (end - start) * _NODES), low, high)
    with np.errstate(divide="ignore"):
        terms = likelihood.log(theta.ravel()).reshape(theta.shape)
        return log_sum(terms) + np.log(np.abs(end - start) / len(_NODES))
