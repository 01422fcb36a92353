"""Fits of one model by Stan. Quadrature stands in for those that Stan cannot be trusted with, and
importance sampling alone for those that quadrature cannot make either."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from loboo_stan.engines.engine import ALL_BY_QUADRATURE, Engine, Fit, Pending
from loboo_stan.engines.fit_input import fit_input, json_bytes
from loboo_stan.engines.quadrature.engine import QuadratureEngine, unsupported
from loboo_stan.engines.quadrature.posterior import QuadraturePosterior
from loboo_stan.engines.stan import stand_in
from loboo_stan.engines.stan.job import Job, Sampled
from loboo_stan.engines.stan.ladder import Ladder, rungs
from loboo_stan.engines.stan.modes import Modes
from loboo_stan.engines.stan.sampler import command
from loboo_stan.engines.stan.sharpening import sharpen
from loboo_stan.engines.stan.stored import StoredDraws
from loboo_stan.folds.partitions import Group
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.model.interpolated import InterpolatedModel
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.plan.schema import Computation
from loboo_stan.records.diagnostics import FitDiagnostics

Submit = Callable[[Job], Callable[[], Sampled]]
"""Starts a job, and returns what waits for it."""
Recorded = Callable[[str], FitDiagnostics]
NOTHING_SHARED = "the baskets share no parameter, so it is integrated exactly"
LAST_RESORT = "importance sampling"


class StanEngine:
    name = "stan"

    def __init__(
        self,
        variant: Variant,
        computation: Computation,
        submit: Submit,
        recorded: Recorded | None = None,
    ) -> None:
        """With the `recorded` fits of a bundle, its release's choice of which to sample stands."""
        self.variant, self._computation, self._submit = variant, computation, submit
        self._recorded, self._refusal = recorded, unsupported(variant.model)
        self._quadrature = None if self._refusal else QuadratureEngine(variant)
        self._model = InterpolatedModel.of((self._quadrature or variant).model)
        self._not_by_quadrature = {FULL, *variant.partitions.groups()}

    @property
    def second_opinion(self) -> Engine | str:
        if self._quadrature is None:
            return f"Quadrature cannot fit this model: {self._refusal}."
        shared = self._model.structure.names
        return self._quadrature if shared and self._not_by_quadrature else ALL_BY_QUADRATURE

    def release(self) -> None:
        if self._quadrature is not None:
            self._quadrature.release()

    def start(self, group: Group) -> Pending:
        variant, model = self.variant, self.variant.model
        sketch = self._quadrature.sketch(group) if self._quadrature else None
        training = variant.fold(group).training
        if (reason := self._never_sampled(group, sketch)) is not None:
            self._not_by_quadrature -= {group} if sketch else set()
            return lambda: self._instead(group, reason)
        ladder = Ladder(rungs(self._computation, len(training.known), len(group.rows)))
        draws_needed = variant.by_psis and group is FULL
        if (sketch is not None or model.structure.robust) and not draws_needed:
            ladder = ladder.before_stand_in(model.structure.robust)
        if model.structure.effects_df is not None:  # otherwise too few integrals to interpolate
            model = self._model
        stored = StoredDraws(model, training, fit_input(variant, group))
        seed = partial(try_seed, variant, self._computation, group)
        job = Job(variant.path(group), stored, self._computation.chains, ladder, seed)
        wait = self._submit(job)
        return lambda: with_draws(self._finished(group, stored, done := wait()), job, done)

    def _never_sampled(self, group: Group, sketch: QuadraturePosterior | None) -> str | None:
        variant = self.variant
        if self._recorded is not None:
            record = self._recorded(variant.path(group))
            return None if record.tries else record.stand_in_reason
        if not variant.model.structure.names and group is not FULL:
            return NOTHING_SHARED
        training = variant.fold(group).training
        too_large = stand_in.too_large(variant.model, training, variant.announced.size)
        return too_large or (stand_in.out_of_reach(sketch) if sketch else None)

    def _exact(self, group: Group) -> QuadraturePosterior | None:
        found = self._quadrature and self._quadrature.posterior(group)
        return found if isinstance(found, QuadraturePosterior) else None

    def _finished(self, group: Group, stored: StoredDraws, sampled: Sampled) -> Fit:
        draws, tries = sampled.clean, sampled.tries
        if sampled.interruption is not None:
            return Fit.of(self, group, None, sampled.interruption)
        if not self._model.structure.names:
            return self._instead(group, NOTHING_SHARED)
        if draws is None:
            problems = " and ".join(tries[-1].problems)
            count = f"{len(tries)} tries" if len(tries) > 1 else "1 try"
            return self._instead(group, f"after {count}, {problems}")
        fold = self.variant.fold(group)
        posterior = sharpen(self._model, fold, stored.modes, draws.points, tries[-1].seed)
        if not posterior.has_evidence:
            return self._instead(group, "importance sampling about its draws did not settle")
        return Fit.of(self, group, posterior)

    def _instead(self, group: Group, reason: str) -> Fit:
        if self._quadrature and (self._exact(group) or not self._model.structure.names):
            fit = self._quadrature.start(group)()
            return replace(fit, diagnostics=replace(fit.diagnostics, stand_in_reason=reason))
        fold, reason = self.variant.fold(group), f"{reason}, and quadrature cannot fit it"
        modes = Modes.of(self._model, fold.training)
        seed = try_seed(self.variant, self._computation, group, 0)
        posterior = sharpen(self._model, fold, modes, None, seed)
        if not posterior.has_evidence:
            remedy = "more `computation.draws` or `warmup`, or less vague priors, may help"
            return Fit.of(self, group, None, f"{reason}, nor can {LAST_RESORT}; {remedy}")
        fit, reason = Fit.of(self, group, posterior), f"{reason}; no draw of Stan's was used"
        record = replace(fit.diagnostics, fitted_by=LAST_RESORT, stand_in_reason=reason)
        return replace(fit, diagnostics=record)


def try_seed(variant: Variant, computation: Computation, group: Group, number: int) -> int:
    return derive_seed(computation.seed, variant.name, variant.fold(group).labels, number)


def with_draws(fit: Fit, job: Job, sampled: Sampled) -> Fit:
    """The draws are kept as evidence even where they were not used."""
    if (draws := sampled.draws) is None:
        return fit
    rung, nodes = job.last_rung(sampled.tries), fit.evidence

    def evidence() -> dict[str, bytes]:
        initial = json_bytes(job.stored.initial_values)
        return nodes() | {"init.json": initial, "draws.nc": job.stored.to_bytes(draws)}

    return replace(
        fit,
        diagnostics=replace(fit.diagnostics, tries=sampled.tries),
        evidence=evidence,
        draws=sampled.clean,
        command=command(job.stored.initial_values, job.chains, rung, sampled.tries[-1].seed),
    )
