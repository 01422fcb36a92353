"""Each patient's time, and whether it ended in the event."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import MISSING, column_readings, notation_of, read_numbers
from loboo_stan.baskets.patients.codes import loosely, truth
from loboo_stan.numerics.arrays import Bools, Floats, Ints
from loboo_stan.plan.mistakes import listed, quoted, refuse

_OF_ANYTHING = ("unit", "units")
_OF_TIME = re.compile(r"hour|day|week|month|year", re.IGNORECASE)
_FLAGS = {
    "event": "Write 1 for an event and 0 for censoring.",
    "censored": "Write 0 for an event and a positive number for censoring.",
}


@dataclass(frozen=True)
class FollowUp:
    time: Floats
    event: Bools

    def __getitem__(self, rows: Ints) -> "FollowUp":
        return FollowUp(self.time[rows], self.event[rows])

    def censored_before(self, landmark: float) -> Bools:
        return ~self.event & (self.time < landmark)

    def free_at(self, landmark: float) -> Bools:
        return (self.time > landmark) | (~self.event & (self.time == landmark))


NO_FOLLOW_UP = FollowUp(np.zeros(0), np.zeros(0, dtype=bool))


def unit_columns(time: str) -> tuple[str, ...]:
    """Where a table may state each row's unit: ADaM's AVALU beside AVAL, or in plain words."""
    return f"{time}U", f"{time}_unit", "time_unit", *_OF_ANYTHING


def flag_role(headers: Mapping[str, str]) -> str:
    return "event" if "event" in headers else "censored"


def read_follow_up(cells: Cells, headers: Mapping[str, str]) -> FollowUp:
    name, role = headers["time"], flag_role(headers)
    _check_units(cells, name)
    time = read_numbers(cells, name, notation_of(cells, [name]))
    for row in np.flatnonzero(time < 0).tolist():
        remedy = "Correct it, or leave the patient out of the population."
        cells.complain(row, name, f"the time is {time[row]:g}, below 0.", remedy)
    flags = cells.columns[headers[role]]
    is_event = {text: _is_event(text, role) for text in dict.fromkeys(flags)}
    for text in (text for text, meaning in is_event.items() if meaning is None):
        problem = f"{quoted(text)} is neither an event nor censoring."
        cells.complain(flags.index(text), headers[role], problem, _FLAGS[role])
    refuse(cells.faults)
    return FollowUp(time, np.fromiter(map(is_event.__getitem__, flags), bool, len(flags)))


def _is_event(text: str, role: str) -> bool | None:
    numbers = [float(reading[0]) for reading in column_readings([text])]
    said = truth(text)
    if said is None and 0 in numbers:
        said = False
    elif said is None and (1 in numbers or (role == "censored" and any(n > 0 for n in numbers))):
        said = True
    return None if said is None else said == (role == "event")


def _check_units(cells: Cells, time: str) -> None:
    for column in (name for name in unit_columns(time) if name in cells.columns):
        stated = [text for text in dict.fromkeys(cells.columns[column]) if text not in MISSING]
        if column in _OF_ANYTHING:  # perhaps of a hospital
            stated = list(filter(_OF_TIME.match, stated))
        units = list({str(loosely(text)).removesuffix("s"): text for text in stated}.values())
        if len(units) > 1:
            problem = f"the times are in more than one unit: {listed(units)}."
            remedy = "Convert them to one, or choose one with a filter of data.patients."
            cells.complain(cells.columns[column].index(units[1]), column, problem, remedy)
