"""The keys that each scheme takes, and which columns may be known of a held-out basket."""

import re
from collections.abc import Iterator

from loboo_stan.plan.columns import Use, analysed_names, masked_names, uses_outside_models
from loboo_stan.plan.constants import constants
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, nearest, quoted, repeated
from loboo_stan.plan.scalars import number_remedy
from loboo_stan.plan.schema import Holdout, KFold, Plan

_MISTYPED_NUMBER = re.compile(r"[-+]?[0-9.,]+ ?%?")


def _masked(plan: Plan, column: str, path: KeyPath) -> list[Mistake]:
    if column not in masked_names(plan):
        return []
    problem = f"{quoted(column)} holds outcomes or patients, which a held-out fit must not see."
    return [Mistake(path, problem, "Use only what is known of a basket before its outcomes are.")]


def _not_a_column(plan: Plan, use: Use) -> list[Mistake]:
    takes_number = use.purpose in ("reference", "weight", "threshold", "mean", "sd")
    if (
        takes_number
        and _MISTYPED_NUMBER.fullmatch(use.column)
        and use.column not in plan.holdout.keep
    ):
        problem = f"{quoted(use.column)} is not a number."
        return [Mistake(use.path, problem, number_remedy(use.column))]
    if use.purpose in ("mean", "sd") and use.column not in (stated := constants(plan)):
        remedy = "Give a number, or give this name a value for each of `baskets`."
        if meant := nearest(use.column, list(stated)):
            remedy += f" Or did you mean {quoted(meant)}?"
        return [Mistake(use.path, f"{quoted(use.column)} is not a constant.", remedy)]
    return _masked(plan, use.column, use.path)


def unkept(plan: Plan, use: Use) -> Iterator[Mistake]:
    """Mistakes in a model's use of a column."""
    if mistakes := _not_a_column(plan, use):
        yield from mistakes
    elif use.column not in (
        known := [*plan.holdout.keep, *constants(plan), analysed_names(plan)[2]]
    ):
        remedy = (
            "Give it for each of `baskets`, or add it to holdout.keep "
            "if it is known of a basket before its outcomes are."
        )
        if meant := nearest(use.column, known):
            remedy += f" Or did you mean {quoted(meant)}?"
        yield Mistake(use.path, f"the column {quoted(use.column)} is not kept.", remedy)


def _keep(plan: Plan) -> Iterator[Mistake]:
    if twice := repeated(plan.holdout.keep):
        yield Mistake(("holdout", "keep"), f"repeats {listed(twice)}.", "List each column once.")
    for index, column in enumerate(plan.holdout.keep):
        yield from _masked(plan, column, ("holdout", "keep", index))


def _other_columns(plan: Plan) -> Iterator[Mistake]:
    for use in uses_outside_models(plan):
        yield from _not_a_column(plan, use)


def _scheme(plan: Plan) -> Iterator[Mistake]:
    holdout = plan.holdout
    for scheme, key, example in (("groups", "by", "COLUMN"), ("kfold", "folds", "5")):
        given = getattr(holdout, key) is not None
        if holdout.scheme == scheme and not given:
            yield Mistake(
                ("holdout", "scheme"), f"{scheme} needs {key}.", f"Add `{key}: {example}`."
            )
        if holdout.scheme != scheme and given:
            remedy = f"Remove it, or use scheme: {scheme}."
            yield Mistake(("holdout", key), f"belongs to the {scheme} scheme.", remedy)
    if holdout.scheme != "kfold" and holdout.repeats != 1:
        yield Mistake(("holdout", "repeats"), "belongs to the kfold scheme.", "Remove it.")
    if holdout.scheme == "kfold" and plan.checks.kfold is not None:
        problem = "the holdout scheme is kfold already."
        yield Mistake(("checks", "kfold"), problem, "Remove this, or use another scheme.")


def partitions(plan: Plan) -> Iterator[tuple[KeyPath, Holdout | KFold]]:
    """The sections that ask for K folds, with their keys."""
    if plan.holdout.folds is not None:
        yield ("holdout",), plan.holdout
    if plan.checks.kfold is not None:
        yield ("checks", "kfold"), plan.checks.kfold


def _listed_folds(plan: Plan) -> Iterator[Mistake]:
    for path, section in partitions(plan):
        if isinstance(section.folds, list):
            if section.repeats != 1:
                remedy = "Remove it, or give a number of folds."
                yield Mistake((*path, "repeats"), "listed folds cannot be drawn again.", remedy)
            if twice := repeated(label for fold in section.folds for label in fold):
                remedy = "Put each basket in one fold."
                yield Mistake((*path, "folds"), f"repeats {listed(twice)}.", remedy)


def _psis(plan: Plan) -> Iterator[Mistake]:
    if plan.holdout.method != "psis":
        return
    conflicts = {
        "engine: quadrature": plan.computation.engine != "stan",
        "scheme: kfold": plan.holdout.scheme == "kfold",
        "sensitivity": plan.sensitivity is not None,
        "checks.kfold": plan.checks.kfold is not None,
    }
    for name, present in conflicts.items():
        if present:
            remedy = f"Use method: exact, or do without `{name}`."
            yield Mistake(("holdout", "method"), f"psis cannot be combined with `{name}`.", remedy)


RULES = (_keep, _other_columns, _scheme, _listed_folds, _psis)
