"""The base of every part of a plan, and the kinds of number that plans hold."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Verbatim = Annotated[str, Field(description="Kept to the letter, with its spaces and lines.")]
Prose = Annotated[str, Field(description="Sentences, which may be broken over lines anywhere.")]


class Section(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )
