"""Bridge sampling: ratios of normalising constants, from draws of several densities at once."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints, log_sum
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.weights import Weights


def log_constants(log_densities: Floats, counts: Ints, part: Ints, parts: int) -> list[Estimate]:
    """Each density's log normalising constant less the first's (Meng and Wong 1996; Shirts and
    Chodera 2008). Rows are densities, and columns the draws of each in turn.

    Where the draws do not overlap, the error is infinite.
    """
    source = np.repeat(np.arange(len(counts)), counts)
    log_counts = np.log(counts)[:, None]
    own = np.stack(
        [
            np.median(log_densities[k, source == k] - log_densities[0, source == k])
            for k in range(len(counts))
        ]
    )
    constants = own
    for _ in range(60):
        terms = log_densities + log_counts - constants[:, None]
        claims = np.exp(terms - log_sum(terms))
        claimed = claims.sum(axis=1)
        bend = (np.diag(claimed) - claims @ claims.T)[1:, 1:]
        if not np.linalg.eigvalsh(bend)[0] > 1e-3:
            break
        step = np.linalg.solve(bend, (claimed - counts)[1:])
        constants[1:] += step / max(1.0, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-5:
            excess = claims - (source == np.arange(len(counts))[:, None])
            by_part = np.stack([np.bincount(part, row, parts) for row in excess[1:]])
            deviations = np.linalg.solve(bend, by_part - by_part.mean(axis=1, keepdims=True))
            return [Estimate(0.0), *map(Estimate, constants[1:].tolist(), deviations)]
    return [Estimate(0.0), *(Estimate(c, bound=np.inf) for c in constants[1:].tolist())]


@dataclass(frozen=True)
class Pooled:
    """Draws of a target, then of a helper density, weighted together to stand for the target."""

    weights: Weights
    helper_claim: Floats
    log_constant: Estimate

    @classmethod
    def of(
        cls, log_ratio: Floats, log_constant: Estimate, own: Weights, helper: Weights
    ) -> "Pooled":
        """`log_ratio` is helper over target at every draw, and `log_constant` the log of its mean
        under the target."""
        odds = log_ratio - log_constant.value + np.log(len(helper.part) / len(own.part))
        log_weights = -np.logaddexp(0.0, odds)
        weights = Weights.of(log_weights, np.concatenate([own.part, helper.part]), own.parts, True)
        return cls(weights, -np.expm1(log_weights), log_constant)

    def log_average(self, log_values: Floats) -> Estimate:
        found = Estimate.log_average(self.weights, log_values)
        tilted = np.exp(self.weights.log + log_values - max(found.value, -1e300))
        slope = (tilted - self.weights.values) @ self.helper_claim
        return found + self.log_constant.mapped(0.0, float(slope))
