"""A simulation's results, with what all of its sections need."""

from collections.abc import Iterator
from dataclasses import dataclass

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import Bundle, layout
from loboo_stan.endpoints import Endpoint
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.scenarios import Scenario, scenarios
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.simulation import Simulation
from loboo_stan.records.simulation import Characteristics, SimulationResults
from loboo_stan.report import rounding
from loboo_stan.report.scales import Scale


@dataclass(frozen=True)
class Simulated:
    plan: Plan
    baskets: Baskets
    results: SimulationResults
    adopted: tuple[str, ...] = ()
    """The models whose cut-off in `plan` is the calibrated one."""

    @classmethod
    def of(cls, bundle: Bundle) -> "Simulated":
        return cls(bundle.plan, bundle.baskets, bundle.record(layout.RESULTS, SimulationResults))

    @property
    def simulation(self) -> Simulation:
        assert self.plan.simulation is not None
        return self.plan.simulation

    @property
    def endpoint(self) -> Endpoint:
        return endpoint_of(self.plan)

    @property
    def scale(self) -> Scale:
        return Scale.of(self.endpoint)

    @property
    def interval(self) -> str:
        return f"{rounding.percent(self.results.interval)} prediction interval"

    @property
    def rule(self) -> str:
        return "the calibrated rule" if self.adopted else "the decision rule"

    @property
    def models(self) -> list[str]:
        """The primary one comes first."""
        return list(self.results.engines)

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

    @property
    def all_exact(self) -> bool:
        return len(self.exact) == len(self.results.simulation)

    @property
    def ends_early(self) -> bool:
        """Whether a basket can."""
        return self.plan.design is not None or self.simulation.accrual is not None

    def under(self, model: str) -> Iterator[tuple[str, Characteristics]]:
        """By scenario."""
        return ((name, models[model]) for name, models in self.results.simulation.items())
