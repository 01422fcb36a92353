"""A finished analysis as a Python user holds it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import tables
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.errors import UntrustedResultError
from loboo_stan.plan import Plan
from loboo_stan.records.analysis import Results

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Result:
    """Each table is built when first asked for, and is empty if the plan did not ask for it."""

    plan: Plan = field(repr=False)
    data: Baskets = field(repr=False)
    results: Results = field(repr=False)
    """Every number, as the frozen records that results.json is made from."""
    path: Path | None
    """The bundle, if one was written."""
    _save: Callable[[Destination], Path] = field(repr=False)

    def save(self, path: PathLike) -> Path:
        """Write the bundle, with its report, to a new folder or `.zip` file."""
        return self._save(Destination.named(path))

    @cached_property
    def held_out(self) -> "DataFrame":
        """Each basket's held-out prediction, against what was observed."""
        return _frame(tables.held_out_rows(self.results))

    @cached_property
    def totals(self) -> "DataFrame":
        """Each model's elpd, p_loo, and count of baskets outside their intervals."""
        return _frame(tables.total_rows(self.results))

    @cached_property
    def groups(self) -> "DataFrame":
        """The joint score of each set of baskets that was held out together."""
        return _frame(tables.rows_by_model(self.results, lambda model: model.groups))

    @cached_property
    def effects(self) -> "DataFrame":
        """Each basket's effect from the full fit, with its unborrowed estimate and decision."""
        return _frame(tables.effect_rows(self.results))

    @cached_property
    def parameters(self) -> "DataFrame":
        """mu, tau, the coefficients and a new basket, from the full fit."""
        return _frame(tables.parameter_rows(self.results))

    @cached_property
    def approaches(self) -> "DataFrame":
        """One row a basket and way of checking it."""
        return _frame(tables.approach_rows(self.results))

    @cached_property
    def comparison(self) -> "DataFrame":
        """Each model against the primary one."""
        return _frame(map(tables.flat, self.results.comparison))

    @cached_property
    def diagnostics(self) -> "DataFrame":
        """One row a fit, or under Stan one a try."""
        return _frame(tables.diagnostic_rows(self.results))

    @cached_property
    def cross_check(self) -> "DataFrame":
        """Stan's values beside quadrature's."""
        return _frame(tables.cross_check_rows(self.results))

    @cached_property
    def psis(self) -> "DataFrame":
        """Importance-sampling scores and Pareto k, beside the exact refits."""
        return _frame(tables.rows_by_model(self.results, lambda model: model.psis))

    @cached_property
    def sensitivity(self) -> "DataFrame":
        """One row an alternative prior and basket."""
        return _frame(tables.sensitivity_rows(self.results))

    @cached_property
    def influence(self) -> "DataFrame":
        """How each basket's estimate moves when another is dropped."""
        return _frame(tables.influence_rows(self.results))

    def __str__(self) -> str:
        """What the `run` command prints."""
        import io

        from rich.console import Console

        from loboo_stan.report.terminal import print_results

        text = io.StringIO()
        print_results(self.results, Console(file=text, width=100, force_jupyter=False))
        return text.getvalue()


class FailedFitError(UntrustedResultError):
    """A fit stayed bad, or the engines disagree. `result` holds the evidence."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join(self.result.results.failures)


def _frame(rows: Iterable[tables.Row]) -> "DataFrame":
    from pandas import DataFrame

    table = list(rows)
    return DataFrame(table, columns=tables.columns_of(table))
