"""Fits of one model by Stan. Quadrature stands in for those that Stan cannot be trusted with."""

from collections.abc import Callable
from dataclasses import replace

from loboo_stan.engines.engine import Fit, Pending
from loboo_stan.engines.fit_input import fit_input, json_bytes
from loboo_stan.engines.quadrature.engine import QuadratureEngine, unsupported
from loboo_stan.engines.quadrature.posterior import QuadraturePosterior
from loboo_stan.engines.stan import ladder, stand_in
from loboo_stan.engines.stan.job import Job, Sampled
from loboo_stan.engines.stan.sampler import command
from loboo_stan.engines.stan.sharpening import LARGEST_EVIDENCE_ERROR, sharpen
from loboo_stan.engines.stan.stored import StoredDraws
from loboo_stan.folds.partitions import Group
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.model.interpolated import InterpolatedModel
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.plan.schema import Computation

Submit = Callable[[Job], Callable[[], Sampled]]
"""Starts a job, and returns what waits for it."""
NOTHING_SHARED = "the baskets share no parameter, so it is integrated exactly"


class StanEngine:
    name = "stan"

    def __init__(self, variant: Variant, computation: Computation, submit: Submit) -> None:
        self.variant, self._computation, self._submit = variant, computation, submit
        refusal = unsupported(variant.model)
        self._quadrature = None if refusal else QuadratureEngine(variant)
        self._model = InterpolatedModel.of((self._quadrature or variant).model)
        self.second_opinion = self._quadrature or f"Quadrature cannot fit this model: {refusal}."

    def release(self) -> None:
        if self._quadrature is not None:
            self._quadrature.release()

    def start(self, group: Group) -> Pending:
        variant = self.variant
        exact = None if self._quadrature is None else self._quadrature.posterior(group)
        can_stand_in = isinstance(exact, QuadraturePosterior)
        reason = stand_in.too_large(
            variant.model, variant.fold(group).training, variant.announced.size
        )
        if not variant.model.structure.names and group is not FULL:
            reason = NOTHING_SHARED
        if reason is None and isinstance(exact, QuadraturePosterior):
            reason = stand_in.out_of_reach(exact)
        if reason is not None:
            return lambda: self._instead(group, reason, can_stand_in)
        job = self._job(group, ladder.TRIES_BEFORE_STAND_IN if can_stand_in else None)
        wait = self._submit(job)
        return lambda: self._finished(group, job, wait(), can_stand_in)

    def _job(self, group: Group, tries: int | None) -> Job:
        variant, computation, fold = self.variant, self._computation, self.variant.fold(group)
        rungs = ladder.rungs(computation, len(fold.training.known) * (len(group.rows) == 1))[:tries]
        seeds = [
            derive_seed(computation.seed, variant.name, fold.labels, n) for n in range(len(rungs))
        ]
        stored = StoredDraws(variant.model, fold.training, fit_input(variant, group))
        return Job(variant.path(group), stored, computation.chains, rungs, seeds)

    def _finished(self, group: Group, job: Job, sampled: Sampled, can_stand_in: bool) -> Fit:
        model, draws, tries = self._model, sampled.clean, sampled.tries
        if sampled.interruption is not None:
            fit = Fit.of(self, group, None, sampled.interruption)
        elif not model.structure.names:
            fit = self._instead(group, NOTHING_SHARED, can_stand_in)
        elif draws is None:
            reason = f"after {len(tries)} tries, " + " and ".join(tries[-1].problems)
            fit = self._instead(group, reason, can_stand_in)
        else:
            posterior = sharpen(model, self.variant.fold(group), draws.points, tries[-1].seed)
            if posterior.log_evidence.error < LARGEST_EVIDENCE_ERROR:
                fit = Fit.of(self, group, posterior)
            else:
                reason = "importance sampling about its draws did not settle"
                fit = self._instead(group, reason, can_stand_in)
        return _with_draws(fit, job, sampled)

    def _instead(self, group: Group, reason: str, can_stand_in: bool) -> Fit:
        """Quadrature's fit or, where there is none, a failure."""
        if not can_stand_in or self._quadrature is None:
            remedy = "more `computation.draws` or `warmup`, or less vague priors, may help"
            return Fit.of(self, group, None, f"{reason}, and quadrature cannot stand in; {remedy}")
        fit = self._quadrature.start(group)()
        return replace(fit, diagnostics=replace(fit.diagnostics, stand_in_reason=reason))


def _with_draws(fit: Fit, job: Job, sampled: Sampled) -> Fit:
    """The draws are kept as evidence even where they were not used."""
    if (draws := sampled.draws) is None:
        return fit
    last, nodes = len(sampled.tries) - 1, fit.evidence

    def evidence() -> dict[str, bytes]:
        own = {"init.json": json_bytes(job.initial_values), "draws.nc": job.stored.to_bytes(draws)}
        return nodes() | own

    return replace(
        fit,
        diagnostics=replace(fit.diagnostics, tries=sampled.tries),
        evidence=evidence,
        draws=sampled.clean,
        command=command(job.chains, job.rungs[last], job.seeds[last]),
    )
