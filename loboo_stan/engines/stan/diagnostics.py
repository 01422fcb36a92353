"""Convergence diagnostics of one try, from ArviZ."""

import numpy as np

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan import ladder
from loboo_stan.records.diagnostics import SamplerTry


def diagnose(draws: Draws, fixed_tau: bool, rung: ladder.Rung, seed: int) -> SamplerTry:
    """Over the stored parameters. In a fold, `lp` stands for the effects, which are not stored."""
    from arviz_stats.base import array_stats

    arrays = [draws.arrays[n] for n in ("lp", "mu", "beta", "theta") if n in draws.arrays]
    if not fixed_tau:
        arrays.append(np.log(np.maximum(draws.arrays["tau"], 1e-300)))
    series = np.concatenate([np.atleast_3d(array) for array in arrays], axis=2)
    series = np.moveaxis(series, 2, 0)
    spread = np.ptp(series, axis=(1, 2), keepdims=True)
    rhat = bulk = tail = None
    if np.isfinite(spread).all() and spread.all():
        series = (series - series[:, :1, :1]) / spread  # ArviZ takes a tiny range for a constant
        worst = (
            np.max(array_stats.rhat(series)),
            np.min(array_stats.ess(series, method="bulk")),
            np.min(array_stats.ess(series, method="tail", prob=(0.05, 0.95))),
        )
        if np.isfinite(worst).all():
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
