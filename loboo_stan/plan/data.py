"""The keys of a plan's `data` section."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from loboo_stan.plan.section import Positive, Section

Cell = Annotated[str, Field(json_schema_extra={"type": ["string", "number", "boolean", "null"]})]
"""Kept as typed, whatever it looks like, until its column's role is known."""
Code = Annotated[str, Field(json_schema_extra={"type": ["string", "number", "boolean"]})]
"""Text that may look like a number, such as the label 01 or the flag 1."""
Constant = Annotated[float | str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""Kept as typed until the plan's uses of it show whether it is a number."""
Choice = Annotated[str, Field(json_schema_extra={"type": ["string", "number", "boolean"]})]
"""A code or, written in quotes, the empty text that chooses a blank cell."""
Codes = Code | Annotated[list[Code], Field(min_length=1)]
Filters = dict[str, Choice | Annotated[list[Choice], Field(min_length=1)]]

BLANKS = ("", "NA", ".")
"""An empty cell, and how R and SAS write one."""
NO_RESPONSE = ("SD", "PD", "NON-CR/NON-PD", "N", "0")
NO_OUTCOME = ("NE", *BLANKS)
"""These two hold the standard codes, which a plan need not list."""


def choices(filters: Filters) -> dict[str, list[str]]:
    return {name: [v] if isinstance(v, str) else v for name, v in filters.items()}


class Source(Section):
    """Where a table lies and how it was saved. A lock covers none of this."""

    path: str | None = Field(
        default=None,
        description="A text, .xlsx, .xpt, .sas7bdat or .parquet file, relative to the plan.",
    )
    sheet: Code | None = Field(default=None, description="The name of the sheet in a workbook.")
    encoding: str | None = Field(
        default=None, description="The encoding of text that is not UTF-8, such as cp1252."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark. The other mark then separates thousands."
    )


class Records(Source):
    """A second table that holds the patients' outcomes, such as ADRS."""

    where: Filters = Field(
        default={}, description="The values, by column, that select one record a patient."
    )


class Patients(Section):
    """How to count baskets from one row a patient."""

    population: Filters | None = Field(
        default=None, description="The values, by column, that put a patient in the analysis."
    )
    records: Records | None = None
    responders: list[Code] = Field(default=[], description="The whole values that are a response.")
    non_responders: list[Code] = Field(
        default=[], description="Values that, like SD, PD, NON-CR/NON-PD, N and 0, are no response."
    )
    not_evaluable: list[Code] = Field(
        default=[], description="Values that, like NE and a blank, mean no evaluable outcome."
    )
    missing: Literal["keep", "exclude", "refuse"] = Field(
        default="keep",
        description="What becomes of patients with no evaluable outcome. "
        "With `landmark`, the default is refuse.",
    )
    treated: Codes | None = Field(default=None, description="The treated arm's value or values.")
    control: Codes | None = Field(default=None, description="The control arm's value or values.")
    landmark: Positive | None = Field(
        default=None, description="The time at which a patient free of the event is a responder."
    )

    @property
    def arms(self) -> dict[str, list[str]]:
        return choices({"treated": self.treated or [], "control": self.control or []})


class Data(Source):
    """The table to analyse."""

    rows: list[dict[str, Cell] | list[Cell]] | None = Field(
        default=None,
        description="The table inline: a mapping for each basket, or lists with the header first.",
    )
    columns: dict[str, Code] = Field(
        default={}, description="The header of the column in each role; the role's name by default."
    )
    confidence: Annotated[float, Field(ge=0.5, le=0.9999)] | None = Field(
        default=None, description="The level of the interval in the columns lower and upper."
    )
    skip: list[Code] | None = Field(
        default=None,
        description="Labels of rows that are not baskets. An empty list says that all are.",
    )
    patients: Patients | None = None
