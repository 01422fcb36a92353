"""A simulation's sizes, scenarios, curve and calibration must fit each other."""

from collections.abc import Iterator

from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan.columns import column_uses
from loboo_stan.plan.mistakes import Mistake, listed, quoted, repeated, suggestion
from loboo_stan.plan.rules.labels import label_mistakes, scenario_lengths, simulation_labels
from loboo_stan.plan.rules.models import out_of_range
from loboo_stan.plan.schema import FromPrior, Hierarchy, Plan


def _sizes(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    labels, path = simulation.labels, ("simulation", "labels")
    if simulation.sizes is None:
        if plan.data is None:
            yield Mistake(("simulation",), "has no basket sizes.", "Add `sizes`, or a data table.")
        if labels is not None:
            yield Mistake(path, "names the baskets of `sizes`.", "Add `sizes`, or remove this.")
        return
    if labels is not None and len(labels) != len(simulation.sizes):
        problem = f"has {len(labels)} labels for {len(simulation.sizes)} sizes."
        yield Mistake(path, problem, "Give one for each basket.")
    if twice := repeated(labels or ()):
        yield Mistake(path, f"repeats {listed(twice)}.", "Give each basket its own label.")
    yield from scenario_lengths(plan, len(simulation.sizes))
    for index, size in enumerate(simulation.sizes):
        for _, problem, remedy in ENDPOINTS[plan.endpoint.type].row_faults(0.0, size):
            yield Mistake(("simulation", "sizes", index), problem, remedy)
    if not any(simulation.sizes):
        yield Mistake(("simulation", "sizes"), "are all 0.", "Give the planned sizes.")


def _labels_without_data(plan: Plan) -> Iterator[Mistake]:
    """With no table, the design's labels are the only ones there will be."""
    simulation = plan.simulation
    if simulation is None or simulation.sizes is None or plan.data is not None:
        return
    if simulation.labels is not None or not column_uses(plan):
        yield from label_mistakes(plan, simulation_labels(simulation), for_design=True)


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


RULES = (_sizes, _labels_without_data, _scenarios, _curve_and_calibration)
