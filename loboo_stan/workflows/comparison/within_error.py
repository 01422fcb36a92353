"""Holding two runs' results to each other, within their numerical errors."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from loboo_stan.records.held_out import END_SIZES
from loboo_stan.workflows.comparison.rounding import (
    ABSENT,
    ERRORS,
    Change,
    Fields,
    beyond_rounding,
    change_at,
    error_of,
    is_number,
    name_of,
    same_length,
)

STANDARD_ERRORS = 5.0
"""Two runs are compared on hundreds of values, so one at four standard errors is no surprise."""
PLOTTED_PRECISION = 0.002
"""The errors of a distribution's thousands of small probabilities are too rough to go by alone."""
BETWEEN_METHODS = 1e-3
"""Two numerical methods may differ by this share of an estimate, whatever errors they state."""
FEWEST_EFFECTIVE_DRAWS = 400
LARGEST_SCORE_ERROR = 0.05
"""These two bound the errors that an accepted fit can have had."""

_QUANTILES = ("lower", "median", "upper", "quantiles")
_OF_ONE_RUN = {ERRORS, "diagnostics", "cross_check", "pareto_k", "audit", "settings", "failures"}
_OF_ONE_RUN |= {"components", "distance", "robust"}  # `derived` holds a mixture to its effect
_OF_ONE_RUN |= {"stacking_weight"}  # and this, which can jump from 0 to 1, to its scores
_ONLY_IF_DECIDED = {"ess", "borrowed"}
"""Other draws can tip whether the body of a prior decides its ELIR."""
_OF_ONE_RUN |= {"unlike_full_fit"}
_MOMENTS = {"mean", "sd", "discrepancy", "ess_moment", "borrowed_moment"}
_MOMENTS |= {"variance_sampling", "variance_between", "variance_shared"}
"""Other draws can tip whether a program's draws can give these."""
_OF_ONE_METHOD = {"fit", "engines"}
_NOT_FROM_EVERY_METHOD = {"psis", "refit", "distribution", "tau_curves", "mean", "sd"}
_NOT_FROM_EVERY_METHOD |= {
    "variance_sampling",
    "variance_between",
    "variance_shared",
    "discrepancy",
}
# Each jumps when an estimate crosses a bound. `derived` holds them to their own run's estimates.
_MARKS = {"position", "met", "decision_changed", "tipping", "reliable", "source"}
_MARKS |= {"uncertain", "lower_uncertain", "upper_uncertain"}
_MARKS |= {"outside", "below", "above", "expected_outside"}
_MARKS |= {"testable", "testable_below", "testable_above"}
_MARKS |= {*END_SIZES, "status", "unsupported"}
_END_PASSED = {"below": "lower", "above": "upper"}


@dataclass
class WithinError:
    """Compares numbers from other draws, or by another method, and notes what it cannot compare."""

    other_method: bool = False
    """The fresh side may then have other keys, and far smaller errors."""
    other_release: bool = False
    """The stored side may then lack what has been added since."""
    marks: bool = False
    """Decisions, positions and failures must agree too, unless a side calls them uncertain."""
    in_program: bool = False
    """What is being compared belongs to a user's own program."""
    differences: list[str] = field(default_factory=list)
    _passed_over: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def not_compared(self) -> list[str]:
        """The stored values that differ, where no numerical error says by how much they may."""
        return [
            places[0] if len(places) == 1 else f"{places[0]} and {len(places) - 1} like it"
            for places in self._passed_over.values()
        ]

    def compare(self, stored: Any, fresh: Any, place: str = "") -> "WithinError":
        if stored == fresh:
            return self
        if isinstance(stored, dict) and isinstance(fresh, dict):
            if all(isinstance(value, dict) for value in fresh.values()):
                # The keys are the user's names: a model may be called `diagnostics`.
                for change in (change_at(place, name, stored, fresh) for name in fresh | stored):
                    self.compare(change.old, change.new, change.place)
            elif fresh.get("program") and "diagnostics" in fresh:
                replace(self, in_program=True)._record(stored, fresh, place)  # same findings
            else:
                self._record(stored, fresh, place)
        elif same_length(stored, fresh):
            for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
                self.compare(old, new, f"{place}[{name_of(new, index)}]")
        else:
            self._estimate(Change(place, stored, fresh))
        return self

    def _record(self, stored: Fields, fresh: Fields, place: str) -> None:
        if self.marks:
            self.differences += map(str, _changed_marks(stored, fresh, place))
        failed = _has_failed(stored) or _has_failed(fresh)
        if self.other_method and place and failed:
            self._passed_over[place].append(place)
            return
        settled = {*_MARKS, *self._moved_ends(stored, fresh, place)}
        incomparable = _OF_ONE_RUN | _unreliable(stored, fresh)
        if self.other_method:
            settled |= {"format", "engine"} | (fresh.keys() - stored.keys())
            incomparable |= _OF_ONE_METHOD
            if failed:
                incomparable |= {"comparison", "sensitivity"}  # neither is made after a failure
        for change in (change_at(place, key, stored, fresh) for key in fresh | stored):
            if change.key in settled or change.old == change.new:
                continue
            if change.key in incomparable or self._has_no_counterpart(change, fresh):
                self._pass_over(change)
            elif change.key in ("distribution", "tau_curves") and change.old and change.new:
                self._plotted(change)
            elif isinstance(change.new, dict | list):
                self.compare(change.old, change.new, change.place)
            else:
                self._estimate(change)

    def _pass_over(self, change: Change) -> None:
        if any(beyond_rounding(change.old, change.new)):
            self._passed_over[change.key].append(change.place)

    def _has_no_counterpart(self, change: Change, fresh: Fields) -> bool:
        tipped = _ONLY_IF_DECIDED | (_MOMENTS if self.in_program else set())
        if self.marks and change.key in tipped and None in (change.old, change.new):
            return True
        added = change.old is ABSENT or (change.key == "distribution" and change.old is None)
        if self.other_release and added:
            return True
        if not self.other_method:
            return False
        missing = (ABSENT, None, []) if change.key in _NOT_FROM_EVERY_METHOD else (ABSENT,)
        if change.old in missing or change.new in missing:
            return True
        if change.key.endswith("family_wise_error") and (change.old, change.new) == (0, None):
            return True  # format 1 gave 0 where no basket was null
        # Format 1 took the lowest of the cut-offs that give the same decisions.
        is_cut_off = change.key == "probability" and "searched_rate" in fresh
        return is_cut_off and is_number(change.old) and change.old < change.new

    def _estimate(self, change: Change, floor: float = 0.0) -> None:
        if change.exceeds(0) and change.exceeds(floor + self._allowance(change)):
            self.differences.append(str(change))

    def _allowance(self, change: Change) -> float:
        if not (is_number(change.old) and is_number(change.new)):
            return 0.0
        # A bundle cannot excuse a difference by overstating its own error.
        credible = max(3 * change.error, _largest_error(change) if self.other_method else 0.0)
        allowance = STANDARD_ERRORS * math.hypot(min(change.old_error, credible), change.error)
        if self.other_method and allowance:
            allowance += BETWEEN_METHODS * abs(change.new)
        is_count = change.key in _QUANTILES and change.old % 1 == change.new % 1 == 0
        if is_count and (self.other_method or change.old_error >= 0.5):
            return max(allowance, 1.0)
        return allowance

    def _moved_ends(self, stored: Fields, fresh: Fields, place: str) -> Iterator[str]:
        """The keys that mean something else once a count at an end has moved. If it moved by one,
        both sides give the cumulative probability between the two counts, and that is compared."""
        for end in ("lower", "upper"):
            old, new, keys = stored.get(end), fresh.get(end), (f"cdf_at_{end}", f"cdf_below_{end}")
            same_size = stored.get(f"{end}_size") == fresh.get(f"{end}_size")
            is_count = fresh.get("distribution") and is_number(old) and stored[end] % 1 == 0
            if is_count and (old != new or not same_size):
                yield from (*keys, "interval_probability")
                ours, theirs = keys if old < fresh[end] else keys[::-1]
                if abs(old - fresh[end]) == 1 and same_size and theirs in fresh:
                    moved = {ours: fresh[theirs], ERRORS: {ours: error_of(fresh, theirs)}}
                    self._estimate(change_at(place, ours, stored, moved))

    def _plotted(self, whole: Change) -> None:
        """Bins or counts, with a list of errors. They are comparable only on the same axis."""
        old, new = whole.old, whole.new
        axes = [[side.get("edges"), side.get("levels"), len(side[ERRORS])] for side in (old, new)]
        if any(beyond_rounding(axes[0], axes[1])):
            self._pass_over(whole)
            return
        for key in ("probabilities", "quantiles", "prior", "posterior"):
            columns = old.get(key, ()), new.get(key, ()), old[ERRORS], new[ERRORS]
            for index, (before, after, *errors) in enumerate(zip(*columns, strict=False)):
                place = f"{whole.place}.{key}[{index}]"
                self._estimate(Change(place, before, after, key, *errors), PLOTTED_PRECISION)
        self._pass_over(change_at(whole.place, ERRORS, old, new))


def _changed_marks(stored: Fields, fresh: Fields, place: str) -> Iterator[Change]:
    def uncertain(key: str) -> bool:
        return bool(stored.get(key) or fresh.get(key))

    for key in ("met", "status"):
        if stored.get(key) != fresh.get(key) and not uncertain("uncertain"):
            yield change_at(place, key, stored, fresh)
    if (sides := {stored.get("position"), fresh.get("position")}) != {fresh.get("position")}:
        ends = (end for side, end in _END_PASSED.items() if side in sides)
        if not all(uncertain(f"{end}_uncertain") for end in ends):
            yield change_at(place, "position", stored, fresh)
    if bool(stored.get("failures")) != bool(fresh.get("failures")):
        yield change_at(place, "failures", stored, fresh)


def _has_failed(record: Fields) -> bool:
    return bool(record.get("failures") or record.get("failed"))


def _unreliable(stored: Fields, fresh: Fields) -> set[str]:
    """An unreliable importance-sampling score is far off, and one side may have refitted it."""
    if "pareto_k" not in fresh or (stored.get("reliable") and fresh["reliable"]):
        return set()
    return {"psis", "refit"} if None in (stored.get("refit"), fresh["refit"]) else {"psis"}


def _largest_error(change: Change) -> float:
    """Only values without units have one."""
    if change.key in ("log_score", "refit"):
        return LARGEST_SCORE_ERROR
    if change.key.startswith(("p_", "cdf_")) or change.key.endswith("probability"):
        variance = max(p * (1 - p) for p in (change.old, change.new, 1 / FEWEST_EFFECTIVE_DRAWS))
        return math.inf if change.key == "p_loo" else math.sqrt(variance / FEWEST_EFFECTIVE_DRAWS)
    return math.inf
