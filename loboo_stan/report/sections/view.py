"""One model's results, with the words that every section needs about it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from loboo_stan.endpoints import ENDPOINTS, Endpoint
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.report import columns, rounding
from loboo_stan.report.document import Block, Heading
from loboo_stan.report.document.text import quoted, sentence_case

TAILS = {
    "two_sided": "two-sided: twice the smaller of P(Y <= observed) and P(Y >= observed), at most 1",
    "lower": "one-sided: P(Y <= observed)",
    "upper": "one-sided: P(Y >= observed)",
}


@dataclass(frozen=True)
class View:
    results: Results
    name: str

    @property
    def model(self) -> ModelResults:
        return self.results.models[self.name]

    @property
    def endpoint(self) -> Endpoint:
        return ENDPOINTS[self.results.endpoint]

    @property
    def interval(self) -> str:
        return f"{rounding.percent(self.results.interval)} interval"

    @property
    def mean_axis(self) -> str:
        return sentence_case(self.endpoint.wording.mean)

    def titled(self, title: str) -> str:
        return f"{title}: model {quoted(self.name)}" if len(self.results.models) > 1 else title

    def spreads(self, checks: Sequence[columns.Interval]) -> list[float]:
        """A predicted count needs its decimals even when its interval is a single value."""
        return [max(s, 1.0) if self.endpoint.discrete else s for s in columns.spreads(checks)]

    def outcome_style(self, checks: Sequence[columns.Interval]) -> columns.Style:
        return rounding.whole if self.endpoint.discrete else self.spreads(checks)

    def observed(self, checks: Sequence[BasketCheck]) -> list[str]:
        if self.endpoint.discrete:
            return [f"{rounding.whole(c.observed)}/{rounding.given(c.size)}" for c in checks]
        # A wide prediction may not cost a precise estimate its digits.
        own = [min(check.upper - check.lower, 10 * check.size) for check in checks]
        pairs = zip(checks, rounding.aligned(own), strict=True)
        return [rounding.measure(check.observed, spread) for check, spread in pairs]


def views(results: Results) -> list[View]:
    """The primary model comes first."""
    return [View(results, name) for name in results.models]


def section(heading: str, *parts: Iterable[Block], lead: Iterable[Block] = ()) -> list[Block]:
    """Nothing at all, not even the heading or its lead-in, if the parts are empty."""
    blocks = [block for part in parts for block in part]
    return [Heading(heading), *lead, *blocks] if blocks else []


def each_model(results: Results, part: Callable[[View], Iterable[Block]]) -> Iterator[Block]:
    for view in views(results):
        blocks = list(part(view))
        if blocks and len(results.models) > 1:
            yield Heading(f"Model {quoted(view.name)}", level=2)
        yield from blocks
