"""Marks and totals that must follow from a bundle's own numbers, whichever release made them.

The rules are those of the bundle's glossary, stated apart from the code that first applied them.
"""

from collections.abc import Iterator

from loboo_stan.bundle import Bundle, layout
from loboo_stan.errors import InputError
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.workflows.derived.analysis import of_analysis
from loboo_stan.workflows.derived.rules import follow
from loboo_stan.workflows.derived.simulation import of_simulation


def contradictions(bundle: Bundle) -> Iterator[str]:
    plan = bundle.plan
    if bundle.kind == "simulation":
        simulated = bundle.record(layout.RESULTS, SimulationResults)
        results: object = simulated
        found = of_simulation(plan, bundle.baskets, simulated)
    else:
        results, found = bundle.results, of_analysis(plan, bundle.baskets, bundle.results)
    yield from follow(
        "",
        results,
        format=bundle.provenance.format,
        title=plan.title,
        endpoint=plan.endpoint.type,
        interval=plan.checks.interval,
        scheme=plan.holdout.scheme,
    )
    try:
        yield from found
    except (
        LookupError,
        TypeError,
        ValueError,
        ArithmeticError,
        AttributeError,
        InputError,
    ) as error:
        yield f"its parts do not fit together ({error!r:.200})"
