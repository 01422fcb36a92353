"""From the patients' evaluable outcomes to each basket's outcome and size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import notation_of, read_numbers
from loboo_stan.baskets.standard_errors import ESTIMATED
from loboo_stan.endpoints import Endpoint
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.plan.data import Patients
from loboo_stan.plan.mistakes import quoted, refuse


@dataclass(frozen=True)
class Outcomes:
    """One row for each patient who has an evaluable outcome."""

    cells: Cells
    basket: Ints
    labels: list[str]
    counted: Floats
    """The patients in each basket's denominator, evaluable or not."""
    headers: dict[str, str]
    rules: Patients
    endpoint: Endpoint

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.basket, weights=values, minlength=len(self.labels)).astype(float)

    def numbers(self, *roles: str) -> list[Floats]:
        names = [self.headers[role] for role in roles]
        notation = notation_of(self.cells, names)
        columns = [read_numbers(self.cells, name, notation) for name in names]
        refuse(self.cells.faults)
        return columns


def _responders(outcomes: Outcomes) -> tuple[Floats, Floats]:
    values = outcomes.cells.columns[outcomes.headers["response"]]
    responded = map(set(outcomes.rules.responders).__contains__, values)
    return outcomes.total(np.fromiter(responded, float, len(values))), outcomes.counted


def _mean(outcomes: Outcomes) -> tuple[Floats, Floats]:
    (values,), count = outcomes.numbers("value"), outcomes.counted
    with np.errstate(all="ignore"):
        mean = outcomes.total(values) / count
        errors = np.sqrt(
            outcomes.total((values - mean[outcomes.basket]) ** 2) / (count - 1) / count
        )
        # Equal values leave a spread of rounding error alone, which must not pass for precision.
        usable = np.isfinite(errors) & (errors > 1e-14 * abs(mean))
    for index in np.flatnonzero(~usable):
        problem = f"the basket {quoted(outcomes.labels[index])} has no standard error."
        remedy = "It needs two values that differ. Merge it, or leave it out of the population."
        outcomes.cells.complain(None, outcomes.headers["value"], problem, remedy)
    outcomes.cells.notes.append(
        f"Each estimate is a mean, and its standard error is sd / √n. {ESTIMATED}"
    )
    return mean, errors


def _events(outcomes: Outcomes) -> tuple[Floats, Floats]:
    events, exposure = outcomes.numbers("events", "exposure")
    for row, pair in enumerate(zip(events.tolist(), exposure.tolist(), strict=True)):
        for role, problem, remedy in outcomes.endpoint.row_faults(*pair):
            outcomes.cells.complain(row, outcomes.headers[role], problem, remedy)
    return outcomes.total(events), outcomes.total(exposure)


SUMMARIES: dict[str, Callable[[Outcomes], tuple[Floats, Floats]]] = {
    "responders": _responders,
    "mean": _mean,
    "events": _events,
}
