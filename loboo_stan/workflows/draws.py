"""A fit's draws, as ArviZ holds them."""

import io
from typing import Any

from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.mistakes import listed
from loboo_stan.records.analysis import Results


def draws_path(results: Results, model: str | None, without: str | None) -> str:
    """In the bundle: of the full fit, or of the first that hid the basket `without`."""
    name = next(iter(results.models)) if model is None else model
    if name not in results.models:
        remedy = f"Name one of {listed(list(results.models))}."
        raise InputError(Fault(f"There is no model {name!r}.", remedy))
    for fit in results.models[name].diagnostics:
        if not (without in fit.held_out if without is not None else not fit.held_out):
            continue
        if fit.tries:
            return f"{fit.fit}/draws.nc"
        if fit.stand_in_reason is None:
            raise InputError(Fault(f"{fit.fit} was not sampled.", 'Run with engine="stan".'))
        problem = f"{fit.fit} was not sampled: {fit.stand_in_reason}."
        raise InputError(Fault(problem, "Its numbers are in the result's tables."))
    problem = f"No fit of model {name!r} hid a basket {without!r}."
    raise InputError(Fault(problem, "The result's `diagnostics` lists the fits."))


def as_arviz(content: bytes) -> Any:
    """An InferenceData under ArviZ 0.23, and under 1.x the DataTree that took its place."""
    import arviz
    import xarray

    with xarray.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
        tree.load()
    return arviz.InferenceData.from_datatree(tree) if arviz.__version__.startswith("0.") else tree
