"""The keys of the rules that stop a basket early, and of the rule that judges it at its end."""

from typing import Annotated, Literal

from pydantic import Field

from loboo_stan import limits
from loboo_stan.plan.section import Positive, Probability, Section

Count = Annotated[int, Field(ge=0, le=10**12)]

_THRESHOLD = "A number, a constant or a column, on the outcome's scale."
_OWN_THRESHOLD = f"{_THRESHOLD} The decision's if left out."


class Futility(Section):
    """Stop a basket for good: by `responders` or by `probability`."""

    responders: Count | str | None = Field(
        default=None, description="Stop with this many or fewer: a number or a constant."
    )
    probability: Probability | None = Field(
        default=None, description="Stop if the probability of beating the threshold is below this."
    )
    threshold: float | str | None = Field(default=None, description=_OWN_THRESHOLD)


class Efficacy(Section):
    """Stop a basket, which then meets the decision rule."""

    probability: Probability = Field(
        description="Stop if the probability of beating the threshold is above this."
    )
    threshold: float | str | None = Field(default=None, description=_OWN_THRESHOLD)


class Look(Section):
    """One interim look at every open basket."""

    size: Positive | str = Field(description="A basket's size at the look: a number or a constant.")
    futility: Futility | None = None
    efficacy: Efficacy | None = None
    observed: str | None = Field(
        default=None,
        description="The data's column of responders at this look; or in a table of patients, "
        "the flag of those who were in it.",
    )


class Design(Section):
    """When baskets are looked at, and what stops them."""

    size: Positive | str = Field(
        description="The size of a basket that is not stopped: a number or a constant."
    )
    looks: list[Look] = Field(
        min_length=1, max_length=limits.LOOKS, description="The interim looks, in order."
    )


class Decision(Section):
    """The final rule: by `probability` of beating a threshold, or by `responders`."""

    threshold: float | str | None = Field(default=None, description=_THRESHOLD)
    probability: Probability | dict[str, Probability] | None = Field(
        default=None,
        description="The posterior probability that meets the rule: one number, or one by model.",
    )
    responders: Count | str | None = Field(
        default=None, description="This many or more meet the rule: a number or a constant."
    )
    better: Literal["higher", "lower"] = "higher"

    def cut_off(self, model: str) -> float | None:
        """None under a rule by count."""
        return self.probability[model] if isinstance(self.probability, dict) else self.probability
