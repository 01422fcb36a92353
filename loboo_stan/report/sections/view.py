"""One model's results, with all that every section needs about the trial."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from loboo_stan.baskets import Baskets
from loboo_stan.checks.exchangeable_part import in_place_of
from loboo_stan.checks.testable import with_sides
from loboo_stan.endpoints import Endpoint
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.schema import Model, Plan
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.report import rounding
from loboo_stan.report.document import Block, Heading
from loboo_stan.report.document.text import quoted
from loboo_stan.report.scales import Scale

TAILS = {
    "two_sided": "two-sided: twice the smaller of the predicted probabilities of an outcome as low "
    "as the observed one and of one as high, and at most 1",
    "lower": "one-sided: the predicted probability of an outcome as low as the observed one",
    "upper": "one-sided: the predicted probability of an outcome as high as the observed one",
}
Checks = list[BasketCheck | None]
"""One for each basket of the trial; None where its fit failed."""


@dataclass(frozen=True)
class View:
    plan: Plan
    baskets: Baskets
    results: Results
    name: str

    @classmethod
    def of(cls, plan: Plan, baskets: Baskets, results: Results) -> "View":
        """Of the primary model."""
        return cls(plan, baskets, results, next(iter(results.models)))

    def under(self, name: str) -> "View":
        return self if name == self.name else replace(self, name=name)

    @cached_property
    def every(self) -> list["View"]:
        """The primary model comes first."""
        return [self.under(name) for name in self.results.models]

    @property
    def several_models(self) -> bool:
        return len(self.results.models) > 1

    @property
    def model(self) -> ModelResults:
        return self.results.models[self.name]

    @property
    def stated(self) -> Model:
        return self.plan.models[self.name]

    @property
    def borrows(self) -> bool:
        return self.stated.structure != "independent"

    @cached_property
    def endpoint(self) -> Endpoint:
        return endpoint_of(self.plan)

    @property
    def scale(self) -> Scale:
        return Scale.of(self.endpoint)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.baskets.labels

    @cached_property
    def checks(self) -> Checks:
        """Bundles of format 1 did not record the testable sides, so they are worked out."""
        found = {check.basket: with_sides(check, self.endpoint) for check in self.model.baskets}
        return [found.get(label) for label in self.labels]

    @cached_property
    def exchangeable_checks(self) -> Checks:
        parts = {part.basket: part for part in self.model.exchangeable_part}
        return [
            in_place_of(check, parts[check.basket]) if check and check.basket in parts else None
            for check in self.checks
        ]

    @property
    def level(self) -> str:
        return rounding.percent(self.results.interval)

    def interval(self, kind: str) -> str:
        return f"{self.level} {kind} interval"

    @property
    def lead(self) -> str:
        """Says which model a paragraph is of, if there are several."""
        return f"Model {quoted(self.name)}." * self.several_models

    def titled(self, title: str) -> str:
        return f"{title}: model {quoted(self.name)}" if self.several_models else title


def is_outside(check: BasketCheck | None) -> bool:
    return check is not None and check.checked and check.position != "inside"


def section(
    heading: str, *parts: Iterable[Block], lead: Iterable[Block] = (), appendix: bool = False
) -> list[Block]:
    """Nothing at all, not even the heading or its lead-in, if the parts are empty."""
    blocks = [block for part in parts for block in part]
    return [Heading(heading, appendix=appendix), *lead, *blocks] if blocks else []


def subsection(heading: str, *parts: Iterable[Block], lead: Iterable[Block] = ()) -> list[Block]:
    blocks = section(heading, *parts, lead=lead)[1:]
    return [Heading(heading, level=2), *blocks] if blocks else []


def each_model(view: View, part: Callable[[View], Iterable[Block]]) -> Iterator[Block]:
    for each in view.every:
        yield from part(each)
