"""The plan's `baskets`: their labels, and the constants that stand in for kept columns."""

from loboo_stan.plan.columns import Use, column_uses
from loboo_stan.plan.scalars import NUMBER
from loboo_stan.plan.schema import Plan


def listed_baskets(plan: Plan) -> dict[str, dict[str, float | str]]:
    """Each basket's constants, by label. Empty if the plan leaves its baskets to the data.

    The order is part of the plan, since scenarios and results follow it.
    """
    if isinstance(plan.baskets, list):
        return {label: {} for label in plan.baskets}
    return {label: given or {} for label, given in (plan.baskets or {}).items()}


def constants(plan: Plan) -> dict[str, list[float | str]]:
    """Each constant's values, by name, in the order of the baskets."""
    columns: dict[str, list[float | str]] = {}
    for given in listed_baskets(plan).values():
        for name, value in given.items():
            columns.setdefault(name, []).append(value)
    return columns


def numeric_constants(plan: Plan) -> set[str]:
    """Those that are all numbers. Levels and groups stay as typed, so `1.10` is not `1.1`."""
    texts = {use.column for use in column_uses(plan) if use.is_text}
    return {
        name
        for name, values in constants(plan).items()
        if name not in texts and all(NUMBER.fullmatch(str(value)) for value in values)
    }


def typed_baskets(plan: Plan) -> dict[str, dict[str, float | str]]:
    """`baskets` in one form, so that a list and a mapping, or `0.2` and `0.20`, hash alike."""
    numeric = numeric_constants(plan)
    return {
        label: {name: float(v) + 0.0 if name in numeric else v for name, v in given.items()}
        for label, given in listed_baskets(plan).items()
    }


def uses_of_data(plan: Plan) -> list[Use]:
    """The uses that a data column serves, since no constant has that name."""
    stated = constants(plan)
    return [use for use in column_uses(plan) if use.column not in stated]


def settings_from_data(plan: Plan) -> list[Use]:
    """Each reference, threshold, weight or grouping that a data column supplies.

    A lock cannot cover these. A covariate is not among them: it may be a measurement.
    """
    return [use for use in uses_of_data(plan) if use.purpose not in ("covariate", "program")]


def planned_sizes(plan: Plan) -> list[float] | None:
    """`simulation.sizes` or else `design.size`, as one number a basket, if the plan tells."""
    if (simulation := plan.simulation) is None:
        return None
    sizes = simulation.sizes or (plan.design.size if plan.design else None)
    if isinstance(sizes, str):
        return [float(size) for size in constants(plan)[sizes]]
    if isinstance(sizes, float):
        listed = [each for each in simulation.scenarios.values() if isinstance(each, list)]
        baskets = plan.baskets or simulation.labels or (plan.data is None and listed and listed[0])
        return [sizes] * len(baskets) if baskets else None
    return sizes
