"""A simulation's sizes, scenarios, curve and calibration must fit each other."""

from collections.abc import Iterator

from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan.columns import column_uses
from loboo_stan.plan.constants import listed_baskets, numeric_constants, planned_sizes
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, quoted, repeated, suggestion
from loboo_stan.plan.rules.labels import label_mistakes, numbered, scenario_lengths
from loboo_stan.plan.rules.models import out_of_range
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import FromPrior, Hierarchy


def _labels(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None or (labels := simulation.labels) is None:
        return
    path = ("simulation", "labels")
    if plan.baskets is not None:
        yield Mistake(path, "`baskets` names the baskets already.", "Remove this.")
    elif simulation.sizes is None:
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
    if isinstance(given, str) and given not in (numeric := sorted(numeric_constants(plan))):
        remedy = suggestion(given, numeric) if numeric else "List the sizes, as in [20, 20, 15]."
        yield Mistake(path, f"{quoted(given)} is not a numeric constant of `baskets`.", remedy)
        return
    if (sizes := planned_sizes(plan)) is None:
        if plan.data is None:
            remedy = "Add `sizes`, as a list or the name of a constant, or a data table."
            yield Mistake(("simulation",), "has no basket sizes.", remedy)
        return
    if plan.baskets is None:
        yield from scenario_lengths(plan, len(sizes))
    elif isinstance(given, list) and len(sizes) != len(plan.baskets):
        problem = f"has {len(sizes)} sizes for {len(plan.baskets)} baskets."
        yield Mistake(path, problem, "Give one for each basket.")
    places: list[KeyPath] = [(*path, index) for index in range(len(sizes))]
    if isinstance(given, str):
        places = [("baskets", b, given) for b, c in listed_baskets(plan).items() if given in c]
    for place, size in zip(places, sizes, strict=True):
        for _, problem, remedy in ENDPOINTS[plan.endpoint.type].row_faults(0.0, size):
            yield Mistake(place, problem, remedy)
    if not any(sizes):
        yield Mistake(path, "are all 0.", "Give the planned sizes.")


def _labels_without_data(plan: Plan) -> Iterator[Mistake]:
    """With no table and no `baskets`, the design's labels are the only ones there will be."""
    simulation = plan.simulation
    if simulation is None or plan.data is not None or plan.baskets is not None:
        return
    if isinstance(simulation.sizes, list) and (simulation.labels or not column_uses(plan)):
        labels = simulation.labels or numbered(len(simulation.sizes))
        if len(labels) == len(simulation.sizes):
            yield from label_mistakes(plan, labels, for_design=True)


def _scenarios(plan: Plan) -> Iterator[Mistake]:
    if plan.simulation is None:
        return
    for name, scenario in plan.simulation.scenarios.items():
        path = ("simulation", "scenarios", name)
        if isinstance(scenario, list):
            for index, value in enumerate(scenario):
                yield from out_of_range(plan, value, (*path, index))
        elif isinstance(scenario, Hierarchy):
            yield from out_of_range(plan, scenario.center, (*path, "center"))
        elif isinstance(scenario, FromPrior) and scenario.prior_of not in plan.models:
            problem = f"there is no model {quoted(scenario.prior_of)}."
            yield Mistake((*path, "prior_of"), problem, suggestion(scenario.prior_of, plan.models))


def _curve_and_calibration(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    if simulation.calibrate is not None and plan.decision is None:
        problem = "there is no decision rule to calibrate."
        yield Mistake(("simulation", "calibrate"), problem, "Add a `decision` section.")
    for key, section in (("curve", simulation.curve), ("calibrate", simulation.calibrate)):
        if section is not None and section.scenario not in simulation.scenarios:
            problem = f"there is no scenario {quoted(section.scenario)}."
            remedy = suggestion(section.scenario, simulation.scenarios)
            yield Mistake(("simulation", key, "scenario"), problem, remedy)
    if simulation.curve is not None:
        for index, value in enumerate(simulation.curve.values):
            yield from out_of_range(plan, value, ("simulation", "curve", "values", index))


RULES = (_labels, _sizes, _labels_without_data, _scenarios, _curve_and_calibration)
