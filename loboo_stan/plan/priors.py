"""The priors that a plan can state."""

from typing import Annotated, Literal

from pydantic import Field

from loboo_stan.plan.section import NonNegative, Positive, Section


class Normal(Section):
    dist: Literal["normal"]
    mean: float
    sd: Positive


class StudentT(Section):
    dist: Literal["student_t"]
    df: Positive
    location: float
    scale: Positive


class Fixed(Section):
    dist: Literal["fixed"]
    value: NonNegative


class HalfNormal(Section):
    dist: Literal["half_normal"]
    scale: Positive


class HalfCauchy(Section):
    dist: Literal["half_cauchy"]
    scale: Positive


class HalfStudentT(Section):
    dist: Literal["half_student_t"]
    df: Positive
    scale: Positive


class Exponential(Section):
    dist: Literal["exponential"]
    rate: Positive


class Uniform(Section):
    dist: Literal["uniform"]
    lower: NonNegative
    upper: Positive


class Lognormal(Section):
    dist: Literal["lognormal"]
    meanlog: float
    sdlog: Positive


class Gamma(Section):
    dist: Literal["gamma"]
    shape: Positive
    rate: Positive


class InverseGamma(Section):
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
    mu: LocationPrior | None = None
    tau: SpreadPrior | None = None
    tau_squared: SpreadPrior | None = None
    nonexchangeable: Normal | None = None
