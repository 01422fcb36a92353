"""Reported numbers beside what Stan drew by itself, which owes nothing to the Python model.

Nearly every comparison is of a probability with the share of draws that it speaks of.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.checks.cross_check import MOST_ERRORS, largest_gap
from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan.stand_in import LARGEST_COUNT
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import UNBOUNDED, Floats
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.numerics.marginals import equal_tail_levels
from loboo_stan.numerics.weights import effective_count
from loboo_stan.records.diagnostics import DrawsDifference
from loboo_stan.records.held_out import ApproachCheck, BasketCheck
from loboo_stan.records.posterior import FullFit, Summary

SHARE_FLOOR = 0.01
SCORE_FLOOR = 0.05
LIKELIHOOD_FLOOR = 1e-6
"""Relative to the terms of a log likelihood."""
LEAST_INFLATION = 2.0
"""A share's error is taken to be at least this many times that of independent draws."""
FEWEST_EFFECTIVE = 400
"""A log score is compared only where this many draws carry it."""


@dataclass(frozen=True)
class DrawsCheck:
    variant: Variant
    draws: Draws
    interval: float

    def _share(self, subject: str, name: str, reported: float, hits: Floats) -> DrawsDifference:
        weights = self.draws.weights
        found = Estimate.of(weights, *weights.average(hits.astype(float)), 0.0)
        least = LEAST_INFLATION * math.sqrt(max(reported * (1 - reported), 0) / len(hits))
        return _compared(subject, name, reported, found.value, max(found.error, least), SHARE_FLOOR)

    def _quantiles(
        self, subject: str, summary: Summary, drawn: Floats
    ) -> Iterator[DrawsDifference]:
        ends = ("lower", "median", "upper")
        for name, level in zip(ends, equal_tail_levels(self.interval).tolist(), strict=True):
            end = getattr(summary, name)
            # A rate can round to its bound, and a quantile is then no longer a single point.
            if summary.lower < summary.upper and abs(end) < UNBOUNDED and (drawn != end).all():
                yield self._share(subject, f"share below {name}", level, drawn < end)

    def of_held_out(self, check: BasketCheck, row: int, column: int) -> Iterator[DrawsDifference]:
        """`column` is the basket's place among those that the fit predicts."""
        name, theta = check.basket, self.draws["theta_new"][:, column]
        countable = LARGEST_COUNT if self.variant.model.endpoint.discrete else UNBOUNDED
        if not check.checked:
            return
        as_drawn = check.size == self.variant.announced.size[row]
        replicates = self.draws["outcome_new"][:, column] if as_drawn else None
        outcomes = {
            "cdf_at_lower": (check.lower, check.lower_size or check.size),
            "cdf_at_upper": (check.upper, check.upper_size or check.size),
            "p_lower": (check.observed, check.size),
            "p_upper": (check.observed, check.size),
        }
        if self.variant.model.endpoint.censored(check.size):
            del outcomes["p_lower"]
        for quantity, outcome in outcomes.items():
            if abs(outcome[0]) < countable:
                hits = self._in_tail(row, outcome, quantity == "p_upper", theta, replicates)
                yield self._share(name, quantity, getattr(check, quantity), hits)
        likelihood = self.variant.model.likelihood(self.variant.everything.take([row]))
        terms = likelihood.log(theta) + self.variant.log_share([row])
        if effective_count(terms) >= FEWEST_EFFECTIVE:
            found = Estimate.log_average(self.draws.weights, terms)
            error = max(found.error, LEAST_INFLATION * math.sqrt(1 / effective_count(terms)))
            yield _compared(name, "log_score", check.log_score, found.value, error, SCORE_FLOOR)

    def _in_tail(
        self,
        row: int,
        outcome: tuple[float, float],
        upper: bool,
        theta: Floats,
        replicates: Floats | None,
    ) -> Floats:
        """Whether each replicate is at or beyond an outcome, given with its size. Stan replicates
        at one fixed size, so for any other sampling plan it is the chance given Stan's effect."""
        (count, size), looks = outcome, self.variant.looks(row)
        eta = self.variant.everything.known.offset[row] + theta
        if looks is not None:
            return np.exp(looks.log_tail_at(looks.rank(count, size) or 0, eta, upper))
        if replicates is None:
            endpoint = self.variant.model.endpoint_for(self.variant.everything.known.take([row]))
            return np.exp(endpoint.log_tail(count, size, eta, 0 * eta, upper))
        return 1.0 * (replicates >= count if upper else replicates <= count)

    def of_in_sample(self, check: ApproachCheck, row: int, tail: str) -> Iterator[DrawsDifference]:
        data = self.variant.everything
        outcome = data.outcome[row], data.known.size[row]
        drawn = self.draws["theta"][:, row], self.draws["outcome_rep"][:, row]
        sides = {s: self._in_tail(row, outcome, s == "upper", *drawn) for s in ("lower", "upper")}
        if self.variant.model.endpoint.censored(outcome[1]):
            sides["lower"] = np.ones(len(sides["lower"]))
        hits, reported = sides.get(tail), check.tail_probability
        if hits is None and reported < 1:
            hits, reported = min(sides.values(), key=np.mean), reported / 2
        if hits is not None:
            yield self._share(f"{self.variant.labels[row]} in sample", "tail", reported, hits)

    def of_full_fit(self, fit: FullFit, better: str) -> Iterator[DrawsDifference]:
        draws, labels = self.draws, self.variant.labels
        shared: Mapping[str, object] = {"mu": fit.mu, "tau": fit.tau}
        for name, summary in shared.items():
            if isinstance(summary, Summary):
                yield from self._quantiles(name, summary, draws[name])
        for k, (name, summary) in enumerate(fit.coefficients.items()):
            yield from self._quantiles(name, summary, draws["beta"][:, k])
        yield from self._quantiles("new_theta", fit.new_theta, draws["theta_new"][:, -1])
        effects, endpoint = draws["mean_outcome"], self.variant.model.endpoint
        if endpoint.logged_outcome:
            effects = endpoint.inverse_link(effects)
        for j, label in enumerate(labels):
            yield from self._quantiles(f"theta of {label}", fit.theta[j], draws["theta"][:, j])
            yield from self._quantiles(f"effect of {label}", fit.effects[j], effects[:, j])
        for j, decision in enumerate(fit.decisions):
            if decision.threshold is None or decision.probability is None:
                continue
            above = effects[:, j] > decision.threshold
            hits = above == (better == "higher")
            yield self._share(f"decision of {labels[j]}", "probability", decision.probability, hits)
        for j, each in enumerate(fit.exchangeable):
            hits = draws["exchangeable"][:, j]
            yield self._share(
                f"exchangeability of {labels[j]}", "probability", each.probability, hits
            )
        yield from self._likelihoods()

    def _likelihoods(self) -> Iterator[DrawsDifference]:
        """The two implementations at the same effects must agree to rounding error."""
        baskets, stan = self.variant.everything, self.draws["log_lik"]
        likelihood, theta = self.variant.model.likelihood(baskets), self.draws["theta"]
        if isinstance(endpoint := likelihood.endpoint, WithControlArm):  # Stan's is given alpha
            likelihood, theta = (
                replace(likelihood, endpoint=endpoint.arm),
                theta + self.draws["alpha"],
            )
        ours = likelihood.log(theta)
        terms = (
            1 + (endpoint.discrete * baskets.outcome + endpoint.additive * baskets.known.size) / 1e6
        )
        for j, label in enumerate(self.variant.labels):
            floor = LIKELIHOOD_FLOOR * terms[j]
            worst = largest_gap(ours[:, j] - stan[:, j], floor)
            values = float(ours[worst, j]), float(stan[worst, j])
            yield _compared(label, "log_likelihood", *values, 0.0, floor * (1 + abs(values[1])))


def _compared(
    subject: str, quantity: str, reported: float, drawn: float, error: float, floor: float
) -> DrawsDifference:
    disagrees = not abs(reported - drawn) <= MOST_ERRORS * error + floor
    return DrawsDifference(subject, quantity, reported, drawn, error, disagrees)
