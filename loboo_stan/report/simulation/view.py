"""A simulation's results, with the words and columns that all of its sections need."""

from collections.abc import Sequence
from dataclasses import dataclass

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import Bundle, layout
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.endpoints.base import Wording
from loboo_stan.plan.scenarios import Scenario, scenarios
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import Simulation
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.report import rounding
from loboo_stan.report.columns import Estimated, Style, estimates
from loboo_stan.report.document import Column, Table
from loboo_stan.report.document.text import quoted

BARS = "Bars reach two errors each way."


@dataclass(frozen=True)
class Simulated:
    plan: Plan
    baskets: Baskets
    results: SimulationResults
    adopted: tuple[str, ...] = ()
    """The models whose calibrated cut-off is that of the plan."""

    @classmethod
    def of(cls, bundle: Bundle) -> "Simulated":
        return cls(bundle.plan, bundle.baskets, bundle.record(layout.RESULTS, SimulationResults))

    @property
    def simulation(self) -> Simulation:
        assert self.plan.simulation is not None
        return self.plan.simulation

    @property
    def wording(self) -> Wording:
        return ENDPOINTS[self.results.endpoint].wording

    @property
    def interval(self) -> str:
        return f"{rounding.percent(self.results.interval)} interval"

    @property
    def several_models(self) -> bool:
        return len(self.results.engines) > 1

    @property
    def scenarios(self) -> dict[str, Scenario]:
        return scenarios(self.plan, len(self.baskets.labels))

    @property
    def exact(self) -> list[str]:
        """The scenarios whose rates are."""
        found = self.results.simulation.items()
        return [name for name, models in found if all(each.exact for each in models.values())]

    def table(self, title: str, columns: Sequence[Column], *notes: str) -> Table:
        kind = "Numerical" if len(self.exact) == len(self.results.simulation) else "Simulation"
        return Table(title, columns, notes, f"{kind} error (max)")

    def titled(self, title: str, model: str) -> str:
        return f"{title}, model {quoted(model)}" if self.several_models else title


def shares(records: Sequence[Estimated], **headers: str) -> list[Column]:
    return given_columns(records, rounding.share, **headers)


def given_columns(records: Sequence[Estimated], style: Style, **headers: str) -> list[Column]:
    """A column for each field that any record has."""
    return [
        estimates(header, records, name, style)
        for name, header in headers.items()
        if any(getattr(record, name) is not None for record in records)
    ]
