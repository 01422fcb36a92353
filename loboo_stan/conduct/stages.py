"""Trials whose open baskets reach each look together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.conduct.course import Moment, TrialCourses
from loboo_stan.endpoints import Endpoint
from loboo_stan.model.design import StoppingRules
from loboo_stan.numerics.arrays import Floats, Ints


def stage_sizes(rules: StoppingRules) -> Floats:
    """One row a look, and last that of the complete baskets."""
    return np.array([*(look.size for look in rules.looks), rules.size])


def in_proportion(endpoint: Endpoint, control: Floats, treated: Floats, sizes: Floats) -> Floats:
    """The control arms' sizes beside these treated ones, if the allocation stays as it is."""
    found = sizes * np.divide(control, treated, out=np.ones(len(control)), where=treated > 0)
    return np.round(found) if endpoint.whole_size else found


@dataclass(frozen=True)
class Stages:
    """Totals so far at each look, and last at the end."""

    outcome: Floats
    """By trial, stage and basket."""
    size: Floats
    """By stage and basket."""
    first_look: int = 0
    """That of the first stage."""
    control: "Stages | None" = None
    """The control arms, which stop with their baskets."""

    @classmethod
    def drawn(
        cls,
        endpoint: Endpoint,
        rng: np.random.Generator,
        eta: Floats,
        size: Floats,
        so_far: tuple[Floats, Floats] | None = None,
    ) -> "Stages":
        """From true values on the link scale, and any outcome and size that the baskets already
        have. One that already has a stage's size gains nothing in it."""
        # A normal estimate is a total over its information, so both can be added up as counts are.
        amounts = size if endpoint.additive else size**-2.0
        total, had = np.zeros(eta.shape), np.zeros(eta.shape[1])
        if so_far is not None:
            had = so_far[1] if endpoint.additive else so_far[1] ** -2.0
            total = total + (so_far[0] if endpoint.additive else so_far[0] * had)
        outcome, size = np.empty((len(eta), *size.shape)), size.copy()
        for stage, amount in enumerate(amounts):
            more = np.maximum(amount - had, 0.0)
            if so_far is not None:
                size[stage] = np.where(amount < had, so_far[1], size[stage])
            had = np.maximum(amount, had)
            if endpoint.additive:
                outcome[:, stage] = total = total + endpoint.simulate(rng, more, eta)
            else:
                total = total + rng.normal(eta * more, np.sqrt(more))
                outcome[:, stage] = total / had
        return cls(outcome, size)

    def take(self, kept: Ints | slice) -> "Stages":
        control = self.control and self.control.take(kept)
        return replace(self, outcome=self.outcome[kept], control=control)

    def joined(self, others: list["Stages"]) -> "Stages":
        control = self.control and self.control.joined([e.control for e in others if e.control])
        outcome = np.vstack([each.outcome for each in (self, *others)])
        return replace(self, outcome=outcome, control=control)

    def control_at(self, look: Ints) -> Floats | None:
        """Each control arm's outcome and size, along a last axis, at a look or at the end (-1)."""
        if self.control is None:
            return None
        stage, (trial, basket) = (
            np.where(look < 0, -1, look - self.first_look),
            np.indices(look.shape),
        )
        arm = self.control.outcome[trial, stage, basket], self.control.size[stage, basket]
        return np.stack(arm, axis=-1)

    def complete(self) -> tuple[Floats, Floats]:
        return self.outcome[:, -1], self.size[-1]

    def moments(self, course: TrialCourses) -> Iterator[Moment]:
        every, due = np.arange(len(self.outcome)), np.ones(course.outcome.shape, dtype=bool)
        for stage, planned in enumerate(self.size[:-1]):
            outcome = np.where(course.stopped, course.outcome, self.outcome[:, stage])
            size = np.where(course.stopped, course.size, planned)
            look = self.first_look + stage
            control = self.control_at(np.where(course.stopped, course.stopped_at, look))
            yield Moment(look, every, due, outcome, size, outcome, size, control)
