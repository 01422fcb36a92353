"""On which sides of its interval a basket had any possible outcome. With none, it could not have
surprised, and its falling inside says nothing."""

from collections.abc import Sequence
from dataclasses import replace

from loboo_stan.endpoints import Endpoint
from loboo_stan.endpoints.counts import CountEndpoint
from loboo_stan.numerics.arrays import UNBOUNDED
from loboo_stan.records.held_out import BasketCheck, CountProbabilities


def outcomes_under_looks(check: BasketCheck) -> list[tuple[float, float]]:
    """(responders, patients) in stage-wise order; none for a basket without looks."""
    listed = check.distribution
    if not isinstance(listed, CountProbabilities) or listed.responders is None:
        return []
    return [*zip(listed.responders, listed.sizes or (), strict=True)]


def place_of(check: BasketCheck, field: str) -> float:
    """What orders an outcome of the record: itself or, under looks, its place in their list."""
    value: float = getattr(check, field)
    if not (outcomes := outcomes_under_looks(check)):
        return value
    size = check.size if field == "observed" else getattr(check, f"{field}_size")
    return outcomes.index((value, size))


def with_sides(check: BasketCheck, endpoint: Endpoint) -> BasketCheck:
    lowest = 0.0 if endpoint.additive else -UNBOUNDED
    below, above = (
        check.size > 0 and check.lower > lowest,
        check.checked and check.upper < UNBOUNDED,
    )
    if check.size and isinstance(endpoint, CountEndpoint):
        outcomes = outcomes_under_looks(check)
        highest = (
            len(outcomes) - 1 if outcomes else min(float(endpoint.largest(check.size)), UNBOUNDED)
        )
        below, above = place_of(check, "lower") > 0, place_of(check, "upper") < highest
    return replace(check, testable_below=below, testable_above=above)


def testable_counts(checks: Sequence[BasketCheck]) -> dict[str, int]:
    return {
        "testable": sum(bool(each.testable_below or each.testable_above) for each in checks),
        "testable_below": sum(bool(each.testable_below) for each in checks),
        "testable_above": sum(bool(each.testable_above) for each in checks),
    }
