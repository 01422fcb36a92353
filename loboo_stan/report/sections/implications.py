"""What each prior implies on the outcome's scale, so that it can be judged before any data."""

from collections.abc import Iterator
from dataclasses import dataclass

from scipy.special import ndtri, stdtrit

from loboo_stan.endpoints import Endpoint
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.priors import LocationPrior, Normal
from loboo_stan.plan.schema import Plan
from loboo_stan.records.posterior import Summary
from loboo_stan.report import rounding
from loboo_stan.report.columns import stated
from loboo_stan.report.document import Block, Bullets, Paragraph
from loboo_stan.report.document.text import quoted


@dataclass(frozen=True)
class _Scale:
    """Turns basket effects into mean outcomes, for a basket with one given reference."""

    endpoint: Endpoint
    offset: float
    level: float

    def outcome(self, effect: float) -> float:
        return float(self.endpoint.inverse_link(self.offset + effect))

    def point(self, effect: float) -> str:
        return rounding.significant(self.outcome(effect))

    def span(self, centre: float, scale: float, df: float | None) -> str:
        """The equal-tail range of a Student-t effect, or of a normal one if `df` is None."""
        top = (1 + self.level) / 2
        reach = scale * float(ndtri(top) if df is None else stdtrit(df, top))
        low, middle, high = (self.outcome(centre + side * reach) for side in (-1, 0, 1))
        spread = rounding.spread_of(low, middle, high)
        return f"between {rounding.measure(low, spread)} and {rounding.measure(high, spread)}"

    def belief(self, prior: LocationPrior, shift: float = 0.0) -> str:
        scale, df = (prior.sd, None) if isinstance(prior, Normal) else (prior.scale, prior.df)
        span = self.span(shift + _centre(prior), scale, df)
        return f"{span}, with probability {rounding.percent(self.level)}"


def blocks(plan: Plan, name: str, tau: Summary | None) -> Iterator[Block]:
    """`tau` summarises the model's prior on tau."""
    model, endpoint = plan.models[name], endpoint_of(plan)
    if model.program is not None:
        return
    offset = float(endpoint.link(model.reference)) if isinstance(model.reference, float) else 0.0
    scale, mean = _Scale(endpoint, offset, plan.checks.interval), endpoint.wording.mean
    items, centre = [], 0.0
    if mu := model.priors.mu:
        centre = _centre(mu)
        items.append(
            f"μ: the median basket's {mean} lies {scale.belief(mu)}. Its prior median is "
            f"{scale.point(centre)}."
        )
    if tau and tau.upper > 0:
        spreads = " ".join(_spreads(scale, centre, tau, model.effects.df))
        items.append(f"τ: suppose that the median {mean} is {scale.point(centre)}. {spreads}")
    for column, covariate in model.covariates.items():
        rise = f"a rise of {rounding.given(covariate.scale)}"
        step = "each level other than the baseline" if covariate.levels else rise
        items.append(
            f"β for {quoted(column)}: {step} moves the {mean} from {scale.point(centre)} to "
            f"{scale.belief(covariate.prior, centre)}."
        )
    if alone := model.priors.nonexchangeable:
        items.append(f"A basket that stands alone: its {mean} lies {scale.belief(alone)}.")
    example = f", taking as an example a basket whose reference is {scale.point(0)}"
    yield Paragraph(
        f"What these priors imply for the {mean}{example * isinstance(model.reference, str)}:"
    )
    yield Bullets(items)


def _centre(prior: LocationPrior) -> float:
    return prior.mean if isinstance(prior, Normal) else prior.location


def _spreads(scale: _Scale, centre: float, tau: Summary, df: float | None) -> Iterator[str]:
    share = rounding.percent(scale.level)
    cases = {"median": "its fixed value"}
    if tau.lower < tau.upper:
        cases = {"median": "its prior median", "upper": f"the top of its {share} interval"}
    for field, case in cases.items():
        yield (
            f"With τ at {case}, {stated(tau, field, rounding.significant)}, {share} of "
            f"exchangeable baskets lie {scale.span(centre, getattr(tau, field), df)}."
        )
