"""Trials whose patients arrive over time, so that each basket reaches its looks by itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from loboo_stan.conduct.course import Moment, TrialCourses
from loboo_stan.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Timing:
    rate: Floats
    """Of each basket's Poisson process."""
    delay: float
    """From a patient's entry to the outcome."""
    close: float
    """No patient enters later."""
    pause: bool
    """A basket takes no patients while it waits for the outcomes of a look."""


@dataclass(frozen=True)
class Arrivals:
    """Of binomial baskets. Arrays run over trials, baskets and patients."""

    entry: Floats
    """Infinite for a patient who would come after the close, or beyond the basket's size."""
    responders: Ints
    """Among the first 0, 1, 2, ... patients."""
    size: Ints
    """One row a look, and last that of the complete baskets."""
    timing: Timing

    @classmethod
    def drawn(
        cls, rng: np.random.Generator, eta: Floats, size: Floats, timing: Timing
    ) -> "Arrivals":
        number = np.arange(1, max(int(size.max()), 1) + 1)
        shape = *eta.shape, len(number)
        responders = np.zeros((*eta.shape, len(number) + 1), dtype=np.int16)
        responders[..., 1:] = (rng.random(shape) < special.expit(eta)[..., None]).cumsum(axis=2)
        entry = rng.standard_exponential(shape).cumsum(axis=2) / timing.rate[:, None]
        if timing.pause:  # a Poisson process starts afresh after each wait
            entry += timing.delay * (size[:-1, :, None] < number).sum(axis=0)
        entry[(entry > timing.close) | (number > size[-1][:, None])] = np.inf
        return cls(entry, responders, size.astype(int), timing)

    def take(self, kept: Ints | slice) -> "Arrivals":
        return replace(self, entry=self.entry[kept], responders=self.responders[kept])

    def joined(self, others: list["Arrivals"]) -> "Arrivals":
        entry, responders = zip(*((a.entry, a.responders) for a in (self, *others)), strict=True)
        return replace(self, entry=np.vstack(entry), responders=np.vstack(responders))

    def complete(self) -> tuple[Floats, Floats]:
        return self._first(np.arange(len(self.entry)), np.isfinite(self.entry).sum(axis=2))

    def moments(self, course: TrialCourses) -> Iterator[Moment]:
        """A look is held when its last outcome is known, with all that are known by then."""
        baskets = np.arange(self.entry.shape[1])
        last_entry = self.entry[:, baskets, self.size[:-1] - 1].reshape(len(self.entry), -1)
        for event in np.argsort(last_entry, axis=1, kind="stable").T:
            time = np.take_along_axis(last_entry, event[:, None], 1)[:, 0]
            looks, basket = np.divmod(event, len(baskets))
            held = np.isfinite(time) & ~course.stopped[np.arange(len(event)), basket]
            for look in np.unique(looks[held]).tolist():
                trials = np.flatnonzero(held & (looks == look))
                known = last = self._entered_by(time[trials], trials, course)
                if not self.timing.pause:
                    last = self._entered_by(time[trials] + self.timing.delay, trials, course)
                yield Moment(look, trials, basket[trials, None] == baskets, *known, *last)

    def duration(self, size: Floats, stopped: Bools) -> Floats:
        """Until the last outcome is known, or the close if a basket was still open then."""
        last = np.take_along_axis(self.entry, np.maximum(size.astype(int) - 1, 0)[..., None], 2)
        end = np.where(size > 0, last[..., 0] + self.timing.delay, 0.0)
        cut_short = ~stopped & (size < self.size[-1])
        return np.where(cut_short, np.maximum(end, self.timing.close), end).max(axis=1)

    def _entered_by(
        self, time: Floats, trials: Ints, course: TrialCourses
    ) -> tuple[Floats, Floats]:
        entered = (self.entry[trials] <= time[:, None, None]).sum(axis=2)
        return self._first(trials, np.minimum(entered, course.size[trials]).astype(int))

    def _first(self, trials: Ints, size: Ints) -> tuple[Floats, Floats]:
        responders = self.responders[trials[:, None], np.arange(size.shape[1]), size]
        return responders.astype(float), size.astype(float)
