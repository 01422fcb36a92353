"""A simulation's sizes, scenarios, curve and calibration must fit each other."""

from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.plan.columns import analysed_names, column_uses
from loboo_stan.plan.constants import constants, listed_baskets, numeric_constants, planned_sizes
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, quoted, repeated, suggestion
from loboo_stan.plan.rules.labels import label_mistakes, numbered
from loboo_stan.plan.rules.models import out_of_range
from loboo_stan.plan.rules.scenarios import by_basket, named_scenarios, scenario_mistakes, sweep_of
from loboo_stan.plan.rules.simulated_arms import control_arms, of_control_value
from loboo_stan.plan.scalars import NUMBER
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import FromPrior, Hierarchy, Sweep


def _labels(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None or (labels := simulation.labels) is None:
        return
    path = ("simulation", "labels")
    if plan.baskets is not None:
        yield Mistake(path, "`baskets` names the baskets already.", "Remove this.")
    elif simulation.sizes is None and plan.design is None:
        yield Mistake(path, "names the baskets of `sizes`.", "Add `sizes`, or remove this.")
    elif isinstance(simulation.sizes, list) and len(labels) != len(simulation.sizes):
        problem = f"has {len(labels)} labels for {len(simulation.sizes)} sizes."
        yield Mistake(path, problem, "Give one for each basket.")
    if twice := repeated(labels):
        yield Mistake(path, f"repeats {listed(twice)}.", "Give each basket its own label.")


def _sizes(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    path, given = ("simulation", "sizes"), simulation.sizes
    if isinstance(given, str) and given not in numeric_constants(plan):
        yield _no_constant(plan, path, given, "List the sizes, as in [20, 20, 15].")
        return
    if given is None and plan.design is not None and isinstance(plan.design.size, str):
        return  # the rules on `design` and on `baskets` cover it
    if (sizes := planned_sizes(plan)) is None:
        if plan.data is None:
            remedy = "Add `sizes`, as a list or the name of a constant, or a data table."
            remedy = remedy if plan.design is None else "Add `baskets`, or a data table."
            yield Mistake(("simulation",), "has no basket sizes.", remedy)
        return
    if plan.baskets is None and (given is not None or plan.data is not None):
        yield from scenario_mistakes(plan, len(sizes))
    if given is None:
        return
    if plan.baskets is not None and isinstance(given, list) and len(sizes) != len(plan.baskets):
        problem = f"has {len(sizes)} sizes for {len(plan.baskets)} baskets."
        yield Mistake(path, problem, "Give one for each basket.")
    places: list[KeyPath] = [(*path, index) for index in range(len(sizes))]
    if isinstance(given, str):
        places = [("baskets", b, given) for b, c in listed_baskets(plan).items() if given in c]
    endpoint = endpoint_of(plan)
    for place, size in zip(places, sizes, strict=True):
        for _, problem, remedy in endpoint.row_faults(float(not endpoint.discrete), size):
            yield Mistake(place, problem, remedy)
    yield from _beyond_the_looks(plan, places, sizes)
    if not any(sizes):
        yield Mistake(path, "are all 0.", "Give the planned sizes.")


def _no_constant(plan: Plan, path: KeyPath, name: str, remedy: str) -> Mistake:
    numeric = sorted(numeric_constants(plan))
    remedy = suggestion(name, numeric) if numeric and not NUMBER.fullmatch(name) else remedy
    return Mistake(path, f"{quoted(name)} is not a numeric constant of `baskets`.", remedy)


def _beyond_the_looks(plan: Plan, places: list[KeyPath], sizes: list[float]) -> Iterator[Mistake]:
    """`sizes` takes the place of `design.size`."""
    if plan.design is None:
        return
    last, additive = plan.design.looks[-1].size, endpoint_of(plan).additive
    if isinstance(last, str) and last not in numeric_constants(plan):
        return
    at_look = map(float, constants(plan)[last]) if isinstance(last, str) else [last] * len(sizes)
    remedy = "Remove `sizes`, and design.size is used."
    for place, size, before in zip(places, sizes, at_look, strict=False):
        if size <= before if additive else size >= before:
            problem = f"{size:g} does not come after {before:g}, the size at the last look."
            yield Mistake(place, problem, remedy)
        elif endpoint_of(plan).counts_responders and size > limits.DESIGN_PATIENTS:
            problem = f"{size:,.0f} patients are above the limit of {limits.DESIGN_PATIENTS}."
            yield Mistake(place, problem, remedy)


def _labels_without_data(plan: Plan) -> Iterator[Mistake]:
    """With no table and no `baskets`, the design's labels are the only ones there will be."""
    simulation = plan.simulation
    if simulation is None or plan.data is not None or plan.baskets is not None:
        return
    if isinstance(simulation.sizes or (plan.design and plan.design.size), str):
        return  # no constant can exist
    if (sizes := planned_sizes(plan)) and (simulation.labels or not column_uses(plan)):
        labels = simulation.labels or numbered(len(sizes))
        if len(labels) == len(sizes):
            yield from label_mistakes(plan, labels, for_design=True)


def _scenarios(plan: Plan) -> Iterator[Mistake]:
    if plan.simulation is None:
        return
    for name, scenario in plan.simulation.scenarios.items():
        path = ("simulation", "scenarios", name)
        if isinstance(scenario, Hierarchy):
            yield from out_of_range(plan, scenario.center, (*path, "center"))
        elif isinstance(scenario, FromPrior) and scenario.prior_of not in plan.models:
            problem = f"there is no model {quoted(scenario.prior_of)}."
            yield Mistake((*path, "prior_of"), problem, suggestion(scenario.prior_of, plan.models))


def _values_by_basket(plan: Plan) -> Iterator[Mistake]:
    for path, stated in by_basket(plan.simulation) if plan.simulation else ():
        values: list[tuple[KeyPath, float]] = []
        if isinstance(stated, list):
            values = [((*path, index), value) for index, value in enumerate(stated)]
        elif not isinstance(stated, str):
            values = [(path, stated)]
        elif stated in numeric_constants(plan):
            given = listed_baskets(plan).items()
            values = [(("baskets", b, stated), float(c[stated])) for b, c in given if stated in c]
        else:
            yield _no_constant(plan, path, stated, "Give a number, or a list of them.")
        for place, value in values:
            if path[-1] in ("control_rate", "control_sizes") and len(path) != 3:
                yield from of_control_value(plan, place, value, path[-1] == "control_sizes")
            elif path[1] == "scenarios":
                yield from out_of_range(plan, value, place)
            elif value <= 0:
                yield Mistake(place, f"{value:g} is no rate of accrual.", "Give one above 0.")


def _accrual_and_exact(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    accrual, exact, kind = ("simulation", "accrual"), ("simulation", "exact"), plan.endpoint.type
    if endpoint_of(plan).control_roles:
        return  # `control_arms` refuses both
    if simulation.accrual is not None and kind != "binomial":
        problem = f"counts patients, and a {kind} basket's size is not a number of them."
        yield Mistake(accrual, problem, "Remove it, and baskets reach each look together.")
    elif simulation.accrual is not None and simulation.accrual.close and plan.design is None:
        size = analysed_names(plan)[2]
        for use in (use for use in column_uses(plan) if use.column == size):
            problem = f"{quoted(size)} would differ from trial to trial, since accrual may close."
            yield Mistake(use.path, problem, "Use the planned size, as a constant of `baskets`.")
    if simulation.exact and kind != "binomial":
        yield Mistake(exact, f"the outcomes of the {kind} endpoint have no end.", "Remove it.")
    elif simulation.exact and simulation.accrual is not None:
        yield Mistake(exact, "times of arrival cannot be enumerated.", "Remove it, or `accrual`.")


def _curve_and_calibration(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    if simulation.calibrate is not None and plan.decision is None:
        problem = "there is no decision rule to calibrate."
        yield Mistake(("simulation", "calibrate"), problem, "Add a `decision` section.")
    elif (
        simulation.calibrate is not None and plan.decision and plan.decision.responders is not None
    ):
        problem = "finds a decision probability, and the rule is by count."
        yield Mistake(
            ("simulation", "calibrate"), problem, "Remove it, or decide by `probability`."
        )
    for path, name in named_scenarios(simulation):
        if path[1] == "curve" and isinstance(simulation.scenarios.get(name), Sweep):
            remedy = f"Name one of its scenarios, such as {quoted(name + '_0')}."
            yield Mistake(path, f"{quoted(name)} is a sweep.", remedy)
        elif name not in simulation.scenarios and not sweep_of(simulation, name):
            problem = f"there is no scenario {quoted(name)}."
            yield Mistake(path, problem, suggestion(name, simulation.scenarios))
    if simulation.curve is not None:
        for index, value in enumerate(simulation.curve.values):
            yield from out_of_range(plan, value, ("simulation", "curve", "values", index))


RULES = (
    _labels,
    _sizes,
    _labels_without_data,
    _scenarios,
    _values_by_basket,
    control_arms,
    _accrual_and_exact,
    _curve_and_calibration,
)
