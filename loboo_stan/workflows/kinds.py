"""What differs between kinds of bundle. Writing, verifying and reproducing are the same for all."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from loboo_stan.baskets import Baskets, design_baskets, read_baskets
from loboo_stan.bundle import Bundle, simulation_tables, tables
from loboo_stan.bundle.contents import Computed
from loboo_stan.plan import Plan, PlanFile
from loboo_stan.records.analysis import Results
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.results import Progress, analyse, replay


@dataclass(frozen=True)
class Kind:
    results_type: type
    read_baskets: Callable[[PlanFile], Baskets]
    compute: Callable[..., Computed]
    """(plan, baskets, *, jobs, progress)"""
    replay: Callable[[Plan, Baskets, Callable[[str], bytes], bool], Computed]
    """The same again from the bundle's stored fits, with no compiler. It is told whether another
    release made them."""
    rows: Callable[[Any, Baskets], Iterable[tables.Row]]
    """Of baskets.csv, from the results."""


def _simulate(plan: Plan, baskets: Baskets, *, jobs: int, progress: Progress | None) -> Computed:
    from loboo_stan.simulation import Design, on_this_machine, simulate

    return simulate(Design.of(plan, baskets), partial(on_this_machine, jobs=jobs), None, progress)


def _replay_simulation(
    plan: Plan, baskets: Baskets, read: Callable[[str], bytes], _: bool
) -> Computed:
    from loboo_stan import simulation

    return simulation.replay(simulation.Design.of(plan, baskets), read)


ANALYSIS = Kind(Results, read_baskets, analyse, replay, tables.basket_rows)
SIMULATION = Kind(
    SimulationResults, design_baskets, _simulate, _replay_simulation, simulation_tables.basket_rows
)


def analysis_at(look: int | None) -> Kind:
    """The interim analysis at a look, or without one the final analysis."""
    if look is None:
        return ANALYSIS
    return replace(ANALYSIS, compute=partial(analyse, look=look), replay=partial(replay, look=look))


def kind_of(bundle: Bundle) -> Kind:
    if bundle.kind == "simulation":
        return SIMULATION
    at_a_look = bundle.results_document.get("interim") and bundle.results.interim
    return analysis_at(at_a_look.look if at_a_look else None)
