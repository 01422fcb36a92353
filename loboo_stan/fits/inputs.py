"""What a fit is given, as plain data. The names are those of the Stan programs' data block."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from loboo_stan.errors import UntrustedResultError
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.folds.masking import Observed


def model_input(hierarchy: Hierarchy, training: Observed) -> dict[str, Any]:
    known, spread, apart = training.known, hierarchy.spread, hierarchy.nonexchangeable
    return {
        "J": len(known),
        "P": len(hierarchy.names),
        "outcome": training.outcome.tolist(),
        "basket_size": known.size.tolist(),
        "reference": known.offset.tolist(),
        "design": known.design.tolist(),
        "exchangeable_weight": known.weight.tolist(),
        "prior_location": hierarchy.location.tolist(),
        "prior_scale": hierarchy.scale.tolist(),
        "prior_df": np.where(np.isinf(hierarchy.df), 0.0, hierarchy.df).tolist(),
        "spread_family": int(spread.family),
        "spread_shape": spread.shape,
        "spread_scale": spread.scale,
        "spread_power": spread.power,
        "effects_df": hierarchy.effects_df or 0.0,
        "apart_mean": 0.0 if apart is None else apart.mean,
        "apart_sd": 1.0 if apart is None else apart.sd,
    }


def json_bytes(content: dict[str, Any]) -> bytes:
    """One key a line."""
    lines = (f"{json.dumps(k)}: {json.dumps(v, allow_nan=False)}" for k, v in content.items())
    return ("{" + ",\n ".join(lines) + "}\n").encode()


def check_stored_input(path: str, read: Callable[[str], bytes], expected: dict[str, Any]) -> None:
    """The model's part of a stored input must be the plan, and the data less the held-out rows."""
    try:
        stored = json.loads(read(f"{path}/input.json"))
        found = {key: np.asarray(stored[key], dtype=float) for key in expected}
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise UntrustedResultError(f"{path}/input.json is not a fit's input: {error!r}") from error
    for key, value in expected.items():
        if found[key].shape != np.shape(value) or not np.allclose(found[key], value, 1e-13, 0):
            raise UntrustedResultError(
                f"{path}/input.json: `{key}` is not what the plan and the data, less this fit's "
                "held-out baskets, give."
            )
