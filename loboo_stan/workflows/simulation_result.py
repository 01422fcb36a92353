"""A finished simulation as a Python user holds it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from loboo_stan.bundle import simulation_tables, tables
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.workflows.result import Finished, frame

if TYPE_CHECKING:
    from pandas import DataFrame
    from rich.console import Console

    from loboo_stan.workflows.plots import SimulationPlots


@dataclass(frozen=True, eq=False)
class SimulationResult(Finished[SimulationResults]):
    """Each table is built when first asked for, and is empty if the plan did not ask for it."""

    @cached_property
    def baskets(self) -> "DataFrame":
        """One row a scenario, model and basket."""
        return frame(simulation_tables.basket_rows(self.results, self.data))

    @cached_property
    def scenarios(self) -> "DataFrame":
        """One row a scenario and model."""
        return frame(simulation_tables.scenario_rows(self.results))

    @cached_property
    def looks(self) -> "DataFrame":
        """One row a scenario, model, basket and look."""
        return frame(simulation_tables.look_rows(self.results))

    @cached_property
    def curve(self) -> "DataFrame":
        """One row a true value on the curve, model and basket."""
        return frame(simulation_tables.curve_rows(self.results, self.data))

    @cached_property
    def calibration(self) -> "DataFrame":
        """Each model's calibrated decision probability, and its error rate in fresh trials."""
        return frame(map(tables.flat, self.results.calibration))

    @cached_property
    def audit(self) -> "DataFrame":
        """Stan's refits beside quadrature, by scenario and model."""
        return frame(map(tables.flat, self.results.audit))

    @property
    def plot(self) -> "SimulationPlots":
        """The report's figures: `.power()`, `.detection()` and `.scenario()`."""
        from loboo_stan.report.simulation import Simulated, calibrated
        from loboo_stan.workflows.plots import SimulationPlots

        return SimulationPlots(calibrated(Simulated(self.plan, self.data, self.results), self.plan))

    def _print(self, console: "Console") -> None:
        from loboo_stan.report.terminal import print_simulation

        print_simulation(self.plan, self.data, self.results, console)
