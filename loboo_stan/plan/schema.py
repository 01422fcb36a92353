"""The keys of a plan."""

from typing import Annotated, Literal

from pydantic import Field

from loboo_stan import limits
from loboo_stan.plan.data import Code, Constant, Data
from loboo_stan.plan.design import Decision, Design
from loboo_stan.plan.priors import BasketNormal, LocationPrior, Priors, SpreadPrior
from loboo_stan.plan.section import Positive, Prose, Section, Verbatim
from loboo_stan.plan.simulation import Simulation

EngineName = Literal["stan", "quadrature"]
Weight = Annotated[float, Field(ge=0, le=1)]
Repeats = Annotated[int, Field(ge=1, le=100)]
Partition = Annotated[list[Annotated[list[Code], Field(min_length=1)]], Field(min_length=2)]
Folds = Annotated[int, Field(ge=2, le=limits.BASKETS)] | Partition
Labels = Annotated[list[Code], Field(min_length=2, max_length=limits.BASKETS)]
ConstantsByLabel = Annotated[
    dict[str, dict[str, Constant] | None], Field(min_length=2, max_length=limits.BASKETS)
]

Numbers = float | list[float | list[float | list[float]]]

_FOLDS = "How many folds to draw from the seed, or the labels in each."
_REPEATS = "How many partitions to draw, to show how far the total moves."


class EndpointChoice(Section):
    """The kind of outcome."""

    type: str = Field(description="The likelihood of one basket's outcome.")
    scale: str | None = Field(
        default=None, description="Whether normal estimates are differences or ratios."
    )
    patient_sd: Positive | None = Field(
        default=None,
        description="One patient's sd on the link scale, to count a normal prior in patients.",
    )
    name: Code | None = Field(
        default=None, description="What reports call a ratio or a median, such as hazard ratio."
    )


class Covariate(Section):
    """A constant or kept column that shifts the mean basket effect."""

    prior: LocationPrior = Field(description="The prior of each of its coefficients.")
    center: float = Field(default=0.0, description="A number subtracted from each value.")
    scale: Positive = Field(default=1.0, description="A number that then divides it.")
    levels: Annotated[list[Code], Field(min_length=2)] | None = Field(
        default=None, description="The values of a categorical covariate, baseline first."
    )


class Effects(Section):
    """The distribution of the exchangeable basket effects about their mean."""

    dist: Literal["normal", "student_t"] = "normal"
    df: Annotated[float, Field(ge=1, le=1000)] | None = Field(
        default=None, description="The fixed degrees of freedom of student_t."
    )


class Model(Section):
    """One model of how the baskets are related."""

    structure: Literal["exchangeable", "exnex", "pooled", "independent", "program"] = Field(
        default="program", description="Needed unless the model is a `program`."
    )
    priors: Priors = Field(
        default=Priors.model_construct(),
        description="Every prior that the structure uses. None has a default.",
    )
    reference: float | str | None = Field(
        default=None, description="A number, a constant or a kept column, on the outcome's scale."
    )
    covariates: dict[str, Covariate] = Field(
        default={}, description="Covariates, by constant or column."
    )
    exchangeable_weight: Weight | str | dict[str, Weight] | None = Field(
        default=None, description="One number, a constant, a kept column, or a weight by label."
    )
    effects: Effects = Effects.model_construct()
    program: str | None = Field(
        default=None, description="Your own Stan file, relative to the plan, in place of the above."
    )
    constants: dict[str, Numbers] | None = Field(
        default=None, description="The program's other data, by name."
    )
    sources: dict[str, Verbatim] | None = Field(
        default=None, description="The text of each of its files, which are read if it is left out."
    )


class KFold(Section):
    """K-fold scores to show beside the held-out checks."""

    folds: Folds = Field(description=_FOLDS)
    repeats: Repeats = Field(default=1, description=_REPEATS)


class Holdout(Section):
    """What is hidden from each fit, and what stays known."""

    scheme: Literal["leave_one_basket_out", "groups", "kfold"] = "leave_one_basket_out"
    by: str | None = Field(
        default=None, description="The constant or column that names each basket's group."
    )
    folds: Folds | None = Field(default=None, description=_FOLDS)
    repeats: Repeats = Field(default=1, description=_REPEATS)
    keep: list[str] = Field(
        default=[],
        max_length=limits.KEPT_COLUMNS,
        description="Columns that are known of a basket before its outcomes are.",
    )
    method: Literal["exact", "psis"] = Field(
        default="exact", description="Refit every fold, or approximate scores from the full fit."
    )


class Checks(Section):
    """How each held-out basket is set against its prediction."""

    interval: Annotated[float, Field(ge=0.01, le=0.9999)] = Field(
        default=0.95, description="The probability of the equal-tail intervals."
    )
    tail: Literal["two_sided", "lower", "upper"] = Field(
        default="two_sided", description="The prespecified tail probability."
    )
    kfold: KFold | None = None


class Computation(Section):
    """How the fits are made."""

    engine: EngineName = "stan"
    seed: Annotated[int, Field(ge=0, le=2**63 - 1)] = Field(
        default=1, description="The source of every random number."
    )
    chains: Annotated[int, Field(ge=2, le=16)] = Field(default=4, description="Chains a Stan fit.")
    warmup: Annotated[int, Field(ge=100, le=20_000)] = Field(
        default=150, description="Warm-up iterations a chain."
    )
    draws: Annotated[int, Field(ge=100, le=50_000)] = Field(
        default=1000, description="Kept draws a chain. If left out, 500 where that is enough."
    )


class PriorGrid(Section):
    """Lists of priors, of which every combination is tried."""

    mu: list[LocationPrior] = Field(default=[])
    tau: list[SpreadPrior] = Field(default=[])
    tau_squared: list[SpreadPrior] = Field(default=[])
    nonexchangeable: list[BasketNormal] = Field(default=[])


class Sensitivity(Section):
    """Prespecified alternatives to one model's priors."""

    model: str | None = Field(
        default=None, description="The model whose priors are varied; the primary one if left out."
    )
    priors: dict[str, Priors] = Field(
        default={}, description="Named alternatives. Each replaces only the priors that it lists."
    )
    grid: PriorGrid | None = None
    influence: bool = Field(
        default=True, description="Show how each estimate moves when another basket is dropped."
    )


class Plan(Section):
    """A prespecified leave-one-basket-out analysis."""

    title: Code | None = Field(default=None, description="The heading of the report.")
    estimand: Prose | Annotated[dict[str, Prose], Field(min_length=1)] | None = Field(
        default=None, description="What is estimated: a text, or a text for each attribute."
    )
    endpoint: EndpointChoice
    baskets: Labels | ConstantsByLabel | None = Field(
        default=None,
        description="The protocol's baskets in order: their labels, or each with its constants.",
    )
    data: Data | None = None
    models: dict[str, Model] = Field(
        min_length=1,
        max_length=limits.MODELS,
        description="Models by name. The first is the primary analysis.",
    )
    holdout: Holdout = Holdout.model_construct()
    checks: Checks = Checks.model_construct()
    computation: Computation = Computation.model_construct()
    design: Design | None = None
    decision: Decision | None = None
    new_baskets: dict[str, dict[str, Constant] | None] = Field(
        default={},
        max_length=limits.NEW_BASKETS,
        description="Baskets to predict that were not studied, each with its size and constants.",
    )
    sensitivity: Sensitivity | None = None
    simulation: Simulation | None = None
