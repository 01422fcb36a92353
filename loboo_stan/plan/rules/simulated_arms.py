"""What a simulation must say of control arms, and may say only of those."""

from collections.abc import Iterator

from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.plan.columns import has_fixed_controls
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import KeyPath, Mistake
from loboo_stan.plan.rules.arms import ADD_CONTROL_PRIOR
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import Arms, FromPrior

_KEYS = ("control_rate", "control_sizes")


def control_arms(plan: Plan) -> Iterator[Mistake]:
    if (simulation := plan.simulation) is None:
        return
    stated, here = simulation.scenarios.items(), ("simulation",)
    if not endpoint_of(plan).control_roles:
        paths: list[KeyPath] = [(*here, k) for k in _KEYS if getattr(simulation, k) is not None]
        paths += [(*here, "scenarios", name) for name, each in stated if isinstance(each, Arms)]
        for path in paths:
            yield Mistake(path, "the plan has no control arms.", f"Remove it. {ADD_CONTROL_PRIOR}")
        return
    for name, scenario in stated if simulation.control_rate is None else ():
        has_own = isinstance(scenario, Arms) and scenario.control_rate is not None
        if not (has_own or isinstance(scenario, FromPrior)):
            remedy = (
                "Write it as {control_rate: 0.3, ratio: [1, 2]}, or add simulation.control_rate."
            )
            yield Mistake((*here, "scenarios", name), "gives no control rates.", remedy)
    from_table = simulation.sizes is None and plan.design is None
    if has_fixed_controls(plan) and simulation.control_sizes is not None:
        problem = "the constants of `baskets` give the control arms' sizes already."
        yield Mistake((*here, "control_sizes"), problem, "Remove this.")
    elif simulation.control_sizes is None and not (from_table or has_fixed_controls(plan)):
        remedy = "Add `control_sizes`, as a number, a list or a constant."
        yield Mistake(here, "has no sizes for the control arms.", remedy)
    for key in (key for key in ("accrual", "exact") if getattr(simulation, key)):
        yield Mistake((*here, key), "is for responders in a single arm.", "Remove it.")


def of_control_value(plan: Plan, path: KeyPath, value: float, is_size: bool) -> Iterator[Mistake]:
    if not isinstance(endpoint := endpoint_of(plan), WithControlArm):
        return
    low, high = endpoint.arm.mean_range
    if is_size:
        yield from (Mistake(path, *fault[1:]) for fault in endpoint.row_faults(0.0, value))
    elif not low < value < high:
        remedy = "Give one between 0 and 1." if high == 1 else "Give one above 0."
        yield Mistake(path, f"{value:g} is no {endpoint.arm.wording.mean}.", remedy)
