"""Survival times: which way round the flag is, and where a landmark applies."""

import re
from collections.abc import Iterator

from loboo_stan.plan.columns import data_of, patient_summary
from loboo_stan.plan.mistakes import Mistake, quoted
from loboo_stan.plan.schema import Plan

MARKS_CENSORING = re.compile(r"cnsr|^(is[ _]?)?censored$", re.IGNORECASE)
_MARKS_EVENTS = re.compile(r"(event|died|dead|death)s?", re.IGNORECASE)


def _sense(plan: Plan) -> Iterator[Mistake]:
    data = data_of(plan)
    if data.patients is None:
        return
    for role, header in data.columns.items():
        path = ("data", "columns", role)
        if role == "event" and MARKS_CENSORING.search(header):
            problem = f"in {quoted(header)}, 0 is an event and a positive value is censoring."
            yield Mistake(path, problem, f"Write `censored: {header:.60}`.")
        elif role == "censored" and _MARKS_EVENTS.fullmatch(header):
            problem = f"{quoted(header)} would be read with 0 as the event."
            yield Mistake(path, problem, f"Write `event: {header}`.")


def _landmark(plan: Plan) -> Iterator[Mistake]:
    patients = data_of(plan).patients
    if patients and patients.landmark is not None and patient_summary(plan) != "landmark":
        problem = f"the {plan.endpoint.type} endpoint has no landmark."
        remedy = "Remove it, or use the binomial endpoint."
        yield Mistake(("data", "patients", "landmark"), problem, remedy)


RULES = (_sense, _landmark)
