"""What differs between kinds of bundle. Writing, verifying and reproducing are the same for all."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from loboo_stan.baskets import Baskets, read_baskets
from loboo_stan.bundle import Bundle, tables
from loboo_stan.bundle.contents import Computed
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import Plan, PlanFile
from loboo_stan.records.analysis import Results
from loboo_stan.results import analyse, replay


@dataclass(frozen=True)
class Kind:
    results_type: type
    read_baskets: Callable[[PlanFile], Baskets]
    compute: Callable[..., Computed]
    """(plan, baskets, *, jobs, progress)"""
    replay: Callable[[Plan, Baskets, Callable[[str], bytes]], Computed]
    """The same again from the bundle's stored fits, with no compiler."""
    rows: Callable[[Any, Baskets], Iterable[tables.Row]]
    """Of baskets.csv, from the results."""


ANALYSIS = Kind(Results, read_baskets, analyse, replay, tables.basket_rows)
KINDS = {"analysis": ANALYSIS}


def kind_of(bundle: Bundle) -> Kind:
    if bundle.kind not in KINDS:
        problem = f"This release cannot work with a {bundle.kind} bundle."
        raise InputError(Fault(problem, "Install the release that its README.md names."))
    return KINDS[bundle.kind]
