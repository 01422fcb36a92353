"""A probability rule as a bound on one basket's count, given the other baskets' data.

The probability of a higher effect rises with the count, so the bound is found by bisection.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from loboo_stan.checks import rules
from loboo_stan.endpoints.counts import LARGEST_COUNT
from loboo_stan.engines.basket_effect import theta_marginal
from loboo_stan.engines.choice import EngineOf
from loboo_stan.engines.engine import Fit
from loboo_stan.engines.quadrature.engine import QuadratureEngine, unsupported
from loboo_stan.folds.masking import Observed
from loboo_stan.model.design import Look, ProbabilityRule
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.marginals import Tabulated
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.records.stopping import LookBounds
from loboo_stan.results.decisions import DECISION_ERROR

Crossing = Callable[[ProbabilityRule], tuple[int, bool]]
"""The smallest count at which one basket's probability has crossed a rule's cut-off, or one past
the largest, and whether numerical error could move it."""


@dataclass
class CountBounds:
    """Under one model. Quadrature makes the fits if it can, so that both engines agree."""

    variant: Variant
    better: str
    engine_of: EngineOf = QuadratureEngine
    sampled: list[Fit] = field(default_factory=list)
    """The fits that quadrature could not make."""
    _found: dict[bytes, tuple[float, float]] = field(default_factory=dict)

    def crossing(self, row: int, size: float, others: tuple[Floats, Floats]) -> Crossing:
        """`others` has every basket's outcome and size; the row's own are not read."""

        def first_count(rule: ProbabilityRule) -> tuple[int, bool]:
            threshold, close = float(rule.threshold[row]), False
            outcomes, sizes = (each.copy() for each in others)

            def crossed(count: int) -> bool:
                nonlocal close
                outcomes[row], sizes[row] = count, size
                chance, error = self.chance(outcomes.copy(), sizes, row, threshold)
                close |= bool(rules.could_cross(chance, rule.cut_off, error))
                return (chance > rule.cut_off) == (self.better == "higher")

            # A Poisson count has no largest, but no rule turns so far beyond its threshold.
            binomial = self.variant.model.endpoint.counts_responders
            most = size if binomial else min(100 + 100 * size * threshold, LARGEST_COUNT)
            return bisect_left(range(int(most) + 1), True, key=crossed), close

        return first_count

    def chance(
        self, outcome: Floats, size: Floats, row: int, threshold: float
    ) -> tuple[float, float]:
        """That one basket beats the threshold, given these data, with its numerical error."""
        data = Observed(replace(self.variant.everything.known, size=size), outcome)
        facts = np.column_stack([outcome, data.known.facts()])
        seen = facts[np.lexsort(facts.T)].tobytes() if self.variant.model.structure.names else b""
        key = hashlib.sha256(np.append(facts[row], threshold).tobytes() + seen).digest()
        if key not in self._found:
            self._found[key] = self._fitted_chance(data, row, threshold)
        return self._found[key]

    def _fitted_chance(self, data: Observed, row: int, threshold: float) -> tuple[float, float]:
        variant = self.variant.with_data(data, f"look.{len(self.sampled) + 1}")
        fit = None if unsupported(variant.model) else QuadratureEngine(variant).start(FULL)()
        if (fit is None or fit.posterior is None) and self.engine_of is not QuadratureEngine:
            fit = self.engine_of(variant).start(FULL)()
            self.sampled.append(replace(fit, posterior=None))
        if fit is None or fit.posterior is None:
            problems = fit.diagnostics.problems if fit else ["quadrature cannot fit the model"]
            raise UnresolvedError(f"a fit at a look failed: {problems[0]}")
        known = data.known.take([row])
        bound = variant.model.sampling_plan(known).effect(np.array([threshold]))

        def enough(theta: Tabulated) -> bool:
            return bool(theta.random_error(bound)[0] <= DECISION_ERROR)

        _, theta = fit.posterior.settled(lambda each: theta_marginal(each, row), enough)
        below, errors = theta.cdf(bound)
        return float(rules.chance_of_beating(below, self.better)[0]), float(errors[0])


def look_bounds(look: Look, row: int, better: str, crossing: Crossing | None) -> LookBounds:
    """Without `crossing`, only a rule by count is known."""
    size, higher = float(look.size[row]), better == "higher"
    ends: list[int | None] = []
    uncertain = False
    for rule, low in ((look.futility, higher), (look.efficacy, not higher)):
        if rule is None or crossing is None:
            ends.append(None if rule else -1 if low else int(size) + 1)
            continue
        first, close = crossing(rule)
        ends.append(first - low)
        uncertain |= close
    futility, efficacy = ends
    if look.responders is not None:
        futility = int(look.responders[row])
    both = look.efficacy and (look.futility or look.responders is not None)
    if both and futility is not None and efficacy is not None:  # futility prevails
        efficacy = max(efficacy, futility + 1) if higher else min(efficacy, futility - 1)
    at_most, at_least = (futility, efficacy) if higher else (efficacy, futility)
    return LookBounds(size, at_most, at_least, uncertain)
