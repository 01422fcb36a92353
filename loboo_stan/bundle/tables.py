"""The nested results as flat rows, for baskets.csv and for DataFrames."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import is_dataclass

from loboo_stan.baskets.spreadsheet import as_text
from loboo_stan.baskets.table import Baskets
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.records.held_out import END_SIZES

Cell = str | float | bool | None
Row = dict[str, Cell]
LIST_SEPARATOR = "; "
_LISTS_OF_TEXT = ("prior_only", "baskets", "held_out", "problems", "failures")
_OPTIONAL_RECORDS = (
    "distribution",
    "decision",
    "coverage",
    "full_fit",
    "kfold",
    "cross_check",
    "program",
)
_OF_A_FULL_FIT = ("new_theta", "new_effect", "typical", "mu_check")
_OF_A_DESIGN = ("followed_design", "stopped", *END_SIZES)


def flat(record: object, prefix: str = "") -> Row:
    """A record's plain fields, each numerical error in a column `FIELD_mcse` beside its value."""
    if not is_dataclass(record):
        return {}
    errors = getattr(record, "mcse", None)
    row: Row = {}
    for name, value in vars(record).items():
        if name in _LISTS_OF_TEXT and all(isinstance(item, str) for item in value):
            row[prefix + name] = LIST_SEPARATOR.join(value)
        elif isinstance(value, str | int | float) or (
            value is None
            and (
                name not in _OPTIONAL_RECORDS + _OF_A_FULL_FIT + _OF_A_DESIGN
                or name in (errors or ())
            )
        ):
            row[prefix + name] = value
        if isinstance(errors, dict) and name in errors:
            row[f"{prefix}{name}_mcse"] = errors[name]
    return row


def rows_by_model(results: Results, part: Callable[[ModelResults], Iterable]) -> Iterator[Row]:
    for name, model in results.models.items():
        yield from ({"model": name, **flat(record)} for record in part(model))


def held_out_rows(results: Results) -> Iterator[Row]:
    return rows_by_model(results, lambda model: model.baskets)


def total_rows(results: Results) -> Iterator[Row]:
    for name, model in results.models.items():
        yield {"model": name, **_without(flat(model), "baskets"), **flat(model.coverage)}


def parameter_rows(results: Results) -> Iterator[Row]:
    for name, model in results.models.items():
        if fit := model.full_fit:
            coefficients = {f"beta[{column}]": value for column, value in fit.coefficients.items()}
            new = {"new_theta": fit.new_theta, "new_effect": fit.new_effect}
            shared = model.program.parameters if model.program else {"mu": fit.mu, "tau": fit.tau}
            for parameter, summary in {**shared, **coefficients, **new}.items():
                if row := flat(summary):
                    yield {"model": name, "parameter": parameter, **row}


def approach_rows(results: Results) -> Iterator[Row]:
    for name, model in results.models.items():
        for ways in model.approaches:
            for approach, check in vars(ways).items():
                if row := flat(check):
                    yield {"model": name, "basket": ways.basket, "approach": approach, **row}


def diagnostic_rows(results: Results) -> Iterator[Row]:
    for name, model in results.models.items():
        for fit in model.diagnostics:
            tries = [{"try": number, **flat(one)} for number, one in enumerate(fit.tries, 1)]
            yield from ({"model": name, **flat(fit), **one} for one in tries or [{}])


def cross_check_rows(results: Results) -> Iterator[Row]:
    return rows_by_model(results, lambda m: m.cross_check.differences if m.cross_check else ())


def sensitivity_rows(results: Results) -> Iterator[Row]:
    for alternative in results.sensitivity.alternatives if results.sensitivity else ():
        for basket in alternative.baskets:
            yield _without(flat(alternative), "baskets") | _with_decision(basket, basket.decision)


def influence_rows(results: Results) -> Iterator[Row]:
    for influence in results.sensitivity.influence if results.sensitivity else ():
        yield _with_decision(influence, influence.decision)


def effect_rows(results: Results) -> Iterator[Row]:
    for name, model in results.models.items():
        for basket, row in _full_fit_by_basket(model).items():
            yield {"model": name, "basket": basket, **row}


def course_rows(results: Results) -> Iterator[Row]:
    for course in results.stopping.baskets if results.stopping else ():
        yield _without(vars(course), "bounds")


def basket_rows(results: Results, baskets: Baskets) -> Iterator[Row]:
    """Every model and basket, also where a fit failed or only PSIS scores were asked for."""
    interim = {  # it is the primary model's, whose rows come first
        each.basket: _without(flat(each, "interim_"), "interim_basket")
        for each in (results.interim.baskets if results.interim else ())
    }
    beside = _beside_the_outcome(baskets)
    for name, model in results.models.items():
        checks = {check.basket: flat(check) for check in model.baskets}
        groups = {basket: group for group in model.groups for basket in group.baskets}
        scores = {score.fold: _without(flat(score, "psis_"), "psis_fold") for score in model.psis}
        full_fit, courses = (
            _full_fit_by_basket(model),
            {r["basket"]: r for r in course_rows(results)},
        )
        for label, observed, size in zip(
            baskets.labels, baskets.outcome.tolist(), baskets.size.tolist(), strict=True
        ):
            row: Row = {"model": name, "basket": label, "engine": model.engine}
            row |= {"observed": observed, "size": size} | beside[label] | checks.get(label, {})
            if model.program is not None:
                row["unsupported"] = LIST_SEPARATOR.join(model.program.unsupported.get(label, ()))
            row |= courses.get(label, {})
            if group := groups.get(label):
                row["group"] = group.group
                row |= {"group_log_score": group.log_score}
                row |= {"group_log_score_mcse": group.mcse.get("log_score")}
            row |= scores.get(group.group if group else label, {})
            yield row | full_fit.get(label, {}) | interim.pop(label, {})


def _beside_the_outcome(baskets: Baskets) -> dict[str, Row]:
    control = baskets.control
    arm = {"control_observed": control.outcome, "control_size": control.size} if control else {}
    columns = {name: values.tolist() for name, values in {**arm, **baskets.descriptives}.items()}
    return {
        label: {
            name: None if math.isnan(each[row]) else each[row] for name, each in columns.items()
        }
        for row, label in enumerate(baskets.labels)
    }


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Every key, with one that only later rows have placed after its neighbour in those rows."""
    columns: list[str] = []
    for keys in dict.fromkeys(tuple(row) for row in rows):
        place = 0
        for key in keys:
            if key not in columns:
                columns.insert(place, key)
            place = columns.index(key) + 1
    return columns


def as_csv(rows: Iterable[Row]) -> bytes:
    table = list(rows)
    columns = columns_of(table)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in table)
    return text.getvalue().encode()


def _cell(value: Cell) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    return as_text(value) if isinstance(value, str) else repr(float(value)).removesuffix(".0")


def _without(row: Row, name: str) -> Row:
    return {key: value for key, value in row.items() if key != name}


def _with_decision(record: object, decision: object) -> Row:
    return flat(record) | _without(flat(decision, "decision_"), "decision_basket")


def _full_fit_by_basket(model: ModelResults) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    if (fit := model.full_fit) is not None:
        parts: dict[str, Sequence] = {
            "effect_": fit.effects,
            "theta_": fit.theta,
            "unborrowed_": fit.unborrowed,
            "exchangeable_": fit.exchangeable,
            "decision_": fit.decisions,
        }
        for prefix, records in parts.items():
            for record in records:
                cells = _without(flat(record, prefix), f"{prefix}basket")
                rows.setdefault(record.basket, {}).update(cells)
    return rows
