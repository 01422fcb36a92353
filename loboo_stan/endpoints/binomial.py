"""Responders out of a number of patients, on the logit scale."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from loboo_stan.endpoints.base import Values, Wording
from loboo_stan.endpoints.counts import SingleArm, count_faults
from loboo_stan.endpoints.integrands import Curve, FormulaCurve, stirling_remainder
from loboo_stan.numerics import elementary
from loboo_stan.numerics.arrays import Floats


class BinomialCurve(FormulaCurve):
    """Turned so that the rarer of response and non-response is counted."""

    @staticmethod
    def tabulate(events: Floats, n: Floats) -> Floats:
        turn = np.where(events > n / 2, -1.0, 1.0)
        rare = np.minimum(events, n - events)
        some, total = np.maximum(rare, 1.0), np.maximum(n, 2.0)
        rate = some / total
        at_peak = (
            stirling_remainder(total) - stirling_remainder(some) - stirling_remainder(total - some)
        ) - 0.5 * np.log(2 * np.pi * some * (1 - rate))
        level = np.where(rare > 0, at_peak, n * np.log1p(-rate))
        return np.stack([turn * special.logit(rate), level, turn, rare, n, rate])

    def log(self, x: Floats) -> Floats:
        anchor, level, turn, rare, n, rate = self.table
        shift = x - anchor
        shift *= turn
        capped = np.minimum(shift, 700.0)
        cumulant = elementary.expm1(capped, n)
        cumulant *= rate
        cumulant = elementary.log1p(cumulant, n)
        cumulant += np.subtract(shift, capped, out=capped)
        cumulant *= n
        shift *= rare
        shift -= cumulant
        shift += level
        return shift

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        _, _, turn, rare, n, _ = self.table
        odds_against = np.exp(np.minimum(-turn * x, 300.0))
        rate = 1 / (1 + odds_against)
        expected = n * rate
        return turn * (rare - expected), expected * rate * odds_against


class Binomial(SingleArm):
    name = "binomial"
    wording = Wording(
        outcome="responders",
        size="patients",
        mean="response rate",
        link="logit",
        likelihood="y_j ~ Binomial(n_j, m_j)",
    )
    outcome_role, size_role = "events", "n"
    patient_summary = "responders"
    mean_range = (0.0, 1.0)
    growth = "bounded"
    counts_responders = whole_size = True

    def row_faults(self, outcome: float, size: float) -> Iterator[tuple[str, str, str]]:
        yield from count_faults("events", outcome)
        yield from count_faults("n", size)
        if outcome > size >= 0:
            problem = f"{outcome:.15g} events exceed {size:.15g} patients."
            yield "events", problem, "Correct the row, or see whether the columns are swapped."

    def disguises(self, outcome: Floats, size: Floats) -> dict[str, Floats]:
        rate = outcome / np.where(size > 0, size, np.nan)
        return {"the outcome": outcome, "the rate": rate, "the non-responders": size - outcome}

    def link(self, mean: Values) -> Floats:
        return special.logit(mean)

    def inverse_link(self, eta: Values) -> Floats:
        return special.expit(eta)

    def simulate(self, rng: np.random.Generator, size: Floats, eta: Floats) -> Floats:
        return rng.binomial(size.astype(np.int64), special.expit(eta)).astype(float)

    def unborrowed(self, outcome: float, size: float, level: float) -> tuple[float, float, float]:
        rest = size - outcome
        lower = special.betaincinv(outcome, rest + 1, (1 - level) / 2) if outcome else 0.0
        upper = special.betaincinv(outcome + 1, rest, (1 + level) / 2) if rest else 1.0
        return outcome / size, lower, upper

    def own_eta(self, outcome: Values, size: Values) -> Floats:
        return np.log((outcome + 0.5) / np.add(size - outcome, 0.5))

    def slopes(self, outcome: Values, size: Values, eta: Floats) -> tuple[Floats, Floats]:
        rate = special.expit(eta)
        return outcome - size * rate, size * rate * (1 - rate)

    def largest(self, size: Values) -> Values:
        return size

    def curve(self, outcome: Floats, size: Floats) -> Curve:
        return BinomialCurve.of(outcome, size)

    def switch_count(self, outcome: Floats, size: Floats) -> tuple[Floats, Floats, Floats]:
        return outcome + 1, size + 1, np.log((outcome + 1) * (size - outcome) / (size + 1))

    def split_at(self, outcome: Values, size: Values, eta: Floats, above: bool) -> Floats:
        if above:
            return special.betainc(outcome + 1, size - outcome, special.expit(eta))
        return special.betainc(size - outcome, outcome + 1, special.expit(-eta))

    def mean_moments(self, mean: Floats, sd: Floats, log_root: Floats) -> tuple[Floats, Floats]:
        rare = -np.abs(mean)  # the rarer side keeps its digits
        first, variance = np.empty_like(mean), np.empty_like(mean)
        narrow = sd < 1
        rates = 1 / (1 + np.exp(np.minimum(-rare[narrow] - sd[narrow] * _NARROW_Z, 700.0)))
        first[narrow] = _NARROW_WEIGHTS @ rates
        variance[narrow] = _NARROW_WEIGHTS @ (rates - first[narrow]) ** 2
        # E[p] and E[p²] are the chances that one and two logistic variables lie below eta.
        below = special.ndtr((rare[~narrow] - _WIDE_X) / sd[~narrow])
        first[~narrow], second = _WIDE_WEIGHTS @ below
        variance[~narrow] = np.maximum(second - first[~narrow] ** 2, 0.0)
        root = np.exp(log_root)
        return root * np.where(mean > 0, 1 - first, first), root * np.sqrt(variance)

    def outcome_moments(self, size: float, mean: float, variance: float) -> tuple[float, float]:
        return size, size * max(mean * (1 - mean) - variance, 0.0)


_NARROW_Z = np.arange(-6.3, 8.0, 0.7)[:, None]
_NARROW_WEIGHTS = special.softmax(-0.5 * _NARROW_Z[:, 0] ** 2)
_WIDE_X = np.arange(-27.0, 17.0, 0.75)[:, None]
_ONE_LOGISTIC = special.expit(_WIDE_X[:, 0]) * special.expit(-_WIDE_X[:, 0])
_WIDE_WEIGHTS = (
    0.75 * _ONE_LOGISTIC * np.stack([np.ones(len(_WIDE_X)), 2 * special.expit(_WIDE_X[:, 0])])
)
