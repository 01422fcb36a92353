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


def refuse_without_nulls(design: Design) -> None:
    for name in design.calibration_scenarios:
        if not design.is_null(draw(design, Case("calibration", name), 0, 1000).truth).any():
            problem = (
                f"simulation.calibrate.scenario: no basket is null in {name!r}, "
                "so no decision there is an error."
            )
            remedy = "Name a scenario in which a true value does not beat the threshold."
            raise InputError(Fault(problem, remedy))


def histogram(design: Design, wanted: Calibration, found: Findings, trials: Trials) -> Sums:
    """For each null basket, or the highest of a trial's: how many steps lie below its chance.

    The cut-off has no part in a look, so a stopped basket meets every cut-off or none.
    """
    kept = fitted(found)
    table, null, weights = (
        found.table[kept],
        design.is_null(trials.truth[kept]),
        trials.weights[kept],
    )
    chance = np.where(table["stopped_at"] < 0, table["chance"], table["efficacious"])
    steps = np.ceil(chance * STEPS).astype(int)
    if wanted.control == "family_wise":
        return {"steps": np.bincount((steps * null).max(axis=1), weights, STEPS + 1)}
    columns = zip(steps.T, null.T, strict=True)
    return {"steps": np.array([np.bincount(s[n], weights[n], STEPS + 1) for s, n in columns])}


@dataclass(frozen=True)
class Search:
    probability: Estimate | None
    rate: Estimate | None
    failed: int

    @classmethod
    def of(cls, wanted: Calibration, tallies: list[tuple[Tally, bool]]) -> "Search":
        """With one tally a scenario, and whether it is exact. The highest rate of all is held."""
        parts = [np.reshape(tally.sums["steps"], (-1, STEPS + 1)) for tally, _ in tallies]
        exact = np.repeat([each for _, each in tallies], len(parts[0]))
        counts, failed = np.vstack(parts), sum(tally.count("failed") for tally, _ in tallies)
        counts, exact = counts[counts.any(axis=1)], exact[counts.any(axis=1)]
        trials = counts.sum(axis=1, keepdims=True)
        wrong = counts[:, :1:-1].cumsum(axis=1)[:, ::-1]
        rates = (wrong / trials).max(axis=0, initial=0.0)
        if not len(counts) or rates[-1] > wanted.error_rate:
            return cls(None, None, failed)
        fewest = trials[~exact].min(initial=np.inf)
        margin = np.sqrt(wanted.error_rate * (1 - wanted.error_rate) / fewest)
        low, at, high = (int((rates > wanted.error_rate + k * margin).sum()) for k in (2, 0, -2))
        worst = (wrong[:, at] / trials[:, 0]).argmax()
        # Midway to the next probability that a trial gave: rounding must not tip those beside it.
        clear = np.append(counts[:, at + 2 : STEPS].any(axis=0), True).argmax()
        probability = Estimate(
            (at + 1 + int(clear) // 2) / STEPS, bound=max(high - low, 1) / (4 * STEPS)
        )
        rate = share(float(wrong[worst, at]), float(trials[worst, 0]))
        if exact[worst]:  # the error of a probability reaches about two steps
            near = counts[worst, max(at + int(clear) // 2, 1) : at + int(clear) // 2 + 4].sum()
            rate = Estimate(float(rates[at]), bound=float(near / trials[worst, 0]))
        return cls(probability, rate, failed)

    def confirmed(
        self, wanted: Calibration, model: str, fresh: list[Characteristics]
    ) -> CalibratedRule:
        name, records = "calibrated_family_wise_error", fresh
        if wanted.control == "per_basket":
            name = "calibrated_type_i_error"
            records = [basket for each in fresh for basket in each.baskets]  # type: ignore[misc]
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
