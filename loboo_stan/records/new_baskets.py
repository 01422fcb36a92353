"""Records of baskets that the trial did not study."""

import math
from dataclasses import dataclass

from loboo_stan.records.held_out import CountProbabilities, Errors, Quantiles
from loboo_stan.records.posterior import Summary

_CONSTRUCTORS = {"beta": "mixbeta", "gamma": "mixgamma", "normal": "mixnorm"}
DIGITS = 5


@dataclass(frozen=True)
class MixtureComponent:
    """Beta(a, b), gamma with shape a and rate b, or normal with mean a and sd b."""

    weight: float
    a: float
    b: float


@dataclass(frozen=True)
class RobustMixture:
    """A mixture with one more, vague component, which comes last."""

    components: list[MixtureComponent]
    ess: float | None


@dataclass(frozen=True)
class Mixture:
    """A new basket's effect as a conjugate prior for another trial."""

    family: str
    likelihood: str
    """That the family is conjugate to, as RBesT names it."""
    patient_sd: float | None
    components: list[MixtureComponent]
    distance: float
    """The largest gap between its cumulative probability and the exact one."""
    robust: RobustMixture | None
    mcse: Errors

    def rbest(self, robust: bool = False) -> str:
        """The R call that builds it."""
        components = self.robust.components if robust and self.robust else self.components
        weights = [round(each.weight, DIGITS) for each in components]
        weights[0] += 1 - sum(weights)
        parts = [
            f"c({weight:.{DIGITS}g}, {self._first(each)}, {each.b:.{DIGITS}g})"
            for weight, each in zip(weights, components, strict=True)
        ]
        if robust and self.robust:
            parts[-1] = f"robust = {parts[-1]}"
        if self.family == "gamma":
            parts.append(f'likelihood = "{self.likelihood}"')
        if self.patient_sd is not None:
            parts.append(f"sigma = {self.patient_sd:.15g}")
        return f"RBesT::{_CONSTRUCTORS[self.family]}({', '.join(parts)})"

    def _first(self, each: MixtureComponent) -> str:
        """A mean that is far from 0, in sds, needs more digits."""
        extent = abs(each.a) / each.b if self.family == "normal" else 1.0
        return f"{each.a:.{DIGITS + int(math.log10(max(extent, 1.0)))}g}"


@dataclass(frozen=True)
class PredictedOutcome:
    """As in a held-out check, for a basket that does not stop early."""

    mean: float | None
    sd: float | None
    median: float
    lower: float
    upper: float
    interval_probability: float
    distribution: CountProbabilities | Quantiles | None
    mcse: Errors


@dataclass(frozen=True)
class NewBasket:
    basket: str
    size: float | None
    theta: Summary
    effect: Summary
    threshold: float | None
    probability: float | None
    """Of beating `threshold`."""
    outcome: PredictedOutcome | None
    ess: float | None
    ess_moment: float | None
    ess_unit: str | None
    mixture: Mixture | None
    prior_only: list[str]
    """Its covariate levels, as `column = level`, that no basket of the trial has."""
    mcse: Errors
