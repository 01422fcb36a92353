"""The decision probability that gives a wanted error rate, found on trials of its own."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.errors import Fault, InputError
from loboo_stan.numerics.estimates import Estimate
from loboo_stan.plan.simulation import Calibration
from loboo_stan.records.simulation import CalibratedRule, Characteristics
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Findings
from loboo_stan.simulation.rates import fields, share
from loboo_stan.simulation.tally import Sums, Tally, fitted
from loboo_stan.simulation.trials import Case, Trials, draw

STEPS = 10_000
"""The probabilities that are tried are the multiples of one over this, between 0 and 1."""


def refuse_without_nulls(design: Design, wanted: Calibration) -> None:
    if not design.is_null(draw(design, Case("calibration", wanted.scenario), 0, 1000).truth).any():
        problem = (
            f"simulation.calibrate.scenario: no basket is null in {wanted.scenario!r}, "
            "so no decision there is an error."
        )
        remedy = "Name a scenario in which a true value does not beat the threshold."
        raise InputError(Fault(problem, remedy))


def histogram(design: Design, wanted: Calibration, found: Findings, trials: Trials) -> Sums:
    """For each null basket, or the highest of a trial's: how many steps lie below its chance."""
    null = design.is_null(trials.truth[fitted(found)])
    steps = np.ceil(found.table["chance"][fitted(found)] * STEPS).astype(int)
    if wanted.control == "family_wise":
        return {"steps": np.bincount((steps * null).max(axis=1), minlength=STEPS + 1)}
    columns = zip(steps.T, null.T, strict=True)
    return {"steps": np.array([np.bincount(s[n], minlength=STEPS + 1) for s, n in columns])}


@dataclass(frozen=True)
class Search:
    probability: Estimate | None
    rate: Estimate | None
    failed: int

    @classmethod
    def of(cls, wanted: Calibration, tally: Tally) -> "Search":
        counts = np.reshape(tally.sums["steps"], (-1, STEPS + 1))
        counts = counts[counts.any(axis=1)]
        trials = counts.sum(axis=1, keepdims=True)
        wrong = (trials - counts.cumsum(axis=1))[:, 1:STEPS]
        rates = (wrong / trials).max(axis=0, initial=0.0)
        if not len(counts) or rates[-1] > wanted.error_rate:
            return cls(None, None, tally.count("failed"))
        margin = np.sqrt(wanted.error_rate * (1 - wanted.error_rate) / trials.min())
        low, at, high = (int((rates > wanted.error_rate + k * margin).sum()) for k in (2, 0, -2))
        worst = (wrong[:, at] / trials[:, 0]).argmax()
        # Midway to the next probability that a trial gave: rounding must not tip those beside it.
        clear = np.append(counts[:, at + 2 : STEPS].any(axis=0), True).argmax()
        probability = Estimate(
            (at + 1 + int(clear) // 2) / STEPS, bound=max(high - low, 1) / (4 * STEPS)
        )
        rate = share(float(wrong[worst, at]), float(trials[worst, 0]))
        return cls(probability, rate, tally.count("failed"))

    def confirmed(self, wanted: Calibration, model: str, fresh: Characteristics) -> CalibratedRule:
        name, records = "calibrated_family_wise_error", [fresh]
        if wanted.control == "per_basket":
            name, records = "calibrated_type_i_error", fresh.baskets  # type: ignore[assignment]
        rates = [
            Estimate(rate, bound=each.mcse[name])
            for each in records
            if (rate := getattr(each, name)) is not None
        ]
        found = {
            "probability": self.probability,
            "searched_rate": self.rate,
            "confirmed_rate": max(rates, key=lambda each: each.value, default=None),
        }
        return CalibratedRule(model=model, failed=self.failed, **fields(found))
