"""The one way from a plan and its baskets to the results."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from threadpoolctl import ThreadpoolController

from loboo_stan.baskets import Baskets
from loboo_stan.checks.basket import as_approach
from loboo_stan.engines.choice import EngineOf, reading_back, refuse_unsupported, sampling
from loboo_stan.engines.engine import Fit
from loboo_stan.engines.fit_input import check_stored_input
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.model import variants
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.programs import programs_of
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.records.stopping import Stopping
from loboo_stan.results import duration
from loboo_stan.results.comparison import compare
from loboo_stan.results.cross_check import cross_checked, second_opinion
from loboo_stan.results.interim import BATCHES, Monitoring, up_to
from loboo_stan.results.model import Assessed, Assessment
from loboo_stan.results.sensitivity import sensitivity
from loboo_stan.results.settings import settings
from loboo_stan.results.stopping import courses_of
from loboo_stan.version import FORMAT

if TYPE_CHECKING:
    from loboo_stan.toolchain import Program

Progress = Callable[[int, int], None]
linear_algebra = cache(ThreadpoolController)
"""Held to one thread, which is quicker on matrices this small, and rounds alike on any machine."""


@dataclass(frozen=True)
class Analysis:
    plan: Plan
    baskets: Baskets
    results: Results
    fits: tuple[Fit, ...]
    programs: tuple["Program", ...] = ()

    def fit_files(self) -> Iterator[tuple[str, bytes]]:
        for fit in self.fits:
            for name, content in fit.files().items():
                yield f"{fit.diagnostics.fit}/{name}", content


class _Work(NamedTuple):
    plan: Plan
    baskets: Baskets
    monitoring: Monitoring | None
    so_far: Plan
    """Without the looks that are still to come."""
    planned: list[variants.Variant]
    others: list[variants.Variant]
    """Under alternative priors."""

    @classmethod
    def of(cls, plan: Plan, baskets: Baskets, look: int | None) -> "_Work":
        monitoring = None if look is None else Monitoring.of(plan, baskets, look)
        so_far = up_to(plan, look)
        each = variants.planned(so_far, baskets), variants.alternatives(so_far, baskets)
        return cls(plan, baskets, monitoring, so_far, *each)


def analyse(
    plan: Plan,
    baskets: Baskets,
    *,
    jobs: int = 1,
    progress: Progress | None = None,
    look: int | None = None,
) -> Analysis:
    """With a `look`, from 1, it is the interim analysis."""
    work = _Work.of(plan, baskets, look)
    if plan.computation.engine == "quadrature":
        return _analysis(work, QuadratureEngine, progress)
    from loboo_stan.toolchain import compiled
    from loboo_stan.toolchain.cache import announce
    from loboo_stan.toolchain.users_programs import archived, compiled_own

    if (slow := duration.warning(plan, (*work.planned, *work.others), jobs)) is not None:
        announce(slow)
    users = {name: compiled_own(model) for name, model in programs_of(plan).items()}
    built_in = compiled(endpoint_of(plan).program) if len(users) < len(plan.models) else None
    with sampling(built_in, plan.computation, jobs, users) as engine_of:
        found = _analysis(work, engine_of, progress)
    ran = (built_in, *(archived(plan, name, program) for name, program in users.items()))
    return replace(found, programs=tuple(filter(None, ran)))


def replay(
    plan: Plan,
    baskets: Baskets,
    read: Callable[[str], bytes],
    as_recorded: bool = False,
    look: int | None = None,
) -> Analysis:
    """The same from a bundle's stored draws, with no compiler. Which fits were sampled is
    judged again, unless it is taken `as_recorded`."""
    sampled = plan.computation.engine == "stan"
    engine_of = reading_back(plan.computation, read, as_recorded) if sampled else QuadratureEngine
    found = _analysis(_Work.of(plan, baskets, look), engine_of)
    for fit in found.fits:
        check_stored_input(fit.diagnostics.fit, read, fit.input())
    return found


def _analysis(work: _Work, engine_of: EngineOf, progress: Progress | None = None) -> Analysis:
    plan, baskets, monitoring, so_far, planned, others = work
    every = [replace(v, final_rule=None) if monitoring else v for v in (*planned, *others)]
    if plan.computation.engine == "quadrature":
        refuse_unsupported(every)
    with linear_algebra().limit(limits=1):
        courses, at_looks = courses_of(so_far, baskets, planned[0], engine_of)
        every = [replace(variant, courses=courses) for variant in every]
        on_step = _counter(plan, every, BATCHES if monitoring else 0, progress)
        assessed = list(_assess_in_turn(plan, every, engine_of, on_step))
        kinds = ["Model"] * len(planned) + ["Alternative priors"] * len(others)
        failures = [
            f"{kind} {variant.name!r}: {failure}."
            for kind, variant, each in zip(kinds, every, assessed, strict=True)
            for failure in each.record.failures
        ]
        interim = None
        if monitoring is not None:
            interim, failed = monitoring.interim([each.record for each in courses], on_step)
            failures += failed
        models = dict(zip(plan.models, assessed, strict=False))
        comparison, varied = [], None
        if not failures:
            comparison = compare({name: each.pointwise for name, each in models.items()})
        if not failures and plan.sensitivity is not None:
            pairs = list(zip(every, assessed, strict=True))
            base = pairs[list(plan.models).index(variants.varied_model(plan))]
            varied = sensitivity(plan, base, pairs[len(planned) :])
    results = Results(
        format=FORMAT,
        title=plan.title,
        endpoint=plan.endpoint.type,
        interval=plan.checks.interval,
        tail=plan.checks.tail,
        scheme=plan.holdout.scheme,
        method=plan.holdout.method,
        settings=settings(plan.computation),
        models=_beside_independent(plan, {name: each.record for name, each in models.items()}),
        comparison=comparison,
        sensitivity=varied,
        failures=failures,
        stopping=Stopping([each.record for each in courses], [fit.diagnostics for fit in at_looks])
        if courses
        else None,
        interim=interim,
    )
    fits = [fit for each in assessed for fit in each.fits.values()]
    return Analysis(plan, baskets, results, (*fits, *at_looks))


def _counter(
    plan: Plan, every: list[variants.Variant], batches: int, progress: Progress | None
) -> Callable[[], None]:
    """Of the fits, and then of an interim prediction's batches of futures."""
    done, folds = itertools.count(1), plan.holdout.method == "exact"
    expected = batches + sum(1 + folds * len(variant.partitions.groups()) for variant in every)

    def on_step() -> None:
        if progress is not None:
            progress(count := next(done), max(count, expected))

    return on_step


def _assess_in_turn(
    plan: Plan, every: list[variants.Variant], engine_of: EngineOf, on_fit: Callable[[], None]
) -> Iterator[Assessed]:
    """The next model's fits are started early, so that the samplers stay busy."""
    started = (Assessment(plan, engine_of(variant), on_fit) for variant in every)
    for assessment, _ in itertools.pairwise(itertools.chain(started, [None])):
        assert assessment is not None  # only the last of the pairs' second halves is
        engine = assessment.engine
        exact = second_opinion(plan, engine)  # first, while the samplers are busy
        found = assessment.assess()
        if exact is not None:
            found = replace(found, record=cross_checked(plan, engine.variant, found, exact))
        engine.release()
        yield found


def _beside_independent(plan: Plan, models: dict[str, ModelResults]) -> dict[str, ModelResults]:
    """Each model's side-by-side rows get the plan's first independent model."""
    alone = (models[name] for name, m in plan.models.items() if m.structure == "independent")
    if (independent := next((each for each in alone if each.approaches), None)) is None:
        return models
    checks = [as_approach(each) for each in independent.baskets]
    return {
        name: replace(
            each,
            approaches=[
                replace(a, independent=c) for a, c in zip(each.approaches, checks, strict=False)
            ],
        )
        for name, each in models.items()
    }
