"""Counting baskets from patients. The subjects alone decide who is in a denominator."""

from dataclasses import replace
from itertools import compress

import numpy as np

from loboo_stan.baskets import disguises
from loboo_stan.baskets.basket_rows import known_columns, numeric_columns, proportions
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request
from loboo_stan.baskets.numerals import MISSING, notation_of
from loboo_stan.baskets.patients import account, cohorts, identifiers, selection
from loboo_stan.baskets.patients.responses import CODED, TEXTUAL, Meaning, classify
from loboo_stan.baskets.patients.summaries import SUMMARIES, Outcomes
from loboo_stan.baskets.table import Baskets, FlowStep, Origin
from loboo_stan.baskets.validation import validated
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import PATIENT_ROLES, headers_by_role
from loboo_stan.plan.constants import constants
from loboo_stan.plan.data import NO_OUTCOME, Patients
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, dotted, listed, quoted, refuse

_POPULATION = ("data", "patients", "population")
_WHERE = ("data", "patients", "records", "where")


def _outcome_roles(plan: Plan) -> tuple[str, ...]:
    return PATIENT_ROLES[endpoint_of(plan).patient_summary]


def requests(plan: Plan, rules: Patients) -> tuple[Request, Request]:
    """What to read from the subjects' table, and from the records' if there is one."""
    headers = headers_by_role(plan)

    def named(*roles: str) -> dict[str, KeyPath]:
        return {headers[role]: ("data", "columns", role) for role in roles}

    outcomes = named("patient", *_outcome_roles(plan))
    subjects = (
        named("basket", "patient")
        | known_columns(plan)
        | dict.fromkeys(rules.population or (), _POPULATION)
    )
    is_coded = headers.get("response", "").upper() == CODED
    extras = (selection.PARAMETER, TEXTUAL) if is_coded else (selection.PARAMETER,)
    of_subjects = Request(subjects, list(constants(plan)), proportions(plan), of_patients=True)
    if rules.records is None:
        both = replace(
            of_subjects, required=subjects | outcomes, optional=(*extras, *of_subjects.optional)
        )
        return both, both
    records = outcomes | dict.fromkeys(rules.records.where, _WHERE)
    return of_subjects, Request(records, extras, of_patients=True, key=dotted(_WHERE[:-1]))


def to_baskets(plan: Plan, rules: Patients, everyone: Cells, all_records: Cells | None) -> Baskets:
    endpoint, headers = endpoint_of(plan), headers_by_role(plan)
    patient = headers["patient"]
    flow = [FlowStep(f"Rows read from {everyone.file}", len(everyone))]
    subjects = _population(rules, everyone, patient, flow)
    basket, basket_rows = cohorts.group(plan, subjects)
    records, record_basket = subjects, basket
    if all_records is not None:
        basket_of = dict(zip(subjects.columns[patient], basket.tolist(), strict=True))
        records = _records(rules, all_records, patient, basket_of, everyone, flow)
        record_basket = np.fromiter(map(basket_of.__getitem__, records.columns[patient]), int)
    refuse(everyone.faults)

    evaluable, tally = _evaluable(plan, rules, records)
    if rules.missing == "keep" and not rules.responders and sum(evaluable) < len(subjects):
        _complain_of_missing(subjects, records, evaluable, patient)
    if rules.missing == "exclude" and records and not any(evaluable):
        problem = "no patient has an evaluable outcome, so all would be left out."
        records.complain(None, None, problem, "See whether data.columns names the right column.")
        refuse(records.faults)
    labels, evaluable_basket = basket_rows.columns[headers["basket"]], record_basket[evaluable]
    enrolled, measured = (np.bincount(b, minlength=len(labels)) for b in (basket, evaluable_basket))
    notes = [account.unevaluable_note(rules, labels, enrolled, measured)]
    if all_records is not None:
        unrecorded = {account.NO_RECORD: len(subjects) - len(records)}
        tally["not_evaluable"] = unrecorded | tally.get("not_evaluable", {})
    if len(records) < len(subjects):
        notes.append(account.no_record_note(subjects, records, patient))
    everyone.notes[:0] = notes
    counted = measured if rules.missing == "exclude" else enrolled
    flow += account.steps(rules, tally, int(counted.sum()))

    outcomes = Outcomes(
        records.select(evaluable),
        evaluable_basket,
        labels,
        counted.astype(float),
        headers,
        rules,
        endpoint,
    )
    outcome, size = SUMMARIES[endpoint.patient_summary](outcomes)
    refuse(everyone.faults)
    notation = notation_of(basket_rows, numeric_columns(plan, basket_rows))
    baskets = validated(plan, basket_rows, outcome, size, notation)
    disguises.check(plan, basket_rows, outcome, size)
    return replace(baskets, origin=Origin(flow=tuple(flow)))


def _require_rows(table: Cells) -> None:
    if not table:
        table.complain(None, None, "there are no rows under the header.", "Export it again.")
        refuse(table.faults)


def _population(rules: Patients, everyone: Cells, patient: str, flow: list[FlowStep]) -> Cells:
    key = dotted(_POPULATION)
    _require_rows(everyone)
    if rules.population is None and (flags := selection.population_flags(everyone.header)):
        problem = f"the table has the flags {listed(flags)}, and the plan applies none."
        everyone.complain(None, None, problem, f"Set {key}; {{}} counts everyone.")
        refuse(everyone.faults)
    filters = rules.population or {}
    subjects = selection.apply_filters(everyone, filters, flow, "Excluded", note_strays=True)
    subjects.refuse_flaws()
    if selection.has_one_parameter(subjects, key):
        identifiers.check_one_row_each(subjects, patient, key)
    flow.append(FlowStep("Patients in the population", len(subjects)))
    return subjects


def _records(
    rules: Patients,
    records: Cells,
    patient: str,
    analysed: dict[str, int],
    everyone: Cells,
    flow: list[FlowStep],
) -> Cells:
    _require_rows(records)
    flow.append(FlowStep(f"Records read from {records.file}", len(records)))
    chosen = selection.apply_filters(
        records, rules.records.where if rules.records else {}, flow, "Records excluded"
    )
    used = identifiers.records_of(chosen, patient, analysed, everyone.columns[patient])
    used.refuse_flaws()
    flow.append(
        FlowStep("Records excluded: the patient is not in the population", len(chosen) - len(used))
    )
    flow.append(FlowStep("Records used", len(used)))
    if selection.has_one_parameter(used, dotted(_WHERE)):
        identifiers.check_one_row_each(used, patient, dotted(_WHERE))
    if analysed and not used and not records.faults:
        records.complain(
            None,
            None,
            "no patient in the population has a record.",
            "See whether the file is complete.",
        )
    return used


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
    columns = [records.columns[headers[role]] for role in _outcome_roles(plan)]
    evaluable = [absent.isdisjoint(values) for values in zip(*columns, strict=True)]
    return evaluable, {"not_evaluable": {"no evaluable outcome": evaluable.count(False)}}


def _complain_of_missing(
    subjects: Cells, records: Cells, evaluable: list[bool], patient: str
) -> None:
    """A mean or a rate has no denominator in which a patient without a value could stay."""
    measured = set(compress(records.columns[patient], evaluable))
    remedy = "Fill it in, or set data.patients.missing: exclude to leave such patients out."
    for row, name in enumerate(subjects.columns[patient]):
        if name not in measured:
            subjects.complain(row, patient, f"the patient {quoted(name)} has no outcome.", remedy)
    refuse(subjects.faults)
