"""Bridge sampling: ratios of normalising constants, from draws of several densities at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints, log_sum
from loboo_stan.numerics.controls import BIAS, explained
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.weights import Weights


def log_constants(
    log_densities: Floats, counts: Ints, part: Ints, parts: int, controls: Sequence[Floats] = ()
) -> list[Estimate]:
    """Each density's log normalising constant less the first's (Meng and Wong 1996; Shirts and
    Chodera 2008). Rows are densities, and columns the draws of each in turn. `controls` are
    each density's control variates, at its own draws.

    Where the draws do not overlap, the error is infinite.
    """
    own = np.repeat(np.arange(len(counts)), counts) == np.arange(len(counts))[:, None]
    ratios = log_densities - log_densities[0]
    constants = np.array([np.median(row[at]) for row, at in zip(ratios, own, strict=True)])
    for _ in range(60):
        terms = log_densities + (np.log(counts) - constants)[:, None]
        claims = np.exp(terms - log_sum(terms))
        claimed = claims.sum(axis=1)
        bend = (np.diag(claimed) - claims @ claims.T)[1:, 1:]
        if not np.linalg.eigvalsh(bend)[0] > 1e-3:
            break
        step = np.linalg.solve(bend, (claimed - counts)[1:])
        if np.abs(step).max() < 1e-3:  # the last step is taken below, batch by batch
            excess = (claims - own)[1:]
            for at, each in zip(own, controls, strict=False):
                excess[:, at] -= explained(excess[:, at], each, part[at])
            steps = np.linalg.solve(bend, [np.bincount(part, row, parts) for row in excess])
            values = (constants[1:] + steps.sum(axis=1)).tolist()
            deviations, bias = steps - steps.mean(axis=1)[:, None], BIAS * bool(controls)
            return [
                Estimate(0.0),
                *(Estimate(*e, bias) for e in zip(values, deviations, strict=True)),
            ]
        constants[1:] += step / max(1.0, np.abs(step).max() / 2)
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
