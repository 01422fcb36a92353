"""Fits of one program, along the same ladder of tries. Nothing can stand in for a bad one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.engine import Fit, Pending
from loboo_stan.engines.program.fit_input import predicted_rows, program_input
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.engines.program.stored import EFFECTS, INTEGRATED, ProgramDraws
from loboo_stan.engines.stan.engine import Submit, try_seed, with_draws
from loboo_stan.engines.stan.job import Job, Sampled
from loboo_stan.engines.stan.ladder import Ladder, rungs
from loboo_stan.errors import InputError
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.numerics.arrays import UNBOUNDED, Floats
from loboo_stan.plan.schema import Computation

SMALLEST_P_VALUE = 1e-10
"""Of Kolmogorov's test that `theta_new` has the normal distribution that the program states."""
_REMEDY = (
    "more `computation.draws` or `warmup`, less vague priors, or another parametrisation of the "
    "program may help"
)


class ProgramEngine:
    name = "stan"
    second_opinion = None

    def __init__(self, variant: Variant, computation: Computation, submit: Submit) -> None:
        self.variant, self._computation, self._submit = variant, computation, submit

    def release(self) -> None:
        """Its fits share nothing."""

    def start(self, group: Group) -> Pending:
        variant, computation = self.variant, self._computation
        ladder, seed = Ladder(rungs(computation)), partial(try_seed, variant, computation, group)
        data, with_theta = program_input(variant, group), variant.needs_marginals(group)
        stored = ProgramDraws(variant.stated, data, with_theta, group is FULL)
        job = Job(variant.path(group), stored, computation.chains, ladder, seed)
        wait = self._submit(job)

        def finished() -> Fit:
            try:
                return self._fit(group, job, wait())
            except InputError as error:
                which = "to all baskets" if group is FULL else f"without {group.name}"
                where = f"In the fit of model {variant.name!r} {which}: "
                faults = (replace(f, problem=where + f.problem) for f in error.faults)
                raise InputError(*faults) from None

        return finished

    def _fit(self, group: Group, job: Job, sampled: Sampled) -> Fit:
        variant, draws, tries = self.variant, sampled.clean, sampled.tries
        if sampled.interruption is not None:
            problems = [sampled.interruption]
        elif draws is None:
            problems = [f"after {len(tries)} tries, {' and '.join(tries[-1].problems)}; {_REMEDY}"]
        else:
            problems = list(_problems(draws, jointly=group is not FULL))
        fit, posterior = with_draws(Fit.of(self, group, None, *problems), job, sampled), None
        if draws is not None and not problems:
            predicted = predicted_rows(variant, group)
            posterior = ProgramPosterior(variant.model, variant.fold(group), draws, predicted)
        return replace(fit, input=lambda: job.stored.data, posterior=posterior, draws=None)


def _problems(draws: Draws, jointly: bool) -> Iterator[str]:
    """A joint score takes the held-out effects as independent, given their means and sds."""
    for name in EFFECTS:
        if name in draws.arrays and not (np.abs(draws[name]) < UNBOUNDED).all():
            yield f"some draws of `{name}` are not finite; the program must set every element"
            return
    if INTEGRATED[0] not in draws.arrays:
        return
    mean, sd = (draws[name] for name in INTEGRATED)
    distance, rounding = draws["theta_new"] - mean, 1e-12 * np.abs(mean)
    z = np.divide(distance, sd, out=np.full_like(sd, np.nan), where=sd > rounding)
    remedy = "give the mean and sd from which it is drawn, or leave both out"
    if (np.abs(distance) > 10 * (sd + rounding)).any() or not all(map(_is_standard, z.T)):
        yield f"`theta_new` is not normal with `theta_new_mean` and `theta_new_sd`; {remedy}"
    elif jointly and not _is_standard(z.sum(axis=1) / np.sqrt(z.shape[1])):
        yield f"the elements of `theta_new` are not independent given their means and sds; {remedy}"


def _is_standard(z: Floats) -> bool:
    reached = special.ndtr(np.sort(z[~np.isnan(z)]))
    gaps = np.abs(reached - (np.arange(len(reached)) + 0.5) / max(len(reached), 1))
    return bool(special.kolmogorov(gaps.max(initial=0) * np.sqrt(len(gaps))) > SMALLEST_P_VALUE)
