"""Counting baskets from patients. The subjects alone decide who is in a denominator."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from loboo_stan import limits
from loboo_stan.baskets.basket_rows import known_columns, numeric_columns
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request
from loboo_stan.baskets.numerals import MISSING, notation_of
from loboo_stan.baskets.patients import selection
from loboo_stan.baskets.patients.summaries import CODED, SUMMARIES, TEXTUAL, Outcomes
from loboo_stan.baskets.protocol import check_constants
from loboo_stan.baskets.table import Baskets, FlowStep, Origin
from loboo_stan.baskets.validation import check_one_spelling, validated
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.numerics.arrays import Ints
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import PATIENT_ROLES, headers_by_role
from loboo_stan.plan.constants import constants
from loboo_stan.plan.data import Patients
from loboo_stan.plan.mistakes import KeyPath, dotted, listed, quoted, refuse

_POPULATION = ("data", "patients", "population")
_WHERE = ("data", "patients", "records", "where")
_POPULATION_FLAGS = ("SAFFL", "ITTFL", "FASFL", "PPROTFL", "RANDFL", "EFFFL")


def _outcome_roles(plan: Plan) -> tuple[str, ...]:
    return PATIENT_ROLES[ENDPOINTS[plan.endpoint.type].patient_summary]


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
    if rules.records is None:
        both = Request(subjects | outcomes, (*extras, *constants(plan)), of_patients=True)
        return both, both
    records = outcomes | dict.fromkeys(rules.records.where, _WHERE)
    return Request(subjects, list(constants(plan)), of_patients=True), Request(
        records, extras, of_patients=True, key=dotted(_WHERE[:-1])
    )


def to_baskets(plan: Plan, rules: Patients, everyone: Cells, all_records: Cells | None) -> Baskets:
    endpoint, headers = ENDPOINTS[plan.endpoint.type], headers_by_role(plan)
    patient = headers["patient"]
    flow = [FlowStep(f"Rows read from {everyone.file}", len(everyone))]
    subjects = _population(rules, everyone, patient, flow)
    basket, basket_rows = _group(plan, subjects)
    check_constants(plan, subjects)
    records, record_basket = subjects, basket
    if all_records is not None:
        basket_of = dict(zip(subjects.columns[patient], basket.tolist(), strict=True))
        records = _records(rules, all_records, patient, basket_of, everyone, flow)
        record_basket = np.array([basket_of[p] for p in records.columns[patient]], dtype=int)
    refuse(everyone.faults)

    evaluable = _evaluable(plan, rules, records)
    unevaluable = _reasons(records, evaluable, headers.get("response"))
    if all_records is not None:
        unevaluable = {"no record": len(subjects) - len(records)} | unevaluable
    counted = record_basket[evaluable] if rules.missing == "exclude" else basket
    flow += _account(rules, unevaluable, len(counted))
    if rules.missing == "keep" and not rules.responders and sum(evaluable) < len(subjects):
        _complain_of_missing(subjects, records, evaluable, patient)
    labels = basket_rows.columns[headers["basket"]]
    sizes = np.bincount(counted, minlength=len(labels)).astype(float)
    outcomes = Outcomes(
        records.select(evaluable),
        record_basket[evaluable],
        labels,
        sizes,
        headers,
        rules,
        endpoint,
        flow,
    )
    outcome, size = SUMMARIES[endpoint.patient_summary](outcomes)
    refuse(everyone.faults)
    notation = notation_of(basket_rows, numeric_columns(plan, basket_rows))
    return replace(
        validated(plan, basket_rows, outcome, size, notation), origin=Origin(flow=tuple(flow))
    )


def _population(rules: Patients, everyone: Cells, patient: str, flow: list[FlowStep]) -> Cells:
    flags = [name for name in everyone.header if name.strip().upper() in _POPULATION_FLAGS]
    if flags and rules.population is None:
        problem = f"the table has the population flags {listed(flags)}, and the plan applies none."
        everyone.complain(None, None, problem, f"Set {dotted(_POPULATION)}; {{}} counts everyone.")
    subjects = selection.apply_filters(everyone, rules.population or {}, flow, "Excluded")
    if selection.has_one_parameter(subjects, dotted(_POPULATION)):
        selection.check_one_row_each(subjects, patient, dotted(_POPULATION))
    flow.append(FlowStep("Patients in the population", len(subjects)))
    return subjects


def _group(plan: Plan, subjects: Cells) -> tuple[Ints, Cells]:
    """Each subject's basket, numbered in order of appearance, and each basket's first row."""
    column = headers_by_role(plan)["basket"]
    labels = subjects.columns[column]
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    if len(numbers) > limits.BASKETS:
        problem = f"{len(numbers):,} baskets are above the limit of {limits.BASKETS:,}."
        subjects.complain(None, column, problem, "See whether this is the column of baskets.")
        refuse(subjects.faults)
    basket = np.array([numbers[label] for label in labels], dtype=int)
    is_first = np.zeros(len(basket), dtype=bool)
    is_first[np.unique(basket, return_index=True)[1]] = True
    basket_rows = subjects.select(is_first.tolist())
    check_one_spelling(basket_rows, column)
    for name in known_columns(plan):
        firsts = dict(zip(numbers, basket_rows.columns[name], strict=True))
        for row, (label, value) in enumerate(zip(labels, subjects.columns[name], strict=True)):
            if firsts.get(label, value) != value:
                problem = f"the basket {quoted(label)} has {listed([firsts.pop(label), value])}."
                subjects.complain(
                    row, name, problem, "A model can use only what is the same throughout a basket."
                )
    return basket, basket_rows


def _records(
    rules: Patients,
    records: Cells,
    patient: str,
    analysed: dict[str, int],
    everyone: Cells,
    flow: list[FlowStep],
) -> Cells:
    flow.append(FlowStep(f"Records read from {records.file}", len(records)))
    chosen = selection.apply_filters(
        records, rules.records.where if rules.records else {}, flow, "Records excluded"
    )
    used = selection.records_of(chosen, patient, analysed, everyone.columns[patient])
    flow.append(
        FlowStep("Records excluded: the patient is not in the population", len(chosen) - len(used))
    )
    flow.append(FlowStep("Records used", len(used)))
    if selection.has_one_parameter(used, dotted(_WHERE)):
        selection.check_one_row_each(used, patient, dotted(_WHERE))
    if analysed and not used and not records.faults:
        records.complain(
            None,
            None,
            "no patient in the population has a record.",
            "See whether the file is complete.",
        )
    return used


def _evaluable(plan: Plan, rules: Patients, records: Cells) -> list[bool]:
    headers = headers_by_role(plan)
    # `NA` and `None` can be response categories, so there only blanks are missing of themselves.
    absent = {"", ".", *rules.not_evaluable} | (set() if rules.responders else MISSING)
    columns = [records.columns[headers[role]] for role in _outcome_roles(plan)]
    return [absent.isdisjoint(values) for values in zip(*columns, strict=True)]


def _reasons(records: Cells, evaluable: list[bool], response: str | None) -> dict[str, int]:
    """How many records have no evaluable outcome, by their value where that is a category."""
    if response is None:
        return {"no evaluable outcome": evaluable.count(False)}
    pairs = zip(records.columns[response], evaluable, strict=True)
    counts = Counter(value for value, is_evaluable in pairs if not is_evaluable)
    return {f"not evaluable, {response} is {quoted(v)}": counts[v] for v in sorted(counts)}


def _account(rules: Patients, unevaluable: dict[str, int], counted: int) -> list[FlowStep]:
    total = FlowStep("Patients counted", counted)
    if rules.missing == "exclude":
        return [*(FlowStep(f"Excluded: {why}", n) for why, n in unevaluable.items()), total]
    kept = unevaluable.items() if rules.responders else ()
    return [total, *(FlowStep(f"Of these, non-responders: {why}", n) for why, n in kept)]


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
