"""Convergence diagnostics of one try, from ArviZ."""

import numpy as np

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan import ladder
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.by_arviz import worst_convergence
from loboo_stan.records.diagnostics import SamplerTry


def diagnose(draws: Draws, monitored: list[Floats], rung: ladder.Rung, seed: int) -> SamplerTry:
    """The worst values over the `monitored` arrays."""
    series = np.concatenate([np.atleast_3d(array) for array in monitored], axis=2)
    series = np.moveaxis(series, 2, 0)
    spread = np.ptp(series, axis=(1, 2), keepdims=True)
    rhat = bulk = tail = None
    if np.isfinite(spread).all() and spread.all():
        series = (series - series[:, :1, :1]) / spread  # ArviZ takes a tiny range for a constant
        if np.isfinite(worst := worst_convergence(series)).all():
            rhat, bulk, tail = map(float, worst)
    divergences, depth = int(draws.arrays["diverging"].sum()), draws.arrays["tree_depth"]
    ess = None if bulk is None or tail is None else min(bulk, tail)
    return SamplerTry(
        warmup=rung.warmup,
        draws=rung.draws,
        adapt_delta=rung.adapt_delta,
        seed=seed,
        rhat=rhat,
        ess_bulk=bulk,
        ess_tail=tail,
        divergences=divergences,
        max_tree_depth=int(depth.max()),
        tree_depth_hits=int((depth >= rung.max_tree_depth).sum()),
        problems=ladder.problems(rhat, ess, divergences),
    )
