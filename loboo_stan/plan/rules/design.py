"""Stopping rules and the final rule must be able to work, in every basket."""

from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.plan.columns import analysed_names, column_uses, headers_by_role
from loboo_stan.plan.constants import constants, listed_baskets, numeric_constants
from loboo_stan.plan.design import Look
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, quoted, suggestion
from loboo_stan.plan.rules.models import out_of_range
from loboo_stan.plan.schema import Plan

_ONE_OF_TWO = "Give `responders` or `probability`, and not both."


def _looks(plan: Plan) -> Iterator[tuple[KeyPath, Look]]:
    for index, look in enumerate(plan.design.looks if plan.design else ()):
        yield ("design", "looks", index), look


def _sizes(plan: Plan) -> list[tuple[KeyPath, float | str]]:
    """Of each look, and last of a complete basket."""
    if plan.design is None:
        return []
    sizes = [((*path, "size"), look.size) for path, look in _looks(plan)]
    return [*sizes, (("design", "size"), plan.design.size)]


def _counts(plan: Plan) -> Iterator[tuple[KeyPath, float | str]]:
    for path, look in _looks(plan):
        if look.futility is not None and look.futility.responders is not None:
            yield (*path, "futility", "responders"), look.futility.responders
    if plan.decision is not None and plan.decision.responders is not None:
        yield ("decision", "responders"), plan.decision.responders


def _decision(plan: Plan) -> Iterator[Mistake]:
    if (rule := plan.decision) is None:
        return
    if rule.probability is None and rule.responders is None:
        remedy = "Add the posterior probability that meets the rule, or `responders`."
        yield Mistake(("decision", "probability"), "is missing.", remedy)
    elif rule.probability is not None and rule.responders is not None:
        yield Mistake(("decision",), "has two rules.", _ONE_OF_TWO)
    if rule.threshold is None and rule.responders is None:
        remedy = "Add it. A number, a constant or a column, on the outcome's scale."
        yield Mistake(("decision", "threshold"), "is missing.", remedy)
    if isinstance(rule.probability, dict):
        path = ("decision", "probability")
        for name in (name for name in rule.probability if name not in plan.models):
            problem = f"there is no model {quoted(name)}."
            yield Mistake((*path, name), problem, suggestion(name, plan.models))
        if lacking := [name for name in plan.models if name not in rule.probability]:
            yield Mistake(path, f"has none for {listed(lacking)}.", "Give one for every model.")


def _each_look(plan: Plan) -> Iterator[Mistake]:
    for path, look in _looks(plan):
        futility, efficacy = look.futility, look.efficacy
        if futility is None and efficacy is None:
            yield Mistake(path, "has no rule.", "Add `futility` or `efficacy`, or remove the look.")
        if futility is not None:
            if (futility.responders is None) == (futility.probability is None):
                yield Mistake((*path, "futility"), "needs one rule.", _ONE_OF_TWO)
            elif futility.responders is not None and futility.threshold is not None:
                problem = "a rule by count has no threshold."
                yield Mistake((*path, "futility", "threshold"), problem, "Remove it.")
        thresholds = []
        for key, rule in (("futility", futility), ("efficacy", efficacy)):
            if rule is None or rule.probability is None:
                continue
            yield from out_of_range(plan, rule.threshold, (*path, key, "threshold"))
            default = plan.decision.threshold if plan.decision else None
            thresholds.append(default if rule.threshold is None else rule.threshold)
            if thresholds[-1] is None:
                remedy = "Add `threshold` here, or to `decision`."
                yield Mistake((*path, key), "has no threshold to beat.", remedy)
        alike = len(thresholds) == 2 and thresholds[0] == thresholds[1]
        if alike and futility and efficacy and (futility.probability or 0) >= efficacy.probability:
            problem = "stops every basket, since its futility probability is not below efficacy's."
            yield Mistake(path, problem, "Futility stops below its number, and efficacy above.")


def _no_responders(plan: Plan) -> str | None:
    if (endpoint := endpoint_of(plan)).counts_responders:
        return None
    if endpoint.control_roles:
        return "a count in the treated arm alone cannot decide a basket that has a control arm."
    return f"the {endpoint.name} endpoint has no responders."


def _rules_by_count(plan: Plan) -> Iterator[Mistake]:
    for path, _ in _counts(plan):
        if problem := _no_responders(plan):
            yield Mistake(path, problem, "Use `probability`.")
        elif plan.decision is not None and plan.decision.better == "lower":
            problem = "a rule by count takes more responders as better, and `better` is lower."
            yield Mistake(path, problem, "Use `probability`, or count the good outcome.")


def _observed(plan: Plan) -> Iterator[Mistake]:
    taken = {*headers_by_role(plan).values(), *constants(plan)}
    known = {*plan.holdout.keep, *(use.column for use in column_uses(plan))}
    for path, look in _looks(plan):
        if (column := look.observed) is None:
            continue
        path = (*path, "observed")
        if problem := _no_responders(plan):
            yield Mistake(path, problem, "Remove it.")
        elif column in taken:
            remedy = "Name a column that is for this look alone."
            yield Mistake(path, f"{quoted(column)} has another role.", remedy)
        elif column in known:
            problem = f"{quoted(column)} holds outcomes, which a held-out fit must not see."
            yield Mistake(path, problem, "Take it out of holdout.keep and of the models.")
        taken.add(column)


def _size_is_hidden(plan: Plan) -> Iterator[Mistake]:
    if plan.design is None:
        return
    size = analysed_names(plan)[2]
    problem = f"under `design`, {quoted(size)} tells where a basket stopped, and so its outcome."
    paths = [use.path for use in column_uses(plan) if use.column == size]
    paths += [("holdout", "keep", i) for i, name in enumerate(plan.holdout.keep) if name == size]
    for path in paths:
        yield Mistake(path, problem, "Use the planned size, as a constant of `baskets`.")


def _numbers(plan: Plan) -> Iterator[Mistake]:
    stated = [*_sizes(plan), *_counts(plan)]
    numeric = sorted(numeric_constants(plan))
    unknown = [(p, name) for p, name in stated if isinstance(name, str) and name not in numeric]
    for path, name in unknown:
        remedy = suggestion(name, numeric) if numeric else "Give a number, or add it to `baskets`."
        yield Mistake(path, f"{quoted(name)} is not a numeric constant of `baskets`.", remedy)
    if unknown:
        return
    by_basket = any(isinstance(value, str) for _, value in stated)
    said: set[KeyPath] = set()
    for label, given in listed_baskets(plan).items() if by_basket else [("", {})]:
        if any(isinstance(value, str) and not given.get(value) for _, value in stated):
            continue  # the rules on `baskets` report it
        values = {path: float(given[v] if isinstance(v, str) else v) for path, v in stated}
        found = list(_of_sizes(plan, values)) or _of_counts(plan, values)
        for path, problem, remedy in found:
            if path not in said:
                said.add(path)
                yield Mistake(path, f"in {quoted(label)}, {problem}" if label else problem, remedy)


def _of_sizes(plan: Plan, values: dict[KeyPath, float]) -> Iterator[Mistake]:
    endpoint, before = endpoint_of(plan), None
    for path, _ in _sizes(plan):
        size = values[path]
        if size <= 0:
            yield Mistake(path, f"{size:g} is no size.", "Give one above 0.")
        elif faults := list(endpoint.row_faults(float(not endpoint.discrete), size)):
            yield Mistake(path, *faults[0][1:])
        elif endpoint.counts_responders and size > limits.DESIGN_PATIENTS:
            problem = f"{size:,.0f} patients are above the limit of {limits.DESIGN_PATIENTS}."
            yield Mistake(path, problem, "Use the normal endpoint for baskets so large.")
        elif before is not None and endpoint.additive and size <= before:
            problem = f"{size:g} is not above {before:g}, the size at the look before."
            yield Mistake(path, problem, "Sizes are totals so far, and must rise to design.size.")
        elif before is not None and not endpoint.additive and size >= before:
            problem = f"{size:g} is not below {before:g}, the size at the look before."
            remedy = "A normal basket's size is its standard error, which must fall to design.size."
            yield Mistake(path, problem, remedy)
        before = size


def _of_counts(plan: Plan, values: dict[KeyPath, float]) -> Iterator[Mistake]:
    passed = -1.0
    for path, _ in _counts(plan):
        count, final = values[path], path[0] == "decision"
        size = values.get(("design", "size") if final else (*path[:3], "size"), float("inf"))
        if count != int(count) or count < -1:
            remedy = "Give a whole number" + ("." if final else ", or -1 for no stop.")
            yield Mistake(path, f"{count:g} is not a count.", remedy)
        elif final and count > size:
            yield Mistake(path, f"no basket of {size:g} can have {count:g}.", "Ask for fewer.")
        elif final and count < 1:
            yield Mistake(path, f"every basket has {count:g} or more.", "Ask for at least 1.")
        elif not final and count >= size:
            problem = f"{count:g} or fewer of {size:g} stops every basket."
            yield Mistake(path, problem, "Give a bound below the look's size.")
        elif not final and 0 <= count <= passed:
            problem = f"{count:g} can stop nothing: an earlier look stopped {passed:g} or fewer."
            yield Mistake(path, problem, "Bounds are totals so far, and must rise.")
        passed = max(passed, count)


RULES = (_decision, _each_look, _rules_by_count, _observed, _size_is_hidden, _numbers)
