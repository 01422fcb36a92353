"""The keys of a plan's `simulation`."""

from typing import Annotated, Literal

from pydantic import Field

from loboo_stan import limits
from loboo_stan.plan.data import Code
from loboo_stan.plan.section import NonNegative, Positive, Probability, Section

Sizes = Annotated[list[NonNegative], Field(min_length=2, max_length=limits.BASKETS)]


class Hierarchy(Section):
    """True values drawn afresh in each trial: normal on the link scale."""

    center: float = Field(description="The median basket's true value, on the outcome's scale.")
    tau: NonNegative = Field(description="The standard deviation on the link scale.")


class FromPrior(Section):
    """True values drawn afresh in each trial from a model's own priors."""

    prior_of: str = Field(description="The name of the model.")


class Sweep(Section):
    """Scenarios NAME_0, NAME_1 and so on, in which the first so many baskets are active."""

    inactive: float | list[float] | str = Field(
        description="An inactive basket's true value: a number, a list or a constant."
    )
    active: float | list[float] | str = Field(
        description="An active basket's true value: a number, a list or a constant."
    )
    counts: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] | None = Field(
        default=None, description="How many baskets are active; every number if left out."
    )


class Arms(Section):
    """True values of a trial with control arms."""

    control_rate: float | list[float] | str | None = Field(
        default=None,
        description="Each control arm's true rate: a number, a list or a constant. The "
        "simulation's if left out.",
    )
    ratio: float | list[float] | str = Field(
        description="Each basket's true odds or rate ratio: a number, a list or a constant."
    )


class Accrual(Section):
    """Patients arrive at random, so baskets reach their looks at different times."""

    rate: Positive | list[Positive] | str = Field(
        description="A basket's patients in a unit of time: a number, a list or a constant."
    )
    delay: NonNegative = Field(default=0.0, description="From a patient's entry to the outcome.")
    close: Positive | None = Field(default=None, description="The time at which accrual ends.")
    pause: bool = Field(
        default=True, description="A basket takes no patients while it waits for a look's outcomes."
    )


class Curve(Section):
    """Power and detection as one basket's true value varies."""

    scenario: str = Field(description="The scenario that gives the other baskets' true values.")
    basket: Code = Field(description="The label of the basket that varies.")
    values: Annotated[list[float], Field(min_length=1, max_length=limits.CURVE_POINTS)] = Field(
        description="Its true values, on the outcome's scale."
    )


class Calibration(Section):
    """A search for the decision probability that gives a wanted error rate."""

    scenario: str | Annotated[list[str], Field(min_length=1)] = Field(
        description="Where the error rate is held: a scenario or a sweep, or a list of them."
    )
    error_rate: Probability
    control: Literal["family_wise", "per_basket"] = "family_wise"

    @property
    def scenarios(self) -> list[str]:
        return [self.scenario] if isinstance(self.scenario, str) else self.scenario


class Simulation(Section):
    """The trials that `simulate` draws."""

    trials: Annotated[int, Field(ge=1, le=limits.TRIALS)] = Field(
        default=10_000, description="Trials a scenario."
    )
    sizes: Sizes | str | None = Field(
        default=None,
        description="Each basket's size, or a constant; the design's or the data's if left out.",
    )
    labels: list[Code] | None = Field(
        default=None, description="Names for the baskets of `sizes`, if there is no `baskets`."
    )
    scenarios: dict[str, list[float] | Hierarchy | FromPrior | Sweep | Arms] = Field(
        min_length=1,
        max_length=limits.SCENARIOS,
        description="By name: each basket's true mean outcome, or how to draw it.",
    )
    control_sizes: NonNegative | Sizes | str | None = Field(
        default=None, description="Each control arm's size: a number, a list or a constant."
    )
    control_rate: float | list[float] | str | None = Field(
        default=None, description="Each control arm's true rate, where a scenario gives none."
    )
    accrual: Accrual | None = None
    exact: bool | None = Field(
        default=None,
        description="Enumerate every outcome; if left out, where a `design` is quicker so.",
    )
    curve: Curve | None = None
    calibrate: Calibration | None = None
    audit: Annotated[int, Field(ge=0, le=1000)] = Field(
        default=0, description="How many trials of each scenario to fit again with Stan."
    )
