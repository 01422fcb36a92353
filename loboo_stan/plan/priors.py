"""The priors that a plan can state."""

from typing import Annotated, Literal

from pydantic import Field

from loboo_stan.plan.section import NonNegative, Positive, Prose, Section


class Prior(Section):
    reason: Prose | None = Field(default=None, description="Why it was chosen, for the protocol.")

    @property
    def parameters(self) -> dict[str, float | str]:
        return {key: value for key, value in self if key not in ("dist", "reason")}


class Normal(Prior):
    dist: Literal["normal"]
    mean: float
    sd: Positive


class BasketNormal(Normal):
    """A normal prior that constants can set for each basket."""

    mean: float | str = Field(description="A number or a constant.")  # type: ignore[assignment]
    sd: Positive | str = Field(description="A number or a constant.")  # type: ignore[assignment]


class StudentT(Prior):
    dist: Literal["student_t"]
    df: Positive
    location: float
    scale: Positive


class Fixed(Prior):
    dist: Literal["fixed"]
    value: NonNegative


class HalfNormal(Prior):
    dist: Literal["half_normal"]
    scale: Positive


class HalfCauchy(Prior):
    dist: Literal["half_cauchy"]
    scale: Positive


class HalfStudentT(Prior):
    dist: Literal["half_student_t"]
    df: Positive
    scale: Positive


class Exponential(Prior):
    dist: Literal["exponential"]
    rate: Positive


class Uniform(Prior):
    dist: Literal["uniform"]
    lower: NonNegative
    upper: Positive


class Lognormal(Prior):
    dist: Literal["lognormal"]
    meanlog: Annotated[float, Field(ge=-115, le=115)]  # exp(115) is near the limit of 1e50
    sdlog: Positive


class Gamma(Prior):
    dist: Literal["gamma"]
    shape: Positive
    rate: Positive


class InverseGamma(Prior):
    dist: Literal["inverse_gamma"]
    shape: Positive
    scale: Positive


LocationPrior = Annotated[Normal | StudentT, Field(discriminator="dist")]
SpreadPrior = Annotated[
    Fixed
    | HalfNormal
    | HalfCauchy
    | HalfStudentT
    | Exponential
    | Uniform
    | Lognormal
    | Gamma
    | InverseGamma,
    Field(discriminator="dist"),
]


class Priors(Section):
    mu: LocationPrior | None = Field(
        default=None, description="The mean basket effect, on the link scale."
    )
    tau: SpreadPrior | None = Field(
        default=None, description="The standard deviation between baskets, on the link scale."
    )
    tau_squared: SpreadPrior | None = Field(
        default=None, description="The variance between baskets, in place of tau."
    )
    nonexchangeable: BasketNormal | None = Field(
        default=None, description="The effect of a basket that borrows nothing, on the link scale."
    )
    control: Normal | None = Field(
        default=None, description="Each basket's control arm, on the link scale."
    )


_PRINTED_NAMES = {
    "student_t": "Student-t",
    "half_student_t": "half-Student-t",
    "half_cauchy": "half-Cauchy",
}


def describe(prior: LocationPrior | SpreadPrior | BasketNormal) -> str:
    """A prior with its parametrisation spelled out, such as "half-normal(scale 1)"."""
    name = _PRINTED_NAMES.get(prior.dist, prior.dist.replace("_", "-"))
    parameters = ", ".join(
        f"{key} from {value}" if isinstance(value, str) else f"{key} {value:.15g}"
        for key, value in prior.parameters.items()
    )
    return f"{name}({parameters})"
