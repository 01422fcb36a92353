"""From a tally's sums to shares and means, each with its error."""

import math
from dataclasses import dataclass
from typing import Any

from loboo_stan.numerics.estimates import Estimate, errors, value_of
from loboo_stan.records.simulation import (
    RULES,
    BasketRates,
    Characteristics,
    LookRates,
    TrialDiagnostics,
)
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.tally import Tally
from loboo_stan.simulation.trials import Case, fixed_truth, is_exact


def share(count: float | None, trials: float) -> Estimate | None:
    """A share of 0 or 1 is not certain, so it gets the error that one trial more would give it."""
    if count is None or not trials:
        return None
    rarer = max(min(count, trials - count) / trials, 1 / (trials + 1))
    return Estimate(count / trials, bound=math.sqrt(rarer * (1 - rarer) / trials))


def mean(total: float, squares: float, trials: float) -> Estimate | None:
    """None too where there is no error to go with it: from one trial, or beyond a double."""
    if trials < 2 or not math.isfinite(squares):
        return None
    average = total / trials
    return Estimate(average, bound=math.sqrt(max(squares / trials - average**2, 0) / (trials - 1)))


@dataclass(frozen=True)
class _Sums:
    """Those of a whole trial, or of one basket. A sum that was not kept gives no rate."""

    sums: dict[str, float]
    exact: bool
    """The error is then numerical: the probability of the trials in which it could change what is
    counted, which is the sum named by `doubt`."""

    @classmethod
    def of(cls, tally: Tally, exact: bool, basket: int = 0) -> "_Sums":
        return cls({name: v[basket % len(v)] for name, v in tally.sums.items()}, exact)

    def share(self, name: str, doubt: str | None, among: str = "weight") -> Estimate | None:
        if not self.exact:
            return share(self.sums.get(name), self.sums.get(among, 0.0))
        found = self.mean(name, doubt, among)
        return found and found.clipped(0, 1)

    def mean(
        self, name: str, doubt: str | None, among: str = "weight", span: float = 1, error: float = 0
    ) -> Estimate | None:
        """Of a value that a doubtful trial could move by `span`, and any other by `error`."""
        if name not in self.sums or not (weight := self.sums[among]):
            return None
        if not self.exact:
            return mean(self.sums[name], self.sums[f"{name}_squared"], weight)
        doubtful = min(self.sums[doubt] / weight, 1.0) if doubt else 0.0
        return Estimate(self.sums[name] / weight, bound=span * doubtful + error)


def characteristics(design: Design, case: Case, tally: Tally) -> Characteristics:
    exact, count = is_exact(design, case), len(design.baskets.labels)
    of, error = _Sums.of(tally, exact), count * tally.largest_error
    found: dict[str, Estimate | None] = {}
    for rule in RULES:
        doubt = f"{rule}uncertain_met"
        null, active = (any(tally.sums.get(f"{rule}{kind}", ())) for kind in ("null", "active"))
        found |= {
            f"{rule}family_wise_error": of.share(f"{rule}any_wrong", doubt) if null else None,
            f"{rule}false_discovery_rate": of.mean(f"{rule}false_share", doubt) if null else None,
            f"{rule}any_true_success": of.share(f"{rule}any_right", doubt) if active else None,
            f"{rule}correct_decisions": of.mean(f"{rule}correct", doubt, span=count),
        }
    planned = float(design.baskets.size.sum())
    size = _mean_size(of, "total_size", planned)
    found |= {
        "mean_size": size if design.endpoint.additive else None,
        "mean_duration": of.mean("duration", None),
        "any_outside": of.share("any_outside", "uncertain_side"),
        "elpd": of.mean("elpd", "uncertain_score", error=error),
        "best_elpd": of.mean("best", "uncertain_best", "compared"),
    }
    baskets = [
        _basket(design, j, truth, _Sums.of(tally, exact, j), tally.largest_error)
        for j, truth in enumerate(fixed_truth(design, case))
    ]
    return Characteristics(
        trials=tally.count("fitted"),
        failed=tally.count("failed"),
        exact=exact,
        baskets=baskets,
        diagnostics=TrialDiagnostics(
            tally.count("alone"), tally.count("borderline"), float(tally.largest_error)
        ),
        **fields(found),
    )


def fields(estimates: dict[str, Estimate | None]) -> dict[str, Any]:
    """A record's values and their `mcse`."""
    return {name: value_of(each) for name, each in estimates.items()} | {
        "mcse": errors(**estimates)
    }


def _mean_size(of: _Sums, name: str, planned: float) -> Estimate | None:
    if name not in of.sums:
        return Estimate(planned)
    return of.mean(name, "uncertain_look", span=planned)


def _basket(design: Design, j: int, truth: float | None, of: _Sums, error: float) -> BasketRates:
    found = {"null": of.share("null", None)}
    if truth is not None and found["null"] is not None:
        found["null"] = Estimate(float(round(found["null"].value)))
    for rule in RULES:
        doubt = f"{rule}uncertain_met"
        found[f"{rule}success"] = of.share(f"{rule}met", doubt)
        found[f"{rule}type_i_error"] = of.share(f"{rule}wrong", doubt, f"{rule}null")
        found[f"{rule}power"] = of.share(f"{rule}right", doubt, f"{rule}active")
    square = of.mean("square", "uncertain_look", "with_patients")
    rmse = square and square.sqrt() + Estimate(0.0, bound=error * of.exact)
    closes = design.timing is not None and math.isfinite(design.timing.close)
    found |= _stops(of, "") | {
        "closed_early": of.share("closed", None) if closes else None,
        "mean_size": _mean_size(of, "size", float(design.baskets.size[j])),
        "bias": of.mean("miss", "uncertain_look", "with_patients", error=error),
        "rmse": rmse,
        "coverage": of.share("covered", "uncertain_coverage"),
    }
    for group in ("stopped", "not_stopped"):
        seen = f"with_patients_{group}"
        found[f"bias_if_{group}"] = of.mean(f"miss_{group}", "uncertain_look", seen, error=error)
        found[f"coverage_if_{group}"] = of.share(f"covered_{group}", "uncertain_coverage", group)
    for side in ("outside", "below", "above"):
        found[f"{side}_interval"] = of.share(side, "uncertain_side")
    for side in ("below", "above"):
        found[f"could_fall_{side}"] = of.share(f"testable_{side}", "uncertain_testable")
    looks = [
        LookRates(look=k + 1, size=float(size), **fields(_stops(of, f"_{k}")))
        for k, size in enumerate(design.sizes[:-1, j])
    ]
    return BasketRates(basket=design.baskets.labels[j], truth=truth, looks=looks, **fields(found))


def _stops(of: _Sums, suffix: str) -> dict[str, Estimate | None]:
    causes = ("futility", "efficacy")
    return {f"stopped_{cause}": of.share(cause + suffix, "uncertain_look") for cause in causes}
