"""Models against the primary one. All of a plan's models share its data and folds."""

from collections.abc import Mapping

import numpy as np

from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.estimates import Estimate, errors, standard_error_of_sum, total
from loboo_stan.records.analysis import Contribution, ModelComparison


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
    batches = max(len(each.deviations) for row in scores for each in row)
    deviations = np.array([[np.resize(each.deviations, batches) for each in row] for row in scores])
    moved = np.zeros((batches, len(weights)))
    if batches > 1:  # at full size, since a weight near 0 does not move smoothly
        moved = np.array(
            [
                stacking_weights(values + np.sqrt(batches) * d) - weights
                for d in np.moveaxis(deviations, 2, 0)
            ]
        )
    bounds = np.array([[each.bound for each in row] for row in scores])
    favoured = [
        np.where(np.arange(len(weights))[:, None] == k, bounds, -bounds)
        for k in range(len(weights))
    ]
    return [
        Estimate(
            float(weight),
            moved[:, k] / np.sqrt(batches),
            float(abs(stacking_weights(values + favoured[k])[k] - weight)),
        )
        for k, weight in enumerate(weights)
    ]
