"""The estimates and decisions from the fit to all baskets, with the models side by side."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Column, Paragraph, Table
from loboo_stan.report.document.text import sentence_case
from loboo_stan.report.rounding import MISSING
from loboo_stan.report.sections import decisions, design, outcomes, whole_trial
from loboo_stan.report.sections.view import View


def blocks(view: View) -> Iterator[Block]:
    if found := list(tables(view)):
        decides = bool(view.model.full_fit and view.model.full_fit.decisions)
        rule = f" {design.decision_rule(view.plan)}" * decides
        yield Paragraph(f"These come from the fit to all baskets, with nothing held out.{rule}")
        yield from found


def tables(view: View) -> Iterator[Table]:
    fits = {each.name: fit for each in view.every if (fit := each.model.full_fit)}
    if not fits:
        return
    view = view.under(next(iter(fits)))
    scale, decided = view.scale, fits[view.name].decisions
    own = [*outcomes.own_estimates(view), whole_trial.pooled(view)]
    new = dict.fromkeys(name for each in view.every for name in whole_trial.new_baskets(each))
    credible = f"Posterior median ({view.interval('credible')})"
    columns = [
        words("Basket", [*view.labels, whole_trial.WHOLE_TRIAL, *new]),
        *outcomes.data_columns(view, total=True),
        *outcomes.kaplan_meier(view) * (view.baskets.control is not None),
        numbers(f"Observed ({view.level} CI)", _or_missing(scale.cells(own), len(view.labels))),
    ]
    for name, fit in fits.items():
        each = view.under(name)
        cells = scale.cells(
            [*fit.effects, whole_trial.modelled(each), *map(whole_trial.new_baskets(each).get, new)]
        )
        several = view.several_models
        columns.append(Column(name, cells, group=credible) if several else Column(credible, cells))
    notes = [
        outcomes.data_note(view),
        f"CI: {view.endpoint.wording.own_interval} confidence interval.",
        whole_trial.note(*view.every),
    ]
    alone = bool(decided) and not view.several_models
    if alone:
        columns += decisions.threshold_columns(view, decided) + decisions.columns(view, decided)
        notes.append(decisions.meaning(view, decided))
    yield _without_empty_rows(
        Table(
            f"{sentence_case(scale.name)} of each basket" + ", and the decision" * alone,
            columns,
            [" ".join(filter(None, notes)), *decisions.notes(decided) * alone],
        ),
        len(view.labels),
    )
    if view.several_models:
        cases = {name: (view.under(name), fit.decisions) for name, fit in fits.items()}
        yield from decisions.side_by_side("Decisions under each model", cases)


def _or_missing(cells: list[str], baskets: int) -> list[str]:
    return [cell or MISSING for cell in cells[:baskets]] + cells[baskets:]


def _without_empty_rows(table: Table, baskets: int) -> Table:
    """Columns may end early, and a total that none of them has is left out."""
    count = len(table.columns[0].cells)
    padded = [[*column.cells, *[""] * (count - len(column.cells))] for column in table.columns]
    kept = [row for row in range(count) if any(cells[row] for cells in padded[1:])]
    columns = [
        replace(column, cells=[cells[row] for row in kept])
        for column, cells in zip(table.columns, padded, strict=True)
    ]
    return replace(table, columns=columns, totals=len(kept) - baskets)
