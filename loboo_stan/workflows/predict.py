"""New baskets from a finished analysis, whose full-data fits are read back and never run again."""

from collections.abc import Callable, Mapping
from typing import Any

from loboo_stan.baskets import Baskets
from loboo_stan.engines.choice import reading_back, refuse_unsupported
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.errors import Fault, InputError, UntrustedResultError
from loboo_stan.model.variants import FULL, planned
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan, from_resolved
from loboo_stan.plan.mistakes import dotted, refuse
from loboo_stan.plan.rules.new_baskets import studied
from loboo_stan.records.analysis import Results
from loboo_stan.records.new_baskets import NewBasket
from loboo_stan.results.analysis import linear_algebra
from loboo_stan.results.interim import up_to
from loboo_stan.results.new_baskets import new_baskets

UNNAMED = "New basket"


def predict(
    plan: Plan,
    baskets: Baskets,
    results: Results,
    read: Callable[[str], bytes],
    stated: Mapping[str, Any] | None,
    common: Mapping[str, Any],
) -> dict[str, list[NewBasket]]:
    """By model, as if `stated` had been the plan's `new_baskets`, each with the `common` values."""
    stated = {UNNAMED: None} if stated is None else stated
    if not isinstance(stated, Mapping):
        remedy = 'Write `predict(size=20)`, or `predict({"Label": {"size": 20}})`.'
        raise InputError(Fault(f"{stated!r:.60} is not a mapping of new baskets.", remedy))
    stated = {
        label: {**common, **(own or {})} if isinstance(own, Mapping | None) else own
        for label, own in stated.items()
    }
    plan = from_resolved(plan.model_dump(exclude_unset=True) | {"new_baskets": stated})
    refuse([Fault(f"{dotted(at)}: {why}", how) for at, why, how in studied(plan, baskets.labels)])
    if results.failures:
        raise UntrustedResultError(f"This analysis failed. {results.failures[0]}")
    so_far = up_to(plan, results.interim.look if results.interim else None)
    if not (variants := [v for v in planned(so_far, baskets) if v.stated.program is None]):
        problem = "A Stan program of your own predicts only the baskets that it was run with."
        raise InputError(Fault(problem, "List them under `new_baskets`, and run the plan again."))
    # Format 1 kept the draws of other programs.
    sampled = plan.computation.engine == "stan" and results.format > 1
    if not sampled:
        refuse_unsupported(variants)
    stored, found = reading_back(plan.computation, read, as_recorded=True), {}
    engine_of = stored if sampled else QuadratureEngine
    with linear_algebra().limit(limits=1):
        for variant in variants:
            fit = engine_of(variant).start(FULL)()
            if fit.posterior is None:
                raise UntrustedResultError(
                    f"Model {variant.name!r}: {fit.diagnostics.problems[0]}."
                )
            try:
                found[variant.name] = new_baskets(plan, variant, fit.posterior)
            except UnresolvedError as error:
                reason = f"a number cannot be had, as {error}; {error.remedy}"
                raise UntrustedResultError(f"Model {variant.name!r}: {reason}.") from error
    return found
