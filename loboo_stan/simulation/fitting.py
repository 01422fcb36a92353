"""One model's own run of some trials, and its findings in them, by either engine."""

from dataclasses import replace

import numpy as np

from loboo_stan.conduct.arrivals import Arrivals
from loboo_stan.conduct.course import TrialCourses, conduct
from loboo_stan.conduct.judging import Judge
from loboo_stan.conduct.stages import Stages
from loboo_stan.engines.choice import EngineOf
from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.engines.quadrature.many_trials.fitting import fit_together, grid_for
from loboo_stan.engines.quadrature.many_trials.grid import SharedGrid
from loboo_stan.engines.quadrature.many_trials.trials import Ending, ManyTrials, TrialData
from loboo_stan.model.variants import Variant
from loboo_stan.results.count_bounds import CountBounds
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.endings import endings
from loboo_stan.simulation.findings import Findings, findings
from loboo_stan.simulation.single import fit_singly, stan_engines
from loboo_stan.simulation.trials import Trials


def by_quadrature(design: Design, model: str, trials: Trials) -> tuple[Findings, int]:
    """Also returns how many trials had to be fitted alone, at a look or at their end."""
    course = course_of(design, model, trials, None)
    every = in_model_terms(design, model, trials, course)
    found, alone = fit_together(every)
    singly, problems = fit_singly(design.plan, every.take(alone), QuadratureEngine)
    found.fill(alone, singly)
    course.alone[alone] = True
    problems = {int(alone[k]): problem for k, problem in problems.items()}
    return findings(design, model, found, course, problems), int(course.alone.sum())


def by_stan(design: Design, model: str, trials: Trials) -> Findings:
    with stan_engines(design.plan) as engine_of:
        course = course_of(design, model, trials, engine_of)
        every = in_model_terms(design, model, trials, course)
        found, problems = fit_singly(design.plan, every, engine_of)
    return findings(design, model, found, course, problems)


def course_of(
    design: Design, model: str, trials: Trials, engine_of: EngineOf | None
) -> TrialCourses:
    variant, rules, patients = design.variants[model], design.rules, trials.patients
    if patients is None:
        return TrialCourses.unstopped(trials.outcome, design.baskets.size)
    if rules is None:
        return TrialCourses.unstopped(*patients.complete())
    judge = Judge(variant, rules.better, engine_of)
    if design.checks_know_rules:
        under = CountBounds(variant, rules.better, engine_of or QuadratureEngine)
        judge = replace(judge, crossing=under.crossing)
    if isinstance(patients, Arrivals) and rules.needs_fit and engine_of is None:
        judge = replace(judge, grid=_grid_for_every_look(variant, patients))
    return conduct(rules, judge, patients)


def _grid_for_every_look(variant: Variant, patients: Arrivals) -> SharedGrid | None:
    """Each basket has its looks at other times, which are too many for a grid each."""
    moments = list(patients.moments(TrialCourses.unstopped(*patients.complete())))
    if not moments:
        return None
    outcome, size = zip(*((each.outcome, each.size) for each in moments), strict=True)
    return grid_for(TrialData(variant, np.vstack(outcome), np.vstack(size)))


def in_model_terms(design: Design, model: str, trials: Trials, course: TrialCourses) -> ManyTrials:
    variant = design.variants[model]
    known, threshold = variant.everything.known, design.threshold
    bound = None if threshold is None else variant.model.sampling_plan(known).effect(threshold)
    ended = np.full(course.size.shape, -1), list[Ending]()
    if design.checks_know_rules:
        ended = endings(course, design.sizes)
    theta = trials.eta - known.offset
    patients = trials.patients
    control = patients.control_at(course.stopped_at) if isinstance(patients, Stages) else None
    return ManyTrials(variant, course.outcome, course.size, bound, theta, *ended, control=control)
