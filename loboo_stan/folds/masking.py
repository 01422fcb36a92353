"""A fold is training baskets with their outcomes, and held-out baskets without."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.plan.schema import Model


@dataclass(frozen=True)
class Known:
    """What a model may know of baskets before their outcomes."""

    rows: Ints
    """Positions in the data."""
    size: Floats
    offset: Floats
    """The reference, on the link scale."""
    design: Floats
    """One row a basket: 1 for `mu`, then the covariates."""
    weight: Floats
    """Prior probability of being exchangeable."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: Ints | Sequence[int] | slice) -> "Known":
        at = index if isinstance(index, slice) else np.asarray(index, dtype=int)
        return Known(
            self.rows[at], self.size[at], self.offset[at], self.design[at], self.weight[at]
        )


@dataclass(frozen=True)
class Observed:
    known: Known
    outcome: Floats

    def take(self, index: Ints | Sequence[int]) -> "Observed":
        return Observed(self.known.take(index), self.outcome[np.asarray(index, dtype=int)])

    def plus(self, other: "Observed") -> "Observed":
        columns = zip(vars(self.known).values(), vars(other.known).values(), strict=True)
        known = Known(*map(np.concatenate, columns))
        return Observed(known, np.concatenate([self.outcome, other.outcome]))


@dataclass(frozen=True)
class Fold:
    training: Observed
    held_out: Known
    labels: tuple[str, ...]
    """Of the held-out baskets; none for the full-data fit."""


def mask(everything: Observed, labels: Sequence[str], rows: Sequence[int]) -> Fold:
    """Drop the rows from the training set."""
    kept = np.ones(len(labels), dtype=bool)
    kept[list(rows)] = False
    held_out = everything.known.take(rows)
    return Fold(everything.take(np.flatnonzero(kept)), held_out, tuple(labels[r] for r in rows))


def as_seen_by(model: Model, endpoint: Endpoint, baskets: Baskets) -> Observed:
    """The baskets in the model's terms. Nothing here is estimated, so nothing can leak."""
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
    return Observed(Known(np.arange(count), baskets.size, offset, design, weight), baskets.outcome)


def per_basket(stated: float | str | Mapping[str, float], baskets: Baskets) -> Floats:
    """A plan's number, column name or mapping by label, as one value a basket."""
    if isinstance(stated, str):
        return baskets.numbers[stated]
    if isinstance(stated, Mapping):
        return np.array([stated[label] for label in baskets.labels], dtype=float)
    return np.full(len(baskets.labels), float(stated))


def unseen_levels(model: Model, baskets: Baskets, fold: Fold, row: int) -> list[str]:
    """The held-out row's covariate levels that no training basket with patients has."""
    training = fold.training.known
    found = []
    for name, covariate in model.covariates.items():
        if covariate.levels is not None:
            levels = baskets.categories[name]
            if all(levels[other] != levels[row] for other in training.rows[training.size > 0]):
                found.append(f"{name} = {levels[row]}")
    return found
