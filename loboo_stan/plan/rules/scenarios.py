"""What a simulation says of each basket must fit the number of baskets."""

from collections.abc import Iterator

from loboo_stan import limits
from loboo_stan.plan.mistakes import KeyPath, Mistake, quoted, suggestion
from loboo_stan.plan.scenarios import members
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import Arms, Simulation, Sweep

_SCENARIOS = ("simulation", "scenarios")


def by_basket(simulation: Simulation) -> Iterator[tuple[KeyPath, float | list[float] | str]]:
    """Each setting that has one value a basket."""
    for name, scenario in simulation.scenarios.items():
        if isinstance(scenario, list):
            yield (*_SCENARIOS, name), scenario
        elif isinstance(scenario, Sweep):
            yield (*_SCENARIOS, name, "inactive"), scenario.inactive
            yield (*_SCENARIOS, name, "active"), scenario.active
        elif isinstance(scenario, Arms):
            if scenario.control_rate is not None:
                yield (*_SCENARIOS, name, "control_rate"), scenario.control_rate
            yield (*_SCENARIOS, name, "ratio"), scenario.ratio
    for key in ("control_rate", "control_sizes"):
        if (stated := getattr(simulation, key)) is not None:
            yield ("simulation", key), stated
    if simulation.accrual is not None:
        yield ("simulation", "accrual", "rate"), simulation.accrual.rate


def named_scenarios(simulation: Simulation) -> Iterator[tuple[KeyPath, str]]:
    if simulation.curve is not None:
        yield ("simulation", "curve", "scenario"), simulation.curve.scenario
    for name in simulation.calibrate.scenarios if simulation.calibrate else ():
        yield ("simulation", "calibrate", "scenario"), name


def sweep_of(simulation: Simulation, name: str) -> str | None:
    """The sweep that a name seems to be a scenario of."""
    stem, _, count = name.rpartition("_")
    return stem if count.isdigit() and isinstance(simulation.scenarios.get(stem), Sweep) else None


def scenario_mistakes(plan: Plan, baskets: int) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    for path, values in by_basket(simulation):
        if isinstance(values, list) and len(values) != baskets:
            problem = f"has {len(values)} values for {baskets} baskets."
            yield Mistake(path, problem, "Give one for each basket.")
    names = []
    for name, sweep in simulation.scenarios.items():
        if not isinstance(sweep, Sweep):
            names.append(name)
            continue
        counts = members(name, sweep, baskets)
        names += counts
        if (most := max(counts.values())) > baskets:
            problem = f"{most} of {baskets} baskets cannot be active."
            yield Mistake((*_SCENARIOS, name, "counts"), problem, f"Give at most {baskets}.")
        elif (
            min(counts.values()) == baskets
            and simulation.calibrate
            and name in simulation.calibrate.scenarios
        ):
            problem = f"no scenario of {quoted(name)} has an inactive basket."
            yield Mistake(("simulation", "calibrate", "scenario"), problem, "Add a lower count.")
        for twice in (each for each in counts if each in simulation.scenarios):
            problem = f"is also the name of a scenario of the sweep {quoted(name)}."
            yield Mistake((*_SCENARIOS, twice), problem, "Give it another name.")
    if len(names) > limits.SCENARIOS:
        problem = f"are {len(names):,} with the sweeps, above the limit of {limits.SCENARIOS}."
        yield Mistake(_SCENARIOS, problem, "List a sweep's `counts`.")
    for path, name in named_scenarios(simulation):
        if name not in (*names, *simulation.scenarios) and sweep_of(simulation, name):
            yield Mistake(path, f"there is no scenario {quoted(name)}.", suggestion(name, names))
