"""The listed baskets must be distinct, and their constants fit for the uses made of them."""

from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.plan.columns import (
    analysed_names,
    column_uses,
    control_names,
    data_of,
    descriptive_names,
    headers_by_role,
    splits_arms,
)
from loboo_stan.plan.constants import constants, listed_baskets, numeric_constants
from loboo_stan.plan.mistakes import Mistake, listed, quoted, repeated
from loboo_stan.plan.rules.labels import label_mistakes
from loboo_stan.plan.rules.values import category_problems, number_problem, respellings
from loboo_stan.plan.scalars import NUMBER, Unquoted, WrongValueError, as_seen, to_float
from loboo_stan.plan.schema import Plan

_KEY = "baskets"


def _labels(plan: Plan) -> Iterator[Mistake]:
    if plan.baskets is None:
        return
    labels = list(plan.baskets)
    if twice := repeated(labels):
        yield Mistake((_KEY,), f"repeats {listed(twice)}.", "List each basket once.")
    seen = repeated(as_seen(label) for label in dict.fromkeys(labels))
    for _, *complaint in respellings([label for label in labels if as_seen(label) in seen]):
        yield Mistake((_KEY,), *complaint)
    if any(len(label) > limits.LABEL_LENGTH for label in labels):
        problem = f"a label is longer than the limit of {limits.LABEL_LENGTH} characters."
        yield Mistake((_KEY,), problem, "Shorten it.")
    if both := [label for label in data_of(plan).skip or () if label in labels]:
        problem = f"{listed(both)} is in `baskets` too."
        yield Mistake(("data", "skip"), problem, "List each label in one of the two.")
    yield from label_mistakes(plan, labels, for_design=True)


def _names(plan: Plan) -> Iterator[Mistake]:
    names, baskets = constants(plan), listed_baskets(plan)
    if len(names) > limits.KEPT_COLUMNS:
        problem = f"{len(names):,} constants are above the limit of {limits.KEPT_COLUMNS}."
        yield Mistake((_KEY,), problem, "Give those that the plan uses.")
        return
    for label, given in baskets.items():
        if any(name.isdigit() and value == "" for name, value in given.items()):
            problem = "a comma splits a number in two here."
            yield Mistake((_KEY, label), problem, "Write numbers with a point and no comma.")
            return
    for label, given in baskets.items():
        if lacking := [name for name in names if given.get(name, "") == ""]:
            remedy = "Give every basket the same constants, each as `name: value`."
            yield Mistake((_KEY, label), f"has no value for {listed(lacking)}.", remedy)
    roles = {*analysed_names(plan), *headers_by_role(plan).values(), *descriptive_names(plan)}
    controls = set(control_names(plan))
    roles = roles | controls if splits_arms(plan) else roles - controls
    if taken := [name for name in names if name in roles]:
        problem = f"{listed(taken)} has a role in the data, and cannot be a constant."
        yield Mistake((_KEY,), problem, "Use another name, such as `planned` for a planned size.")


def _values(plan: Plan) -> Iterator[Mistake]:
    if not constants(plan):
        return
    uses, numeric = column_uses(plan), numeric_constants(plan)
    for name in constants(plan):
        values = {b: str(c[name]) for b, c in listed_baskets(plan).items() if c.get(name)}
        labels, own_uses = list(values), [use for use in uses if use.column == name]
        for use in (u for u in own_uses if u.is_text or not (u.is_number or name in numeric)):
            for row, *complaint in category_problems(use, list(values.values())):
                yield Mistake(use.path if row is None else (_KEY, labels[row], name), *complaint)
        as_number = [use for use in own_uses if use.is_number]
        for label, text in values.items():
            if len(text) > limits.LABEL_LENGTH and not NUMBER.fullmatch(text):
                problem = f"{quoted(text)} is above the limit of {limits.LABEL_LENGTH} characters."
                yield Mistake((_KEY, label, name), problem, "Shorten it.")
            elif as_number or name in numeric:
                try:
                    value = to_float(Unquoted(text))
                except WrongValueError as error:
                    yield Mistake((_KEY, label, name), *error.args)
                    continue
                for found in filter(None, (number_problem(plan, use, value) for use in as_number)):
                    yield Mistake((_KEY, label, name), *found)


RULES = (_labels, _names, _values)
