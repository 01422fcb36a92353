"""A program's input.json. Its outcomes come from the fold's training set, and from nowhere else."""

from typing import Any

from loboo_stan.folds.masking import Description
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.plan.programs import NEW
from loboo_stan.plan.scalars import NUMBER

LARGEST_INT = 2**31 - 1


def predicted_rows(variant: Variant, group: Group) -> list[int]:
    """The full-data fit predicts a new basket like each of the trial's, for the in-sample score."""
    return list(group.rows or range(len(variant.labels)))


def program_input(variant: Variant, group: Group) -> dict[str, Any]:
    """A program declares what it uses of this. CmdStan skips the rest."""
    endpoint, labels = variant.model.endpoint, variant.labels
    training, new = variant.fold(group).training, predicted_rows(variant, group)
    rows = training.known.rows.tolist()
    data: dict[str, Any] = {
        "_baskets": [labels[row] for row in rows],
        "_baskets_new": [labels[row] for row in new],
        "_levels": levels(variant),
        "J": len(rows),
        "H": len(new),
        endpoint.outcome_role: _plain(training.outcome.tolist()),
        endpoint.size_role: _plain(training.known.size.tolist()),
        endpoint.size_role + NEW: _plain(variant.announced.size[new].tolist()),
    }
    for name in variant.columns:
        column = _plain(as_given(name, variant.description)[0])
        data[name], data[name + NEW] = ([column[row] for row in some] for some in (rows, new))
    return data | {name: _plain(value) for name, value in (variant.stated.constants or {}).items()}


def levels(variant: Variant) -> dict[str, list[str]]:
    found = {name: as_given(name, variant.description)[1] for name in variant.columns}
    return {name: each for name, each in found.items() if each}


def as_given(name: str, baskets: Description) -> tuple[list[float], list[str]]:
    """A column as numbers and, if it is text, its levels in the order of their codes from 1.

    The order of a table's rows is no part of a plan, so the levels are sorted.
    """
    if name in baskets.numbers:
        return baskets.numbers[name].tolist(), []
    texts = baskets.categories[name]
    if all(map(NUMBER.fullmatch, texts)):
        return list(map(float, texts)), []
    found = sorted(set(texts), key=lambda level: (level.casefold(), level))
    return [found.index(text) + 1.0 for text in texts], found


def _plain(value: Any) -> Any:
    """Stan takes a whole number for an int or a real, but only without a decimal point."""
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return int(value) if value.is_integer() and abs(value) <= LARGEST_INT else value
