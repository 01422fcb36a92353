"""Ratios, and telling them from differences. One taken for the other turns decisions round."""

from collections.abc import Mapping

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import last_digit, last_digits
from loboo_stan.numerics.arrays import Bools, Floats
from loboo_stan.plan.mistakes import refuse

_ROUNDING_VARIANCE = 1 / 12 + 2 / 48
"""Of an estimate less its interval's midpoint, in squared units of the last digit."""
_MOST_FROM_ONE_ROW = 3.0
_RATIOS_ABOVE, _DIFFERENCES_BELOW = 1.0, -3.0
_STEADY_ROWS, _STEADY_SHARE = 3, 0.75

_LOGGED_BELOW = -6.0
OFF_CENTRE = 0.02
"""The share of its width by which a Wald interval may miss its estimate, beyond rounding."""
_MOST_OFF_CENTRE = 0.1
"""The same for exact and profile intervals, whose width still tells a standard error."""
_COARSE = 0.1
_ROWS_NAMED = 10

STATE_RATIO = "For hazard, odds or risk ratios, add `scale: ratio` to `endpoint`."
_REMEDY = f"{STATE_RATIO} If they are not ratios, add `scale: difference`."
_UNLOG = "Give ratios as published, not their logs. For differences, use `scale: difference`."


def logged(
    cells: Cells, headers: Mapping[str, str], values: Mapping[str, Floats], *, screened: bool
) -> tuple[dict[str, Floats], Floats | float]:
    """`values` by role with each ratio as its log, and the rounding of the log estimates."""
    ratios = {
        role: values[role].copy() for role in ("estimate", "lower", "upper") if role in values
    }
    for role, column in ratios.items():
        if negative := np.flatnonzero(column < 0).tolist():
            problem = f"{column[negative[0]]:g} cannot be a ratio, so these may be logs already."
            cells.complain(negative[0], headers[role], problem, _UNLOG)
            refuse(cells.faults)
        for row in np.flatnonzero(column == 0).tolist():
            remedy = "Give more digits or, if an arm had no events, the counts of both arms."
            cells.complain(row, headers[role], "a ratio of 0 has no log.", remedy)
            column[row] = np.nan
    if screened and len(ratios) == 3:
        _check_intervals(cells, headers, *ratios.values())
    rounding = last_digit(*ratios.values()) / ratios["estimate"] if "estimate" in ratios else 0.0
    return {**values, **{role: np.log(column) for role, column in ratios.items()}}, rounding


def _check_intervals(
    cells: Cells, headers: Mapping[str, str], estimate: Floats, lower: Floats, upper: Floats
) -> None:
    usable = np.isfinite(estimate) & (lower < upper)
    if not usable.any():
        return
    digit, given = last_digit(estimate, lower, upper), np.array([estimate, lower, upper])
    centred = abs(estimate - (lower + upper) / 2)[usable] <= 1.001 * digit + 1e-12 * upper[usable]
    if centred.all() and _log_likelihood_ratios(*given[:, usable]).sum() < _LOGGED_BELOW:
        problem = "these look like logs or differences: each lies halfway between its ends."
        cells.complain(None, headers["estimate"], problem, _UNLOG)
        refuse(cells.faults)

    def named(rows: Bools) -> str:
        lines = [str(cells.lines[row]) for row in np.flatnonzero(rows).tolist()]
        return ", ".join(lines[:_ROWS_NAMED]) + " and others" * (len(lines) > _ROWS_NAMED)

    width = np.log(upper) - np.log(lower)
    off_centre = abs(np.log(estimate) - np.log(lower) - width / 2)
    off_centre -= np.array([0.5, 0.25, 0.25]) @ (_rounded_to(given) / given)
    outside = (estimate < lower) | (estimate > upper)
    refused = usable & (outside | (off_centre > _MOST_OFF_CENTRE * width))
    for row in np.flatnonzero(refused).tolist():
        middle = np.exp(np.log(lower[row]) + width[row] / 2)
        problem = (
            f"{estimate[row]:g} is far from {middle:.3g}, its interval's middle on a log scale."
        )
        remedy = "Correct the row. If it is right, give the standard errors of the logs as `se`."
        cells.complain(row, headers["estimate"], problem, remedy)
    if (lopsided := usable & ~refused & (off_centre > OFF_CENTRE * width)).any():
        cells.notes.append(
            f"Rows of {cells.file} whose interval is not symmetric on the log scale: "
            f"{named(lopsided)}. It is mistyped, or not a Wald interval, and then its width gives "
            "the standard error only roughly."
        )
    if (coarse := usable & (digit / 2 * (1 / lower + 1 / upper) > _COARSE * width)).any():
        cells.notes.append(
            f"Rows of {cells.file} where rounding can move the standard error by over "
            f"{_COARSE:.0%}: {named(coarse)}. Give more digits if you have them."
        )


def _rounded_to(given: Floats) -> Floats:
    """Each number's last place: its row's finest, or coarser where two figures are shown."""
    own = np.array([last_digits(column) for column in given])
    second_figure = 10.0 ** (np.floor(np.log10(given)) - 1)
    return np.minimum(own, np.maximum(own.min(axis=0), second_figure))


def refuse_unlogged(
    cells: Cells, column: str, estimate: Floats, lower: Floats, upper: Floats
) -> None:
    usable = np.isfinite(estimate) & (lower < upper)
    estimate, lower, upper = estimate[usable], lower[usable], upper[usable]
    if not usable.any() or min(lower.min(), estimate.min()) <= 0:
        return
    by_row = _log_likelihood_ratios(estimate, lower, upper)
    steady = np.count_nonzero(by_row > 1e-6) >= max(_STEADY_ROWS, _STEADY_SHARE * len(by_row))
    if steady or by_row.sum() > _RATIOS_ABOVE:
        problem = "these look like ratios: they lie nearer their intervals' geometric midpoints."
        cells.complain(None, column, problem, _REMEDY)
        refuse(cells.faults)
    if by_row.sum() > _DIFFERENCES_BELOW:
        cells.notes.append(
            "The estimates are read as means or differences, but their intervals are too narrow "
            f"to tell them from ratios. {_REMEDY}"
        )


def _log_likelihood_ratios(estimate: Floats, lower: Floats, upper: Floats) -> Floats:
    """Of a geometric against an arithmetic midpoint, with rounding as the only error."""
    unit = np.maximum(last_digit(estimate, lower, upper), 1e-12 * upper)
    arithmetic = (estimate - (lower + upper) / 2) / unit
    geometric = (estimate - np.sqrt(lower) * np.sqrt(upper)) / unit
    by_row: Floats = (arithmetic**2 - geometric**2) / (2 * _ROUNDING_VARIANCE)
    return by_row.clip(-_MOST_FROM_ONE_ROW, _MOST_FROM_ONE_ROW)
