"""The endpoint's type and scale."""

from collections.abc import Iterator

from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.mistakes import Mistake, quoted, suggestion
from loboo_stan.plan.schema import Plan

SCALES = ("difference",)
LOG_BY_HAND = (
    "For ratios, give the natural logarithm of each estimate and of both ends of its interval, "
    "and of any reference or threshold: a ratio of 1 becomes 0."
)


def known_type(plan: Plan) -> Iterator[Mistake]:
    if (name := plan.endpoint.type) not in ENDPOINTS:
        problem = f"{quoted(name)} is not an endpoint."
        yield Mistake(("endpoint", "type"), problem, suggestion(name, ENDPOINTS))


def scale(plan: Plan) -> Iterator[Mistake]:
    if (name := plan.endpoint.scale) is None:
        return
    path = ("endpoint", "scale")
    if endpoint_of(plan).discrete:
        yield Mistake(path, f"the {plan.endpoint.type} endpoint has no scale.", "Remove it.")
    elif name not in SCALES:
        remedy = f"{suggestion(name, SCALES)} {LOG_BY_HAND}"
        yield Mistake(path, f"{quoted(name)} is not one of the choices.", remedy)
