"""One model's findings in some trials, by either engine."""

import numpy as np

from loboo_stan.engines.quadrature.many_trials.fitting import fit_together
from loboo_stan.engines.quadrature.many_trials.trials import ManyTrials
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Findings, findings
from loboo_stan.simulation.single import fit_singly
from loboo_stan.simulation.trials import Trials


def by_quadrature(design: Design, model: str, trials: Trials) -> tuple[Findings, int]:
    """Also returns how many trials had to be fitted alone."""
    every = _in_model_terms(design, model, trials)
    found, alone = fit_together(every)
    singly, problems = fit_singly(design.plan, every.take(alone), "quadrature")
    found.fill(alone, singly)
    return findings(design, found, {int(alone[k]): p for k, p in problems.items()}), len(alone)


def by_stan(design: Design, model: str, trials: Trials) -> Findings:
    return findings(
        design, *fit_singly(design.plan, _in_model_terms(design, model, trials), "stan")
    )


def _in_model_terms(design: Design, model: str, trials: Trials) -> ManyTrials:
    variant = design.variants[model]
    known, threshold = variant.everything.known, design.threshold
    bound = None if threshold is None else variant.model.sampling_plan(known).effect(threshold)
    size, fixed = (
        np.broadcast_to(known.size, trials.outcome.shape),
        np.full(trials.outcome.shape, -1),
    )
    return ManyTrials(variant, trials.outcome, size, bound, trials.eta - known.offset, fixed, [])
