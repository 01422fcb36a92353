"""What becomes of each basket of many trials under the stopping rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from loboo_stan.checks.rules import could_cross
from loboo_stan.conduct.judging import Judge, Judgement
from loboo_stan.model.design import Look, StoppingRules
from loboo_stan.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Moment:
    """One look in some trials. Arrays have a row for each of `trials`, and a column a basket."""

    look: int
    trials: Ints
    due: Bools
    """The baskets whose look it is, if they are still open."""
    outcome: Floats
    size: Floats
    """Of the patients whose outcomes are known."""
    last_outcome: Floats
    last_size: Floats
    """What a basket that stops now will end with."""
    control: Floats | None = None
    """Each control arm's outcome and size, along a last axis."""


@dataclass(frozen=True)
class TrialCourses:
    """Filled in look by look. One row a trial, and one column a basket."""

    outcome: Floats
    size: Floats
    stopped_at: Ints
    """The look, from 0, or -1."""
    efficacious: Bools
    low: Ints
    high: Ints
    """By look along a third axis, the counts that would have stopped a basket, as in a `Bound`.
    They are set for the looks that it had, if the judge was asked for bounds."""
    uncertain: Bools
    """By trial, like the rest: numerical error could have changed whether a basket stopped."""
    uncertain_bound: Bools
    error: Floats
    alone: Bools
    """Some look had a fit of its own."""
    problems: dict[int, str] = field(default_factory=dict)
    """By trial, why a look could not be judged."""

    @classmethod
    def unstopped(cls, outcome: Floats, size: Floats, looks: int = 0) -> "TrialCourses":
        shape = outcome.shape
        low, high = np.full((2, *shape, looks), -1, dtype=np.int16)
        uncertain, uncertain_bound, alone = np.zeros((3, len(outcome)), dtype=bool)
        data = outcome.copy(), np.broadcast_to(size, shape).copy()
        stops = np.full(shape, -1), np.zeros(shape, dtype=bool), low, high
        return cls(*data, *stops, uncertain, uncertain_bound, np.zeros(len(outcome)), alone)

    @property
    def stopped(self) -> Bools:
        return self.stopped_at >= 0

    def note(self, trials: Ints, judged: Bools, found: Judgement, cut_offs: list[float]) -> None:
        """Keeps how accurately these trials were judged."""
        error = found.error * judged
        near = could_cross(found.chance, np.array(cut_offs), error[..., None])
        self.uncertain[trials] |= near.any(axis=(1, 2))
        self.error[trials] = np.maximum(self.error[trials], error.max(axis=1))
        self.alone[trials[found.alone]] = True
        for row, problem in found.problems.items():
            self.problems.setdefault(int(trials[row]), problem)


class Patients(Protocol):
    """The outcomes that many trials would see, whatever their rules decide."""

    def complete(self) -> tuple[Floats, Floats]:
        """The outcome and the size of baskets that are never stopped."""

    def moments(self, course: TrialCourses) -> Iterator[Moment]:
        """In each trial's order of time. Each takes the course as it then stands."""


def conduct(
    rules: StoppingRules, judge: Judge, patients: Patients, still_open: Bools | bool = True
) -> TrialCourses:
    course = TrialCourses.unstopped(*patients.complete(), len(rules.looks))
    for moment in patients.moments(course):
        judged = moment.due & still_open & ~course.stopped[moment.trials]
        if len(rows := np.flatnonzero(judged.any(axis=1))):
            _look(rules.looks[moment.look], judge, course, moment, rows, judged[rows])
    return course


def _look(
    look: Look, judge: Judge, course: TrialCourses, moment: Moment, rows: Ints, judged: Bools
) -> None:
    trials, outcome = moment.trials[rows], moment.outcome[rows]
    stated = [rule for rule in (look.futility, look.efficacy) if rule is not None]
    found, chances = None, [None, None]
    if stated:
        control = None if moment.control is None else moment.control[rows]
        found = judge(outcome, moment.size[rows], judged, stated, control)
        course.note(trials, judged, found, [rule.cut_off for rule in stated])
        chances = [found.chance[..., 0], found.chance[..., -1]]  # type: ignore[list-item]
    futile, efficacious = look.stops(outcome, *chances)
    row, basket = np.nonzero(judged & (futile | efficacious))
    at = trials[row], basket
    course.stopped_at[at], course.efficacious[at] = moment.look, efficacious[row, basket]
    course.outcome[at] = moment.last_outcome[rows[row], basket]
    course.size[at] = moment.last_size[rows[row], basket]
    if judge.with_bounds:
        row, basket = np.nonzero(judged)
        low, high = _bounds(look, judge.better, found, outcome.shape)
        course.low[trials[row], basket, moment.look] = low[row, basket]
        course.high[trials[row], basket, moment.look] = high[row, basket]
        if found is not None:
            course.uncertain_bound[trials] |= (found.uncertain_turn & judged).any(axis=1)


def _bounds(
    look: Look, better: str, found: Judgement | None, shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    low = np.broadcast_to(-1.0 if look.responders is None else look.responders, shape)
    high = np.broadcast_to(look.size + 1, shape)
    for rule, column, at_low_end in (
        (look.futility, 0, better == "higher"),
        (look.efficacy, -1, better == "lower"),
    ):
        if rule is not None and found is not None:
            turns = found.turns[..., column]
            low, high = (turns - 1, high) if at_low_end else (low, turns)
    # Futility prevails where both rules apply.
    return (
        (low, np.maximum(high, low + 1))
        if better == "higher"
        else (np.minimum(low, high - 1), high)
    )
