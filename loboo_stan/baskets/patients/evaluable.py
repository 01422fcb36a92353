"""Which patients have an evaluable outcome, and what becomes of the others."""

from itertools import compress

import numpy as np

from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.numerals import MISSING
from loboo_stan.baskets.patients import account, follow_up
from loboo_stan.baskets.patients.outcomes import Outcomes
from loboo_stan.baskets.patients.responses import Meaning, classify
from loboo_stan.baskets.table import FlowStep
from loboo_stan.numerics.arrays import Bools, Ints
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import OUTCOME_ROLES, headers_by_role
from loboo_stan.plan.data import NO_OUTCOME, Patients
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import quoted, refuse


def outcome_roles(plan: Plan) -> tuple[str, ...]:
    return tuple(role for role in headers_by_role(plan) if role in OUTCOME_ROLES)


def outcomes_of(
    plan: Plan,
    rules: Patients,
    subjects: Cells,
    group: Ints,
    records: Cells,
    record_group: Ints,
    labels: list[str],
    flow: list[FlowStep],
) -> Outcomes:
    """Settles what becomes of patients with no evaluable outcome, and accounts for them."""
    headers = headers_by_role(plan)
    patient, endpoint = headers["patient"], endpoint_of(plan)
    recorded, tally = _evaluable(plan, rules, records)
    # Only a share of patients has a denominator in which one without an outcome could stay.
    can_stay = rules.missing == "keep" and endpoint.patient_summary == "responders"
    if rules.missing != "exclude" and not can_stay and sum(recorded) < len(subjects):
        _complain_of_missing(subjects, records, recorded, patient)
    if records and not any(recorded) and (rules.missing == "exclude" or "time" in headers):
        problem = "no patient has an evaluable outcome, so all would be left out."
        records.complain(None, None, problem, "See whether data.columns names the right column.")
        refuse(records.faults)
    cells, recorded_group = records.select(recorded), record_group[recorded]
    times, early = follow_up.NO_FOLLOW_UP, np.zeros(len(cells), dtype=bool)
    if "time" in headers:
        times = follow_up.read_follow_up(cells, headers)
    if rules.landmark is not None:
        if (early := times.censored_before(rules.landmark)).any() and rules.missing == "refuse":
            _complain_of_censored(cells, early, headers["time"], rules.landmark)
        for meaning, counts in account.at_landmark(times, rules.landmark).items():
            tally[meaning] = tally.get(meaning, {}) | counts

    shape = (2 if "arm" in headers else 1, len(labels))
    enrolled, measured = (
        np.bincount(each, minlength=shape[0] * shape[1]).reshape(shape)
        for each in (group, recorded_group[~early])
    )
    notes = [account.unevaluable_note(rules, labels, enrolled.sum(axis=0), measured.sum(axis=0))]
    if rules.records is not None:
        unrecorded = {account.NO_RECORD: len(subjects) - len(records)}
        tally["not_evaluable"] = unrecorded | tally.get("not_evaluable", {})
    if len(records) < len(subjects):
        notes.append(account.no_record_note(subjects, records, patient))
    subjects.notes[:0] = notes
    counted = measured if rules.missing == "exclude" else enrolled
    flow += account.steps(rules, tally, int(counted.sum()))
    if "time" in headers and rules.landmark is None:
        flow += account.event_steps(times, headers)
    return Outcomes(
        cells,
        recorded_group,
        labels,
        counted.astype(float),
        headers,
        rules,
        endpoint,
        times,
        ~early,
    )


def _evaluable(
    plan: Plan, rules: Patients, records: Cells
) -> tuple[list[bool], dict[Meaning, dict[str, int]]]:
    """Whether each record has an evaluable outcome, and the records' tally for the flow."""
    headers = headers_by_role(plan)
    if column := headers.get("response"):
        values, responses = records.columns[column], classify(records, column, rules)
        usable = {value for value, r in responses.items() if r.meaning != "not_evaluable"}
        return list(map(usable.__contains__, values)), account.by_code(column, values, responses)
    absent = {*MISSING, *NO_OUTCOME, *rules.not_evaluable}
    columns = [records.columns[headers[role]] for role in outcome_roles(plan)]
    evaluable = [absent.isdisjoint(values) for values in zip(*columns, strict=True)]
    return evaluable, {"not_evaluable": {"no evaluable outcome": evaluable.count(False)}}


def _complain_of_censored(cells: Cells, early: Bools, column: str, landmark: float) -> None:
    problem = f"{early.sum():,} of the patients were censored before the landmark of {landmark:g}."
    remedy = (
        "Set data.patients.missing: `keep` counts them as having had the event, and `exclude` "
        "leaves them out. Either tends to understate the rate; time_to_event allows for censoring."
    )
    cells.complain(int(early.argmax()), column, problem, remedy)
    refuse(cells.faults)


def _complain_of_missing(
    subjects: Cells, records: Cells, evaluable: list[bool], patient: str
) -> None:
    measured = set(compress(records.columns[patient], evaluable))
    remedy = "Fill it in, or set data.patients.missing: exclude to leave such patients out."
    for row, name in enumerate(subjects.columns[patient]):
        if name not in measured:
            subjects.complain(row, patient, f"the patient {quoted(name)} has no outcome.", remedy)
    refuse(subjects.faults)
