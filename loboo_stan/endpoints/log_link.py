"""What rates and ratios share: they are exp(`eta`), and so log-normal."""

import numpy as np

from loboo_stan.endpoints.base import Values
from loboo_stan.numerics.arrays import Floats

LARGEST_EXPONENT = 300.0


class LogLink:
    def link(self, mean: Values) -> Floats:
        return np.log(np.asarray(mean))

    def inverse_link(self, eta: Values) -> Floats:
        return np.exp(np.minimum(eta, LARGEST_EXPONENT))

    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        variance = sd * sd
        log_first = mean + variance / 2 + log_root
        spread = np.exp(log_first + variance / 2) * np.sqrt(-np.expm1(-variance))
        return np.exp(log_first), spread
