"""Counting baskets from patients. The subjects alone decide who is in a denominator."""

from dataclasses import replace

import numpy as np

from loboo_stan.baskets import control_arms, disguises
from loboo_stan.baskets.basket_rows import known_columns, numeric_columns, proportions
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats.grid import Request, folded
from loboo_stan.baskets.look_counts import look_columns
from loboo_stan.baskets.numerals import notation_of
from loboo_stan.baskets.patients import arms, cohorts, follow_up, identifiers, looks, selection
from loboo_stan.baskets.patients.evaluable import outcome_roles, outcomes_of
from loboo_stan.baskets.patients.responses import CODED, TEXTUAL
from loboo_stan.baskets.patients.summaries import SUMMARIES
from loboo_stan.baskets.table import Baskets, ControlArms, FlowStep, Origin
from loboo_stan.baskets.validation import validated
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import headers_by_role, patient_summary
from loboo_stan.plan.constants import constants
from loboo_stan.plan.data import Patients
from loboo_stan.plan.mistakes import KeyPath, dotted, listed, refuse

_POPULATION = ("data", "patients", "population")
_WHERE = ("data", "patients", "records", "where")


def _unread_arms(plan: Plan, rules: Patients) -> list[str]:
    """Columns that may hold arms, and that the plan makes no use of."""
    headers = headers_by_role(plan)
    named = (*headers.values(), *known_columns(plan), *constants(plan), *(rules.population or ()))
    used = set(map(folded, named))
    return [] if "arm" in headers else [n for n in arms.USUAL_COLUMNS if folded(n) not in used]


def requests(plan: Plan, rules: Patients) -> tuple[Request, Request]:
    """What to read from the subjects' table, and from the records' if there is one."""
    headers = headers_by_role(plan)

    def named(*roles: str) -> dict[str, KeyPath]:
        return {headers[role]: ("data", "columns", role) for role in roles}

    outcomes = named("patient", *outcome_roles(plan))
    subjects = (
        named("basket", "patient", *(("arm",) if "arm" in headers else ()))
        | known_columns(plan)
        | dict.fromkeys(rules.population or (), _POPULATION)
    )
    is_coded = headers.get("response", "").upper() == CODED
    extras: tuple[str, ...] = (selection.PARAMETER, TEXTUAL) if is_coded else (selection.PARAMETER,)
    if "time" in headers:
        extras += follow_up.unit_columns(headers["time"])
    optional = [*constants(plan), *look_columns(plan), *_unread_arms(plan, rules)]
    of_subjects = Request(subjects, optional, proportions(plan), of_patients=True)
    if rules.records is None:
        both = replace(
            of_subjects, required=subjects | outcomes, optional=(*extras, *of_subjects.optional)
        )
        return both, both
    records = outcomes | dict.fromkeys(rules.records.where, _WHERE)
    return of_subjects, Request(records, extras, of_patients=True, key=dotted(_WHERE[:-1]))


def to_baskets(plan: Plan, rules: Patients, everyone: Cells, all_records: Cells | None) -> Baskets:
    headers = headers_by_role(plan)
    patient = headers["patient"]
    unread_arms = [name for name in _unread_arms(plan, rules) if name in everyone.columns]
    for name in unread_arms:
        everyone.flaws.pop(name, None)
    flow = [FlowStep(f"Rows read from {everyone.file}", len(everyone))]
    subjects = _population(rules, everyone, patient, flow)
    group, basket_rows = cohorts.group(plan, subjects)
    labels = basket_rows.columns[headers["basket"]]
    arms.note_pooled(subjects, unread_arms, group)
    if "arm" in headers:
        group = group + len(labels) * arms.in_control(subjects, headers["arm"], rules, flow)
    records, record_group = subjects, group
    if all_records is not None:
        group_of = dict(zip(subjects.columns[patient], group.tolist(), strict=True))
        records = _records(rules, all_records, patient, group_of, everyone, flow)
        record_group = np.fromiter(map(group_of.__getitem__, records.columns[patient]), int)
    refuse(everyone.faults)

    outcomes = outcomes_of(plan, rules, subjects, group, records, record_group, labels, flow)
    summed = SUMMARIES[patient_summary(plan)](outcomes)
    refuse(everyone.faults)
    outcome, size = summed.outcome[0], summed.size[0]
    if len(summed.outcome) > 1:
        control: ControlArms | None = ControlArms(summed.outcome[1], summed.size[1])
    else:
        control = control_arms.control_arms(plan, basket_rows, {})
    basket_rows = looks.with_counts(plan, subjects, group, outcomes, basket_rows)
    notation = notation_of(basket_rows, numeric_columns(plan, basket_rows))
    baskets = validated(plan, basket_rows, outcome, size, notation, control, summed.descriptives)
    if not outcomes.has_arms:
        control_arms.note_shared(basket_rows, baskets)
    disguises.check(plan, basket_rows, outcome, size, control, summed.descriptives)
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
