"""What a fit is given, as plain data. The names are those of the Stan programs' data block."""

import json
from typing import Any

import numpy as np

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
