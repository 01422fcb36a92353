"""The one way from a plan and its baskets to the results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from loboo_stan.baskets import Baskets
from loboo_stan.checks.basket import as_approach
from loboo_stan.errors import Fault, InputError
from loboo_stan.fits.fit import Attempt
from loboo_stan.fits.inputs import check_stored_input
from loboo_stan.fits.quadrature.engine import unsupported
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.results import variants
from loboo_stan.results.comparison import compare
from loboo_stan.results.cross_check import by_quadrature, cross_checked
from loboo_stan.results.fitting import Fitter, Progress, sampling
from loboo_stan.results.model import Assessed, Assessment, first_groups
from loboo_stan.results.sensitivity import sensitivity
from loboo_stan.version import FORMAT

if TYPE_CHECKING:
    from loboo_stan.toolchain import Program

linear_algebra = cache(ThreadpoolController)
"""Held to one thread, which is quicker on matrices this small, and rounds alike on any machine."""


@dataclass(frozen=True)
class Analysis:
    plan: Plan
    baskets: Baskets
    results: Results
    attempts: tuple[Attempt, ...]
    programs: tuple["Program", ...] = ()

    def fit_files(self) -> Iterator[tuple[str, bytes]]:
        for attempt in self.attempts:
            for name, content in attempt.files().items():
                yield f"{attempt.diagnostics.fit}/{name}", content


def analyse(
    plan: Plan, baskets: Baskets, *, jobs: int = 1, progress: Progress | None = None
) -> Analysis:
    if plan.computation.engine == "quadrature":
        return _analysis(plan, baskets, Fitter(plan.computation, None, progress))
    from loboo_stan.toolchain import compiled

    program = compiled(plan.endpoint.type)
    with sampling(program, jobs) as stan:
        found = _analysis(plan, baskets, Fitter(plan.computation, stan, progress))
    return replace(found, programs=(program,))


def replay(plan: Plan, baskets: Baskets, read: Callable[[str], bytes]) -> Analysis:
    """The same from a bundle's stored draws, with no compiler."""
    fitter = Fitter(plan.computation)
    if plan.computation.engine == "stan":
        fitter.stan = lambda job: lambda: job.read_back(read)
    found = _analysis(plan, baskets, fitter)
    for attempt in found.attempts:
        check_stored_input(attempt.diagnostics.fit, read, attempt.model_input())
    return found


def _analysis(plan: Plan, baskets: Baskets, fitter: Fitter) -> Analysis:
    planned, others = variants.planned(plan, baskets), variants.alternatives(plan, baskets)
    every = [*planned, *others]
    if fitter.stan is None:
        refuse_unsupported(every)
    with linear_algebra().limit(limits=1):
        started = [fitter.start(variant, first_groups(plan, variant)) for variant in every]
        assessed = [
            _assess(plan, baskets, v, fitter, p) for v, p in zip(every, started, strict=True)
        ]
        fitter.release()
        kinds = ["Model"] * len(planned) + ["Alternative priors"] * len(others)
        failures = [
            f"{kind} {variant.name!r}: {failure}."
            for kind, variant, each in zip(kinds, every, assessed, strict=True)
            for failure in each.record.failures
        ]
        models = dict(zip(plan.models, assessed, strict=False))
        comparison, varied = [], None
        if not failures:
            comparison = compare({name: each.pointwise for name, each in models.items()})
        if not failures and plan.sensitivity is not None:
            pairs = list(zip(every, assessed, strict=True))
            base = pairs[list(plan.models).index(variants.varied_model(plan))]
            varied = sensitivity(plan, baskets, base, pairs[len(planned) :])
    results = Results(
        format=FORMAT,
        title=plan.title,
        endpoint=plan.endpoint.type,
        interval=plan.checks.interval,
        tail=plan.checks.tail,
        scheme=plan.holdout.scheme,
        method=plan.holdout.method,
        models=_beside_independent(plan, {name: each.record for name, each in models.items()}),
        comparison=comparison,
        sensitivity=varied,
        failures=failures,
    )
    return Analysis(plan, baskets, results, tuple(replace(a, fit=None) for a in fitter.attempts))


def _assess(
    plan: Plan, baskets: Baskets, variant: variants.Variant, fitter: Fitter, pending: dict
) -> Assessed:
    # The second engine goes first, while the samplers are busy.
    exact = None if fitter.stan is None else by_quadrature(plan, baskets, variant)
    found = Assessment(plan, baskets, variant, fitter, pending).assess()
    return found if exact is None else replace(found, record=cross_checked(found.record, exact))


def refuse_unsupported(every: list[variants.Variant]) -> None:
    faults = [
        Fault(f"Quadrature cannot fit model {variant.name!r}: {reason}.", "Use engine `stan`.")
        for variant in every
        if (reason := unsupported(variant.hierarchy))
    ]
    if faults:
        raise InputError(*faults)


def _beside_independent(plan: Plan, models: dict[str, ModelResults]) -> dict[str, ModelResults]:
    """Each model's side-by-side rows get the plan's first independent model."""
    apart = (models[name] for name, m in plan.models.items() if m.structure == "independent")
    if (independent := next((each for each in apart if each.approaches), None)) is None:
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
