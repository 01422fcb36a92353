"""What the stopping rules were for each basket, and how it fared under them."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.endpoints import Endpoint
from loboo_stan.engines.choice import EngineOf
from loboo_stan.engines.engine import Fit
from loboo_stan.errors import UntrustedResultError
from loboo_stan.model.course import BasketHistory, Course
from loboo_stan.model.design import Look, StoppingRules, stopping_rules
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.records.stopping import LookBounds
from loboo_stan.results.count_bounds import CountBounds, look_bounds


@dataclass(frozen=True)
class Histories:
    """A trial's data beside its rules."""

    rules: StoppingRules
    baskets: Baskets
    endpoint: Endpoint

    @property
    def binomial(self) -> bool:
        return self.endpoint.counts_responders

    def at_look(self, look: Look) -> tuple[Floats, Floats]:
        """Each basket's responders, or NaN, and patients. One that ended sooner has its last."""
        data = self.baskets
        given = data.at_looks.get(look.observed or "", np.nan)
        counts = np.where(data.size <= look.size, data.outcome, given)
        return counts, np.minimum(data.size, look.size)

    def bounds(self, under: CountBounds) -> list[list[LookBounds]]:
        """By basket and look. None of a basket's own data is used for its own."""
        found: list[list[LookBounds]] = [[] for _ in self.baskets.labels]
        borrows = bool(under.variant.model.structure.names)
        for look in self.rules.looks:
            counts, sizes = self.at_look(look)
            missing = np.isnan(counts)
            data = np.where(missing, 0.0, counts), np.where(missing, 0.0, sizes)
            for row, own in enumerate(found):
                if not self.binomial:
                    own.append(LookBounds(float(look.size[row]), None, None))
                    continue
                lacking = borrows and missing.sum() > missing[row]
                crossing = None if lacking else under.crossing(row, float(look.size[row]), data)
                own.append(look_bounds(look, row, self.rules.better, crossing))
        return found

    def of(self, bounds: list[list[LookBounds]]) -> list[BasketHistory]:
        data = self.baskets
        counts = [self.at_look(look)[0].tolist() for look in self.rules.looks]
        ends = zip(data.outcome.tolist(), data.size.tolist(), strict=True)
        return [
            BasketHistory(
                self.rules, row, bounds[row], *end, [each[row] for each in counts], self.endpoint
            )
            for row, end in enumerate(ends)
        ]

    def courses(self, bounds: list[list[LookBounds]]) -> tuple[Course, ...]:
        return tuple(map(BasketHistory.course, self.of(bounds), self.baskets.labels))


def courses_of(
    plan: Plan, baskets: Baskets, primary: Variant, engine_of: EngineOf
) -> tuple[tuple[Course, ...], list[Fit]]:
    """None without a design. With them come the fits that Stan made for their bounds."""
    if (rules := stopping_rules(plan, primary.description)) is None:
        return (), []
    trial = Histories(rules, baskets, primary.model.endpoint)
    under = CountBounds(primary, rules.better, engine_of)
    try:
        return trial.courses(trial.bounds(under)), under.sampled
    except UnresolvedError as error:
        raise UntrustedResultError(
            f"The stopping rules cannot be turned into counts, as {error}."
        ) from error
