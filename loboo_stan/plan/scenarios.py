"""The scenarios that are simulated: those of the plan, with each sweep as several."""

from loboo_stan.plan.constants import constants
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import Arms, FromPrior, Hierarchy, Sweep

Scenario = list[float] | Hierarchy | FromPrior


def by_basket(plan: Plan, stated: float | str | list[float], baskets: int) -> list[float]:
    """A number, a list or a constant's name, as one value a basket."""
    if isinstance(stated, str):
        return [float(value) for value in constants(plan)[stated]]
    return stated if isinstance(stated, list) else [stated] * baskets


def members(name: str, sweep: Sweep, baskets: int) -> dict[str, int]:
    """A sweep's scenarios by name, and how many baskets are active in each."""
    return {f"{name}_{count}": count for count in sweep.counts or range(baskets + 1)}


def scenarios(plan: Plan, baskets: int) -> dict[str, Scenario]:
    found: dict[str, Scenario] = {}
    for name, stated in plan.simulation.scenarios.items() if plan.simulation else ():
        if isinstance(stated, Sweep):
            active, inactive = (
                by_basket(plan, v, baskets) for v in (stated.active, stated.inactive)
            )
            for member, count in members(name, stated, baskets).items():
                found[member] = active[:count] + inactive[count:]
        elif isinstance(stated, Arms):
            found[name] = by_basket(plan, stated.ratio, baskets)
        else:
            found[name] = stated
    return found


def control_rates(plan: Plan, scenario: str, baskets: int) -> list[float] | None:
    """None without control arms, or where each trial draws them from a model's prior."""
    if plan.simulation is None or isinstance(
        own := plan.simulation.scenarios.get(scenario), FromPrior
    ):
        return None
    stated = own.control_rate if isinstance(own, Arms) else None
    stated = plan.simulation.control_rate if stated is None else stated
    return None if stated is None else by_basket(plan, stated, baskets)


def calibration_scenarios(plan: Plan, baskets: int) -> list[str]:
    """A sweep stands for those of its scenarios that have an inactive basket."""
    if plan.simulation is None or plan.simulation.calibrate is None:
        return []
    found = []
    for name in plan.simulation.calibrate.scenarios:
        if isinstance(sweep := plan.simulation.scenarios.get(name), Sweep):
            found += [each for each, n in members(name, sweep, baskets).items() if n < baskets]
        else:
            found.append(name)
    return list(dict.fromkeys(found))
