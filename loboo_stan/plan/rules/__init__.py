"""Rules that span several keys. Each yields its mistakes, and none needs the data."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from loboo_stan import limits
from loboo_stan.plan.building import REFUSED, AlreadyReportedError
from loboo_stan.plan.mistakes import Mistake
from loboo_stan.plan.rules import (
    arms,
    baskets,
    data,
    design,
    endpoint,
    holdout,
    models,
    new_baskets,
    programs,
    sensitivity,
    simulation,
    times,
)
from loboo_stan.plan.schema import Plan


def _of_model(plan: Plan, name: str) -> list[Callable[..., Iterator[Mistake]]]:
    if (model := plan.models[name]) is REFUSED:
        return []
    if model.program is not None:
        return [programs.one_kind, *programs.OF_A_MODEL]
    stated = model.structure is REFUSED or model.structure != "program"
    return [programs.one_kind, *(models.RULES if stated else ())]


def broken_rules(plan: Plan) -> list[Mistake]:
    """Every mistake that can be judged, even in a plan some of whose values were refused."""
    mistakes: list[Mistake] = []
    with suppress(AlreadyReportedError):
        mistakes.extend(endpoint.known_type(plan))
    if mistakes:
        plan = plan.model_copy(update={"endpoint": REFUSED})
    names = [] if plan.models is REFUSED else plan.models
    rules: list[Callable[[Plan], Iterator[Mistake]]] = [
        *(partial(rule, name=name) for name in names for rule in _of_model(plan, name)),
        *endpoint.RULES,
        models.threshold,
        *baskets.RULES,
        *data.RULES,
        *arms.RULES,
        *times.RULES,
        *design.RULES,
        *holdout.RULES,
        *programs.RULES,
        *new_baskets.RULES,
        *sensitivity.RULES,
        *simulation.RULES,
    ]
    for rule in rules:
        with suppress(AlreadyReportedError):
            # What was yielded before a refused value still counts.
            mistakes.extend(islice(rule(plan), limits.FAULTS_SHOWN + 1 - len(mistakes)))
    return mistakes
