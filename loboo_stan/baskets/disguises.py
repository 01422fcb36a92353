"""Kept columns that restate the outcome, and would show it to the fit that must not see it."""

from collections.abc import Iterator, Mapping

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import column_readings, last_digits
from loboo_stan.baskets.table import ControlArms
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import analysed_names, column_uses
from loboo_stan.plan.constants import constants, listed_baskets, numeric_constants
from loboo_stan.plan.endpoint import endpoint_of

_CHANCE = 1e-2
"""A match is refused if an unrelated column would give it less often than this."""
_CHANCE_FOR_CONSTANTS = 1e-6
"""A constant is normally written before the outcomes are known."""


def check(
    plan: Plan,
    cells: Cells,
    outcome: Floats,
    size: Floats,
    control: ControlArms | None = None,
    descriptives: Mapping[str, Floats] | None = None,
) -> None:
    check_size(plan, cells, size)
    distinct = len(set(outcome.tolist()))
    if distinct < 2 or np.isnan(outcome + size).any():
        return
    # Where few respond, a column that restates a size follows the non-responders.
    visible = [size] if control is None else [size, control.outcome, control.size]
    with np.errstate(all="ignore"):
        disguises = endpoint_of(plan).disguises(outcome, size)
        disguises |= {
            description: hidden
            for description, hidden in _derived(plan, outcome, size, control, descriptives or {})
            if len(np.unique(hidden[np.isfinite(hidden)])) > 2
        }
        for name, values, is_constant in _known(plan, cells):
            limit = _CHANCE_FOR_CONSTANTS if is_constant else _CHANCE
            for description, hidden in disguises.items():
                exact = distinct > 2 and not is_constant and _is_multiple(values, hidden)
                if exact or (
                    _chance(values, hidden) < limit
                    and all(limit <= _chance(values, known) for known in visible)
                ):
                    problem = f"it is kept, but equals {description}, up to scale and rounding."
                    key = "`baskets`" if is_constant else "holdout.keep"
                    remedy = f"It gives a held-out outcome away: remove it from {key}."
                    cells.complain(None, name, problem, remedy)
                    break


def _derived(
    plan: Plan,
    outcome: Floats,
    size: Floats,
    control: ControlArms | None,
    descriptives: Mapping[str, Floats],
) -> Iterator[tuple[str, Floats]]:
    """What else a table of ratios, of two arms or of survival times tends to hold."""
    for name, values in descriptives.items():
        if name.endswith(("mean", "events", "km_median", "km_rate")):
            yield f"the {name} of the patients", values
    if endpoint_of(plan).logged_outcome:
        yield "the ratio", np.exp(outcome)
        yield "one over the ratio", np.exp(-outcome)
    if control is None:
        return
    yield "the events of both arms", outcome + control.outcome
    yield "the rate of both arms", (outcome + control.outcome) / (size + control.size)
    yield "the difference in rates", outcome / size - control.outcome / control.size
    has_zero = (outcome == 0) | (control.outcome == 0)
    has_zero |= (outcome == size) | (control.outcome == control.size)
    corrections = {"": 0 * size, " with ½ for empty cells": has_zero / 2, " with ½ added": 0.5}
    for corrected, added in corrections.items():
        treated, other = outcome + added, control.outcome + added
        ratios = {"rate": treated / (size + 2 * added) * (control.size + 2 * added) / other}
        if plan.endpoint.type == "binomial":
            odds = other / (control.size - control.outcome + added)
            ratios["odds"] = treated / (size - outcome + added) / odds
        for kind, ratio in ratios.items():
            yield f"the {kind} ratio{corrected}", ratio
            yield f"the log {kind} ratio{corrected}", np.log(ratio)


def check_size(plan: Plan, cells: Cells, size: Floats) -> None:
    """Under a design, the size of a basket that stopped early tells its outcome."""
    if plan.design is None or not size.any() or np.isnan(size).any():
        return
    planned: float | str | Floats = plan.design.size
    if isinstance(name := planned, str):
        baskets, labels = listed_baskets(plan), cells.columns[analysed_names(plan)[0]]
        planned = np.array([baskets.get(label, {}).get(name, np.nan) for label in labels])
    if (size == planned).all():
        return
    for name, values, is_constant in _known(plan, cells):
        if not is_constant and _is_multiple(values, size):
            problem = "it is kept, but restates the size, which tells where a basket stopped."
            remedy = "Use the planned size, as a constant of `baskets`."
            cells.complain(None, name, problem, remedy)


def _known(plan: Plan, cells: Cells) -> Iterator[tuple[str, Floats, bool]]:
    """What a held-out fit may see, under each reading of its numbers, and whether it is constant.

    Constant references are passed over: an outcome that meets its null value is no leak.
    """
    label, _, size = analysed_names(plan)
    stated, baskets = constants(plan), listed_baskets(plan)
    for name in plan.holdout.keep:
        if name != size and name not in stated:
            for values in column_readings(cells.columns[name]):
                yield name, values, False
    used = {
        use.column for use in column_uses(plan) if use.purpose in ("covariate", "weight", "program")
    }
    for name in sorted(used & numeric_constants(plan)):
        given = [baskets.get(basket, {}).get(name, np.nan) for basket in cells.columns[label]]
        yield name, np.array(given), True


def _is_multiple(values: Floats, hidden: Floats) -> bool:
    defined = np.isfinite(hidden)
    values, hidden = values[defined], hidden[defined]
    if not hidden.any():
        return False
    factor = (values @ hidden) / (hidden @ hidden)
    return bool(np.ptp(values) > 0 and np.allclose(values, factor * hidden, rtol=1e-9, atol=0))


def _chance(values: Floats, hidden: Floats) -> float:
    """Roughly how often an unrelated column would be `hidden`, rescaled and rounded as `values` is.

    Each distinct value falls within its last digit of a given number with a chance of that digit
    over the column's range. A fitted parameter uses up one value, and costs a factor of ten.
    """
    defined = np.isfinite(hidden)
    values, hidden = values[defined], hidden[defined]
    distinct = np.unique(values, return_index=True)[1]
    if len(distinct) < 3 or not np.isfinite(values).all() or not hidden.any():
        return 1.0
    unit = np.maximum(last_digits(values), 1e-6 * abs(values))  # as from single precision
    unit[values == 0] = unit[values != 0].max()
    shares = np.sort(unit[distinct] / (np.ptp(values) + unit[distinct]))
    for parameters, fitted in _rescalings(values, hidden, unit):
        # A fitted line is not quite the true one, so it may miss by more than half a digit.
        if (abs(values - fitted) <= unit * (0.75 if parameters else 0.5 + 1e-9)).all():
            return float(shares[parameters:].prod()) * 10**parameters
    return 1.0


def _rescalings(values: Floats, hidden: Floats, unit: Floats) -> Iterator[tuple[int, Floats]]:
    """`hidden` times a power of ten, then times any number, then on any straight line."""
    for version in (hidden, -hidden, 1 - hidden):
        yield 0, version * 10.0 ** np.round(np.log10(abs(values).sum() / abs(version).sum()))
    scaled = hidden / abs(hidden).max()
    for design in (scaled[:, None], np.column_stack([scaled, np.ones(len(hidden))])):
        yield design.shape[1], design @ np.linalg.lstsq(design / unit[:, None], values / unit)[0]
