"""What a model with its own Stan program takes, and what a plan cannot ask of one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from loboo_stan.plan.columns import model_uses
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import Mistake, quoted
from loboo_stan.plan.programs import (
    CONTROL_PRIOR,
    IDENTIFIER,
    NEW,
    check_path,
    file_of,
    included,
    programs_of,
)
from loboo_stan.plan.scalars import WrongValueError
from loboo_stan.plan.schema import Model, Plan

_OWN_KEYS = ("program", "constants", "sources")


def one_kind(plan: Plan, name: str) -> Iterator[Mistake]:
    """A model is a structure with its priors, or a program with its constants."""
    model, path = plan.models[name], ("models", name)
    if model.program is None and model.structure == "program":
        remedy = (
            "Choose from 'exchangeable', 'exnex', 'pooled', 'independent', or give a `program`."
        )
        yield Mistake((*path, "structure"), "is missing.", remedy)
    for key, value in model:
        if (key in _OWN_KEYS) == (model.program is not None):
            continue
        if _is_stated(key, value) and key in _OWN_KEYS:
            remedy = "Remove it. The baskets' own constants go under `baskets`."
            yield Mistake((*path, key), "goes only with `program`.", remedy)
        elif _is_stated(key, value):
            remedy = "Remove it. The program states the whole model, with numbers from `constants`."
            yield Mistake((*path, key), "does not go with `program`.", remedy)


def _is_stated(key: str, value: Any) -> bool:
    """The prior of the control arms belongs to the likelihood, so every model has it."""
    if key == "priors":
        return any(prior is not None for name, prior in value if name != "control")
    return bool(value != Model.model_fields[key].default)


def _files(plan: Plan, name: str) -> Iterator[Mistake]:
    model, path = plan.models[name], ("models", name, "sources")
    sources = model.sources or {}
    needed = [file_of(model), *(each for text in sources.values() for each in included(text))]
    for file in dict.fromkeys([*needed, *sources]):
        try:
            check_path(file)
        except WrongValueError as error:
            yield Mistake(path, *error.args)
        if file not in sources:
            yield Mistake(path, f"lacks {quoted(file)}.", "Remove `sources`, to read the files.")


def _names(plan: Plan, name: str) -> Iterator[Mistake]:
    endpoint = endpoint_of(plan)
    roles = (endpoint.outcome_role, endpoint.size_role, *endpoint.control_roles)
    taken = {"J", "H", *roles, *(role + NEW for role in roles)}
    taken |= {*CONTROL_PRIOR} if endpoint.control_roles else set()
    for use in model_uses(plan, name):
        if taken & {use.column, use.column + NEW}:
            problem = f"the name {quoted(use.column)} means something else to a program."
            yield Mistake(use.path, problem, "Give the constant or kept column another name.")
        taken |= {use.column, use.column + NEW}
    for key, value in (plan.models[name].constants or {}).items():
        path = ("models", name, "constants", key)
        if not IDENTIFIER.fullmatch(key):
            yield Mistake(path, "is no name in Stan.", "Use letters, digits and underscores.")
        elif key in taken:
            problem = "is a name under which the baskets' own values come."
            yield Mistake(path, problem, "Remove it, or give it another name.")
        try:
            np.array(value, dtype=float)
        except ValueError:
            yield Mistake(path, "has rows of unequal length.", "Give every row as many numbers.")


def _engine(plan: Plan, name: str) -> Iterator[Mistake]:
    path = ("models", name, "program")
    if plan.computation.engine != "stan":
        remedy = "Use engine `stan`, or a copy of the plan without this model."
        yield Mistake(path, "quadrature cannot fit a Stan program.", remedy)
    if plan.holdout.method == "psis":
        problem = "psis needs each basket's effect integrated out, which a program's draws lack."
        yield Mistake(path, problem, "Use `holdout.method: exact`.")
    if plan.simulation is not None:
        remedy = (
            "Keep `simulation` in a copy of the plan that has built-in models only. "
            "`plan --simulation` can quote that copy's bundle."
        )
        yield Mistake(path, "`simulate` cannot fit a Stan program.", remedy)


def _sensitivity(plan: Plan) -> Iterator[Mistake]:
    if (varied := plan.sensitivity) is None or not (varied.priors or varied.grid):
        return
    if (name := varied.model or next(iter(plan.models))) in programs_of(plan):
        remedy = (
            "List the program again as another model, with other `constants`, or name a built-in "
            "model in sensitivity.model."
        )
        yield Mistake(("sensitivity",), f"the priors of {quoted(name)} are in its program.", remedy)


def _looks(plan: Plan) -> Iterator[Mistake]:
    if plan.design is None or next(iter(plan.models.values())).program is None:
        return
    for index, look in enumerate(plan.design.looks):
        if any(rule and rule.probability is not None for rule in (look.futility, look.efficacy)):
            problem = "a rule by probability is judged under the primary model, which is a program."
            remedy = "Stop by `responders`, or put first the built-in model that stopped the trial."
            yield Mistake(("design", "looks", index), problem, remedy)


OF_A_MODEL = (_files, _names, _engine)
RULES = (_sensitivity, _looks)
