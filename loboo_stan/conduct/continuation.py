"""From a trial's data so far, many futures: its remaining looks, and then its final rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.conduct.course import Moment, TrialCourses, conduct
from loboo_stan.conduct.judging import Judge
from loboo_stan.conduct.stages import Stages, in_proportion, stage_sizes
from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.engines.choice import EngineOf
from loboo_stan.model.design import FinalRule, ProbabilityRule, StoppingRules
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Futures:
    met: Bools
    """One row a future and one column a basket. False for a basket that was not open."""
    course: TrialCourses
    """Its `problems` name the futures that could not be fitted, and `error` covers every fit."""


@dataclass(frozen=True)
class _Remaining:
    """Stages in which no basket has a look for a second time."""

    stages: Stages
    looks_done: Ints

    def complete(self) -> tuple[Floats, Floats]:
        return self.stages.complete()

    def moments(self, course: TrialCourses) -> Iterator[Moment]:
        for moment in self.stages.moments(course):
            yield replace(moment, due=moment.due & (moment.look >= self.looks_done))


def carry_forward(
    variant: Variant,
    rules: StoppingRules,
    final: FinalRule,
    looks_done: int | Ints,
    still_open: Bools,
    theta: Floats,
    rng: np.random.Generator,
    engine_of: EngineOf | None = None,
    controls_grow: bool = True,
) -> Futures:
    """The variant holds the data so far, and `theta` the true effects, one row a future.

    The open baskets go on together, and the others stay in every fit as they are. Futures share
    grids under quadrature, unless `engine_of` is given to fit each of them alone. Memory grows
    with their number, so give some 20,000 at a time.
    """
    known, so_far = variant.everything.known, variant.everything.outcome
    done = np.broadcast_to(looks_done, still_open.shape)
    first = int(done[still_open].min(initial=len(rules.looks)))
    sizes = np.where(still_open, stage_sizes(rules)[first:], known.size)
    eta, endpoint, control = known.offset + theta, variant.model.endpoint_for(known), None
    if isinstance(endpoint, WithControlArm):
        alpha, (events, size) = (
            endpoint.draw_control(rng, eta, (so_far, known.size)),
            known.control.T[:2],
        )
        grown = in_proportion(endpoint, size, known.size, sizes) * controls_grow
        eta, endpoint = eta + alpha, endpoint.arm
        control = Stages.drawn(endpoint, rng, alpha, grown, (events, size))
    stages = Stages.drawn(endpoint, rng, eta, sizes, (so_far, known.size))
    stages = replace(stages, first_look=first, control=control)
    judge = Judge(variant, rules.better, engine_of)
    course = conduct(rules, judge, _Remaining(stages, done), still_open)
    complete, chance = still_open & ~course.stopped, np.zeros(theta.shape)
    rows = np.flatnonzero(complete.any(axis=1))
    if final.cut_off is not None and final.threshold is not None and len(rows):
        rule = ProbabilityRule(final.threshold, final.cut_off)
        arms = stages.take(rows).control_at(course.stopped_at[rows])
        found = judge(course.outcome[rows], course.size[rows], complete[rows], [rule], arms)
        course.note(rows, complete[rows], found, [rule.cut_off])
        chance[rows] = found.chance[..., 0]
    return Futures(course.efficacious | (complete & final.is_met(course.outcome, chance)), course)
