"""What is known of baskets, in a model's terms. Nothing here is estimated, so nothing can leak."""

from collections.abc import Mapping

import numpy as np

from loboo_stan.endpoints import Endpoint
from loboo_stan.folds.masking import Description, Fold, Known
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.programs import names_in
from loboo_stan.plan.schema import Model


def in_model_terms(model: Model, endpoint: Endpoint, baskets: Description) -> Known:
    count = len(baskets.labels)
    offset = np.zeros(count)
    if model.reference is not None:
        offset = endpoint.link(per_basket(model.reference, baskets))
    columns = [np.ones(count)]
    for name, covariate in model.covariates.items():
        if covariate.levels is None:
            columns.append((baskets.numbers[name] - covariate.center) / covariate.scale)
        else:
            seen = baskets.categories[name]
            columns += [
                np.array([s == level for s in seen], float) for level in covariate.levels[1:]
            ]
    design = np.column_stack(columns)
    if model.structure == "independent":
        design, weight = design[:, :0], np.zeros(count)
    else:
        stated = model.exchangeable_weight
        weight = per_basket(1.0 if stated is None else stated, baskets)
    nex = model.priors.nonexchangeable
    nex_mean, nex_sd = (per_basket(x, baskets) for x in ((nex.mean, nex.sd) if nex else (0, 1)))
    control = np.zeros((count, 0))
    if (prior := model.priors.control) is not None:
        control = np.tile([0.0, 0.0, prior.mean, prior.sd], (count, 1))
        if baskets.control is not None:
            control[:, 0], control[:, 1] = baskets.control.outcome, baskets.control.size
    return Known(np.arange(count), baskets.size, offset, design, weight, nex_mean, nex_sd, control)


def per_basket(stated: float | str | Mapping[str, float], baskets: Description) -> Floats:
    """A plan's number, column name or mapping by label, as one value a basket."""
    if isinstance(stated, str):
        return baskets.numbers[stated]
    if isinstance(stated, Mapping):
        return np.array([stated[label] for label in baskets.labels], dtype=float)
    return np.full(len(baskets.labels), float(stated))


def typical_basket(known: Known) -> Known:
    """A new basket with covariates at their centres and baseline levels."""
    design = np.eye(1, known.design.shape[1])
    means = (each.mean(keepdims=True) for each in (known.weight, known.nex_mean, known.nex_sd))
    weight, nex_mean, nex_sd = means
    control = known.control[:1].copy()
    control[:, :2] = 0.0
    return Known(np.array([-1]), np.ones(1), np.zeros(1), design, weight, nex_mean, nex_sd, control)


def unseen_levels(model: Model, baskets: Description, fold: Fold, row: int) -> list[str]:
    """The held-out row's covariate levels that no training basket with patients has."""
    seen = fold.training.known.rows[fold.training.informative]
    names = [name for name, covariate in model.covariates.items() if covariate.levels is not None]
    if model.program is not None:
        names = sorted(baskets.categories.keys() & names_in(model))
    columns = {name: baskets.categories[name] for name in names}
    return [
        f"{name} = {levels[row]}"
        for name, levels in columns.items()
        if all(levels[other] != levels[row] for other in seen)
    ]
