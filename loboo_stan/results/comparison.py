"""Models against the primary one. All of a plan's models share its data and folds."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate, errors, standard_error_of_sum, total
from loboo_stan.records.analysis import Contribution, ModelComparison

ERRORS_TRIED = (-4, -3, -2, -1, 1, 2, 3, 4)
"""Between like models a weight is all but a step function of the scores. If it jumps by 1 three
standard errors away, its error is a third, so that it misses no more often than they do."""


def compare(pointwise: Mapping[str, Mapping[str, Estimate]]) -> list[ModelComparison]:
    """From each model's log scores by basket."""
    primary = next(iter(pointwise.values()))
    if any(list(scores) != list(primary) for scores in pointwise.values()):
        raise ValueError("Models can be compared only on the same baskets and folds.")
    if len(pointwise) < 2 or not primary:
        return []
    found = []
    weights = _stacking([list(scores.values()) for scores in pointwise.values()])
    for (name, scores), weight in zip(pointwise.items(), weights, strict=True):
        gaps = {
            b: Estimate(0.0) if scores is primary else s - primary[b] for b, s in scores.items()
        }
        totals = {
            "elpd": total(scores.values()),
            "elpd_diff": total(gaps.values()),
            "se_diff": standard_error_of_sum(list(gaps.values())) or Estimate(0.0),
            "stacking_weight": weight,
        }
        each = [Contribution(b, gap.value, errors(difference=gap)) for b, gap in gaps.items()]
        values = {key: estimate.value for key, estimate in totals.items()}
        found.append(
            ModelComparison(model=name, contributions=each, mcse=errors(**totals), **values)
        )
    return found


def stacking_weights(log_scores: Floats) -> Floats:
    """The mixture of the rows' predictions with the best total log score (Yao et al. 2018)."""
    from scipy.optimize import minimize

    densities = np.exp(log_scores - log_scores.max(axis=0))
    count = densities.shape[1]

    def loss(weights: Floats) -> tuple[float, Floats]:
        """Its minimum over weights of any sum has weights that sum to 1."""
        mixed = weights @ densities + 1e-100
        return weights.sum() - np.log(mixed).sum() / count, 1 - densities @ (1 / mixed) / count

    start = np.full(len(densities), 1 / len(densities))
    bounds, options = [(1e-12, 1)] * len(start), {"ftol": 1e-15, "gtol": 1e-10}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    found = np.where(found < 1e-9, 0.0, found)
    return found / found.sum()


def _stacking(scores: list[list[Estimate]]) -> list[Estimate]:
    """The error comes from solving again with the scores moved by their own errors."""
    values = np.array([[each.value for each in row] for row in scores])
    weights = stacking_weights(values)
    if not all(each.supported for row in scores for each in row):
        return [Estimate(float(weight)).unsupported() for weight in weights]
    error = np.zeros(len(weights))
    for shift, times in product(_random_shifts(scores, values, weights), ERRORS_TRIED):
        error = np.maximum(error, abs((stacking_weights(values + times * shift) - weights) / times))
    bounds = np.array([[each.bound for each in row] for row in scores])
    for k, favoured in enumerate(2 * np.eye(len(weights)) - 1):
        error[k] += abs(stacking_weights(values + favoured[:, None] * bounds)[k] - weights[k])
    return [Estimate(w, bound=e) for w, e in zip(weights.tolist(), error.tolist(), strict=True)]


def _random_shifts(
    scores: list[list[Estimate]], values: Floats, weights: Floats
) -> Iterator[Floats]:
    """For each pair of models, the shift of all scores by one standard error that most favours
    passing weight between the two."""
    batches = max(len(each.deviations) for row in scores for each in row)
    deviations = np.array([[np.resize(each.deviations, batches) for each in row] for row in scores])
    densities = np.exp(values - values.max(axis=0))
    ratios = densities / (weights @ densities)  # a row's sum is the score's slope in that weight
    of_mixture = np.einsum("m,mj,mjb->jb", weights, ratios, deviations)
    of_slopes = np.einsum("mj,mjb->mb", ratios, deviations - of_mixture)
    for one, other in combinations(range(len(weights)), 2):
        gap = Estimate(0.0, of_slopes[one] - of_slopes[other])
        if gap.random_error and weights[one] + weights[other]:
            yield deviations @ gap.deviations * gap.random_error / (gap.deviations**2).sum()
