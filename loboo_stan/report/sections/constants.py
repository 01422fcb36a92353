"""The baskets' constants under the names that a protocol would give them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from loboo_stan.plan.columns import column_uses, control_names
from loboo_stan.plan.constants import constants
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import Sweep
from loboo_stan.report.columns import numbers
from loboo_stan.report.document import Column
from loboo_stan.report.document.text import listed, quoted, sentence_case
from loboo_stan.report.rounding import given
from loboo_stan.report.scales import Scale

_OF_A_MODEL = {"weight": "prior weight", "mean": "own prior mean", "sd": "own prior sd"}


def _noun(plan: Plan) -> str:
    mean = endpoint_of(plan).wording.mean
    return next((word for word in ("rate", "ratio", "median") if word in mean.split()), "value")


def null_name(plan: Plan) -> str:
    """Of the decision's threshold."""
    return f"null {_noun(plan)}"


def true_name(plan: Plan) -> str:
    return "true " + endpoint_of(plan).wording.mean.removeprefix("true ")


def reference_name(plan: Plan) -> str:
    return f"reference {_noun(plan)}"


def _roles(plan: Plan) -> Iterator[tuple[object, str]]:
    """A constant is named after the first role that it has."""
    rule, design, wording = plan.decision, plan.design, endpoint_of(plan).wording
    yield rule and rule.threshold, null_name(plan)
    yield rule and rule.responders, "number of responders required"
    yield design and design.size, "planned size"
    yield plan.simulation and plan.simulation.sizes, "planned size"
    for number, look in enumerate(design.looks if design else (), 1):
        yield look.size, f"size at look {number}"
        yield look.futility and look.futility.responders, f"futility bound at look {number}"
    controls = f"control {wording.outcome}", f"control {wording.size}"
    yield from zip(control_names(plan), controls, strict=False)
    if simulation := plan.simulation:
        yield simulation.control_sizes, controls[1]
        yield simulation.accrual and simulation.accrual.rate, "accrual rate"
    of_a_model = _OF_A_MODEL | {"reference": reference_name(plan)}
    for use in column_uses(plan):
        if use.path[0] == "models" and use.purpose in of_a_model:
            yield use.column, of_a_model[use.purpose]
    for sweep in _sweeps(plan):
        yield sweep.active, f"target {_noun(plan)}"


def _sweeps(plan: Plan) -> list[Sweep]:
    stated = plan.simulation.scenarios.values() if plan.simulation else ()
    return [each for each in stated if isinstance(each, Sweep)]


def names(plan: Plan) -> dict[str, str]:
    """Two constants in the same role keep their own names."""
    stated, found = constants(plan), dict[str, str]()
    for constant, role in _roles(plan):
        if isinstance(constant, str) and constant in stated:
            found.setdefault(constant, role)
    count = Counter(found.values())
    return {constant: role for constant, role in found.items() if count[role] == 1}


def source(
    plan: Plan, value: float | str | Mapping[str, float], style: Callable[[float], str] = given
) -> str:
    """A number of the plan, a constant or column, or a number for each basket."""
    if isinstance(value, str):
        return "the basket's " + names(plan).get(value, f"value of {quoted(value)}")
    if isinstance(value, Mapping):
        return listed([f"{style(v)} for {quoted(label)}" for label, v in value.items()], len(value))
    return style(value)


def constant_column(plan: Plan, name: str, values: Iterable[float]) -> Column:
    effects = [u.column for u in column_uses(plan) if u.purpose in ("threshold", "reference")]
    swept = [value for sweep in _sweeps(plan) for value in (sweep.active, sweep.inactive)]
    style = Scale.of(endpoint_of(plan)).given if name in effects + swept else given
    role = names(plan).get(name)
    return numbers(sentence_case(role) if role else name, map(style, values))
