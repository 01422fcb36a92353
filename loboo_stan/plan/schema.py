"""The keys of a plan."""

from typing import Annotated, Any, Literal

from pydantic import Field

from loboo_stan.plan.priors import LocationPrior, Normal, Priors, SpreadPrior
from loboo_stan.plan.section import NonNegative, Positive, Probability, Section

EngineName = Literal["stan", "quadrature"]
Weight = Annotated[float, Field(ge=0, le=1)]


class EndpointChoice(Section):
    type: str


class Covariate(Section):
    prior: LocationPrior
    center: float = 0.0
    scale: Positive = 1.0
    levels: list[str] | None = None


class Effects(Section):
    """The distribution of the exchangeable basket effects about their mean."""

    dist: Literal["normal", "student_t"] = "normal"
    df: Annotated[float, Field(ge=1, le=1000)] | None = None


class Model(Section):
    structure: Literal["exchangeable", "exnex", "pooled", "independent"]
    priors: Priors
    reference: float | str | None = None
    covariates: dict[str, Covariate] = {}
    exchangeable_weight: Weight | str | dict[str, Weight] | None = None
    """One number, a kept column, or a weight for each basket label."""
    effects: Effects = Effects()


class KFold(Section):
    folds: Annotated[int, Field(ge=2)] | list[list[str]]
    """How many folds to draw from the seed, or the labels in each."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1


class Holdout(Section):
    scheme: Literal["leave_one_basket_out", "groups", "kfold"] = "leave_one_basket_out"
    by: str | None = None
    folds: Annotated[int, Field(ge=2)] | list[list[str]] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    keep: list[str] = []
    method: Literal["exact", "psis"] = "exact"


class Checks(Section):
    interval: Annotated[float, Field(ge=0.01, le=0.9999)] = 0.95
    tail: Literal["two_sided", "lower", "upper"] = "two_sided"
    kfold: KFold | None = None
    """K-fold scores to show beside the held-out checks."""


class Computation(Section):
    engine: EngineName = "stan"
    seed: Annotated[int, Field(ge=0)] = 1
    chains: Annotated[int, Field(ge=2, le=16)] = 4
    warmup: Annotated[int, Field(ge=100, le=20_000)] = 250
    draws: Annotated[int, Field(ge=100, le=50_000)] = 1500


class Decision(Section):
    threshold: float | str
    probability: Probability
    better: Literal["higher", "lower"] = "higher"


class PriorGrid(Section):
    mu: list[LocationPrior] = []
    tau: list[SpreadPrior] = []
    tau_squared: list[SpreadPrior] = []
    nonexchangeable: list[Normal] = []


class Sensitivity(Section):
    model: str | None = None
    """The model whose priors are varied; the primary one if left out."""
    priors: dict[str, Priors] = {}
    """Named alternatives. Each replaces only the priors that it lists."""
    grid: PriorGrid | None = None
    influence: bool = True


class Hierarchy(Section):
    """True values drawn afresh in each trial: normal on the link scale."""

    center: float
    """The median basket's true value, on the outcome's scale."""
    tau: NonNegative


class FromPrior(Section):
    prior_of: str
    """The model from whose priors each trial's true values are drawn."""


class Curve(Section):
    scenario: str
    basket: str
    values: list[float]


class Calibration(Section):
    scenario: str
    error_rate: Probability
    control: Literal["family_wise", "per_basket"] = "family_wise"


class Simulation(Section):
    trials: Annotated[int, Field(ge=1, le=10_000_000)] = 10_000
    sizes: list[NonNegative] | None = None
    labels: list[str] | None = None
    """Names for the baskets of `sizes`; 1, 2, ... if left out."""
    scenarios: dict[str, list[float] | Hierarchy | FromPrior]
    curve: Curve | None = None
    calibrate: Calibration | None = None
    audit: Annotated[int, Field(ge=0, le=1000)] = 0
    """How many trials of each scenario to fit again with Stan."""


class Plan(Section):
    title: str | None = None
    endpoint: EndpointChoice
    data: Any = None
    models: dict[str, Model]
    holdout: Holdout = Holdout()
    checks: Checks = Checks()
    computation: Computation = Computation()
    decision: Decision | None = None
    sensitivity: Sensitivity | None = None
    simulation: Simulation | None = None
