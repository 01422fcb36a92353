"""A program's input.json. Its outcomes come from the fold's training set, and from nowhere else."""

from typing import Any

import numpy as np

from loboo_stan.folds.masking import Description
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.programs import CONTROL_PRIOR, NEW
from loboo_stan.plan.scalars import NUMBER

LARGEST_INT = 2**31 - 1


def predicted_rows(variant: Variant, group: Group) -> list[int]:
    """The full-data fit predicts a basket like each of the trial's, for the in-sample score, and
    then the plan's new baskets."""
    return list(group.rows or range(len(_labels(variant))))


def _labels(variant: Variant) -> tuple[str, ...]:
    return variant.labels + (variant.new.labels if variant.new else ())


def program_input(variant: Variant, group: Group) -> dict[str, Any]:
    """A program declares what it uses of this. CmdStan skips the rest."""
    endpoint, labels = variant.model.endpoint, _labels(variant)
    training, new = variant.fold(group).training, predicted_rows(variant, group)
    rows = training.known.rows.tolist()
    sizes = variant.announced.size.tolist() + (variant.new.size.tolist() if variant.new else [])
    data: dict[str, Any] = {
        "_baskets": [labels[row] for row in rows],
        "_baskets_new": [labels[row] for row in new],
        "_levels": levels(variant),
        "J": len(rows),
        "H": len(new),
        endpoint.outcome_role: _plain(training.outcome.tolist()),
        endpoint.size_role: _plain(training.known.size.tolist()),
        endpoint.size_role + NEW: _plain([sizes[row] for row in new]),
    }
    columns = {
        name: as_given(name, variant.description, variant.new)[0] for name in variant.columns
    }
    if (prior := variant.stated.priors.control) is not None:
        data |= dict(zip(CONTROL_PRIOR, (prior.mean, prior.sd), strict=True))
        arms = np.hstack(
            [_control_arms(each) for each in (variant.description, variant.new) if each]
        )
        columns |= dict(zip(endpoint.control_roles, arms.tolist(), strict=True))
    for name, column in columns.items():
        data[name], data[name + NEW] = (_plain([column[r] for r in some]) for some in (rows, new))
    return data | {name: _plain(value) for name, value in (variant.stated.constants or {}).items()}


def _control_arms(baskets: Description) -> Floats:
    if baskets.control is None:  # a new basket's, which has no patients yet
        return np.zeros((2, len(baskets.labels)))
    return np.stack([baskets.control.outcome, baskets.control.size])


def levels(variant: Variant) -> dict[str, list[str]]:
    found = {name: as_given(name, variant.description, variant.new)[1] for name in variant.columns}
    return {name: each for name, each in found.items() if each}


def as_given(
    name: str, baskets: Description, new: Description | None
) -> tuple[list[float], list[str]]:
    """A column as numbers and, if it is text, its levels in the order of their codes from 1.

    The order of a table's rows is no part of a plan, so the levels are sorted. Those that only new
    baskets have come last, and so change no other's code.
    """
    own, others = _column(name, baskets), _column(name, new) if new else []
    if all(map(NUMBER.fullmatch, own)):
        return list(map(float, own + others)), []
    found = [*dict.fromkeys(sorted(own, key=str.casefold) + others)]
    return [found.index(text) + 1.0 for text in own + others], found


def _column(name: str, baskets: Description) -> list[str]:
    if name in baskets.numbers:
        return list(map(repr, baskets.numbers[name].tolist()))
    return list(baskets.categories[name])


def _plain(value: Any) -> Any:
    """Stan takes a whole number for an int or a real, but only without a decimal point."""
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return int(value) if value.is_integer() and abs(value) <= LARGEST_INT else value
