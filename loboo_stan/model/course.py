"""Where a basket stopped, whether it kept to the design, and what it is predicted under."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from loboo_stan import limits
from loboo_stan.endpoints import Endpoint
from loboo_stan.folds.looks import Bound, Looks
from loboo_stan.model.design import StoppingRules
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.records.stopping import BasketCourse, LookBounds, Stop

SIZE_TOLERANCE = 0.1
"""An exposure or a standard error is never quite as planned. It counts as the nearest planned one
if its information is within this share of that."""


@dataclass(frozen=True)
class Course:
    record: BasketCourse
    planned: Looks | None
    """The design's looks, which owe nothing to the basket's own data; None if they are unknown."""
    looks: Looks | None
    """What it is predicted under; None for its actual size alone."""


@dataclass(frozen=True)
class BasketHistory:
    """One basket's data beside its rules."""

    rules: StoppingRules
    row: int
    bounds: Sequence[LookBounds]
    outcome: float
    size: float
    counts: Sequence[float]
    """The responders at each look, or NaN."""
    endpoint: Endpoint

    @property
    def binomial(self) -> bool:
        return self.endpoint.counts_responders

    def information(self, size: float) -> float:
        """A normal basket's size is its standard error."""
        return size if self.endpoint.additive else size**-2

    @property
    def final_information(self) -> float:
        return self.information(float(self.rules.size[self.row]))

    @cached_property
    def _shortfalls(self) -> list[float]:
        """Of its information, at each look and at the end, as a share of what was planned."""
        planned = [*(self.information(each.size) for each in self.bounds), self.final_information]
        return [1 - self.information(self.size) / each for each in planned]

    @property
    def stage(self) -> int | None:
        """The look whose size it has, from 0, or the number of looks if it has the final size."""
        gap, stage = min((abs(each), k) for k, each in enumerate(self._shortfalls))
        return stage if gap <= (0 if self.binomial else SIZE_TOLERANCE) else None

    @property
    def reached(self) -> int:
        """How many looks it has reached, and one more if it is complete."""
        return sum(each < 0 for each in self._shortfalls) if self.stage is None else self.stage + 1

    def course(self, label: str) -> Course:
        final = float(self.rules.size[self.row])
        complete = self.stage == len(self.bounds)
        at = None if complete else self.stage
        passed = [k for k, b in enumerate(self.bounds) if self.binomial and b.size < self.size]
        look, stopped = at, None
        if at is not None:
            stopped = self.verdict(at) or self._by_elimination(at)
        elif passed and self.size < final:  # patients may have entered while it was being stopped
            look, stopped = passed[-1], self.verdict(passed[-1])
        possible = self._could_pass(passed)
        as_planned = complete or (at is not None and stopped is not None)
        followed = possible and as_planned

        under: Literal["design", "looks_passed", "actual_size"] = "actual_size"
        reason: Literal["left_design", "counts_not_given", "endpoint"] | None = "left_design"
        planned = looks = None
        if not self.binomial:
            reason = "endpoint"
        elif any(None in (each.at_most, each.at_least) for each in self.bounds):
            reason = "counts_not_given"
        else:
            planned = as_looks(self.bounds, final)
            if followed:
                looks, under, reason = planned, "design", None
            elif possible and passed and self.size <= limits.DESIGN_PATIENTS:
                looks, under = as_looks(self.bounds[: len(passed)], self.size), "looks_passed"
        number = look + 1 if look is not None and stopped else None
        record = BasketCourse(label, followed, stopped, number, under, reason, list(self.bounds))
        return Course(record, planned, looks)

    def count_range(self, look: int) -> tuple[float, float]:
        """The fewest and the most responders that it can have had at a look that it reached."""
        if not math.isnan(count := self.counts[look]):
            return count, count
        size = self.bounds[look].size
        return max(self.outcome - (self.size - size), 0), min(self.outcome, size)

    def verdict(self, look: int) -> Stop | None:
        """What the bounds certainly said at a look that it reached."""
        bound, (fewest, most) = self.bounds[look], self.count_range(look)
        low, high = self._causes()
        if bound.at_most is not None and most <= bound.at_most:
            return low
        return high if bound.at_least is not None and fewest >= bound.at_least else None

    def _causes(self) -> tuple[Stop, Stop]:
        """Of a stop with few responders, and of one with many."""
        higher = self.rules.better == "higher"
        return ("futility", "efficacy") if higher else ("efficacy", "futility")

    def _by_elimination(self, look: int) -> Stop | None:
        """It ended at this look, so one of the rules that are not known as counts stopped it."""
        bound, rules = self.bounds[look], self.rules.looks[look]
        stated = {"futility": rules.futility, "efficacy": rules.efficacy}
        sides = zip(self._causes(), (bound.at_most, bound.at_least), strict=True)
        causes = [cause for cause, count in sides if count is None and stated[cause] is not None]
        return "unknown" if len(causes) > 1 else next(iter(causes), None)

    def _could_pass(self, looks: list[int]) -> bool:
        if not looks:
            return True
        if any(map(self.verdict, looks)):
            return False
        last = self.bounds[looks[-1]].size
        ends = WithLooks.of(as_looks(self.bounds[: len(looks)], last + 1))
        # The counts that go on from the last look are those of one more patient, less the largest.
        going_on = ends.responders[ends.look == len(looks)][:-1]
        fewest, most = self.count_range(looks[-1])
        return bool(((going_on >= fewest) & (going_on <= most)).any())


def as_looks(bounds: Sequence[LookBounds], size: float) -> Looks:
    """A bound that is not known stops nothing."""
    known = (
        Bound(
            int(each.size),
            -1 if each.at_most is None else each.at_most,
            int(each.size) + 1 if each.at_least is None else each.at_least,
        )
        for each in bounds
    )
    return Looks(tuple(known), int(size))
