"""A finished analysis as a Python user holds it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import tables
from loboo_stan.bundle.new_basket_table import new_basket_rows
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.errors import UntrustedResultError
from loboo_stan.plan import Plan
from loboo_stan.plan.lock import LockStatus
from loboo_stan.records.analysis import Results
from loboo_stan.workflows.draws import as_arviz, draws_path
from loboo_stan.workflows.shown import Shown, as_text

if TYPE_CHECKING:
    from pandas import DataFrame
    from rich.console import Console

    from loboo_stan.workflows.plots import Plots

Records = TypeVar("Records")


@dataclass(frozen=True, eq=False)
class Finished(Shown, ABC, Generic[Records]):
    """What an analysis and a simulation have in common."""

    plan: Plan = field(repr=False)
    data: Baskets = field(repr=False)
    results: Records = field(repr=False)
    """Every number, as the frozen records that results.json is made from."""
    lock: LockStatus = field(repr=False)
    path: Path | None
    """The bundle, if one was written."""
    _save: Callable[[Destination], Path] = field(repr=False)
    _read: Callable[[str], bytes] = field(repr=False)
    """A fit's file, by its path in the bundle."""

    def save(self, path: PathLike) -> Path:
        """Write the bundle, with its report, to a new folder or `.zip` file."""
        return self._save(Destination.named(path))

    def __str__(self) -> str:
        """What the command prints."""
        from loboo_stan.report.terminal import print_notices

        return as_text(partial(print_notices, self.lock, self.data)) + as_text(self._print)

    @abstractmethod
    def _print(self, console: "Console") -> None: ...


@dataclass(frozen=True, eq=False)
class Result(Finished[Results]):
    """Each table is built when first asked for, and is empty if the plan did not ask for it."""

    @cached_property
    def held_out(self) -> "DataFrame":
        """Each basket's held-out prediction, against what was observed."""
        return frame(tables.held_out_rows(self.results))

    @cached_property
    def totals(self) -> "DataFrame":
        """Each model's elpd, p_loo, and count of baskets outside their intervals."""
        return frame(tables.total_rows(self.results))

    @cached_property
    def groups(self) -> "DataFrame":
        """The joint score of each set of baskets that was held out together."""
        return frame(tables.rows_by_model(self.results, lambda model: model.groups))

    @cached_property
    def effects(self) -> "DataFrame":
        """Each basket's effect from the full fit, with its unborrowed estimate and decision."""
        return frame(tables.effect_rows(self.results))

    @cached_property
    def parameters(self) -> "DataFrame":
        """mu, tau, the coefficients and a new basket, from the full fit."""
        return frame(tables.parameter_rows(self.results))

    @cached_property
    def new_baskets(self) -> "DataFrame":
        """The plan's new baskets: each one's effect, chance, outcome and mixture prior."""
        return frame(new_basket_rows({n: m.new_baskets for n, m in self.results.models.items()}))

    @cached_property
    def approaches(self) -> "DataFrame":
        """One row a basket and way of checking it."""
        return frame(tables.approach_rows(self.results))

    @cached_property
    def comparison(self) -> "DataFrame":
        """Each model against the primary one."""
        return frame(map(tables.flat, self.results.comparison))

    @cached_property
    def diagnostics(self) -> "DataFrame":
        """One row a fit, or under Stan one a try."""
        return frame(tables.diagnostic_rows(self.results))

    @cached_property
    def cross_check(self) -> "DataFrame":
        """Stan's values beside quadrature's."""
        return frame(tables.cross_check_rows(self.results))

    @cached_property
    def psis(self) -> "DataFrame":
        """Importance-sampling scores and Pareto k, beside the exact refits."""
        return frame(tables.rows_by_model(self.results, lambda model: model.psis))

    @cached_property
    def sensitivity(self) -> "DataFrame":
        """One row an alternative prior and basket."""
        return frame(tables.sensitivity_rows(self.results))

    @cached_property
    def influence(self) -> "DataFrame":
        """How each basket's estimate moves when another is dropped."""
        return frame(tables.influence_rows(self.results))

    @cached_property
    def stopping(self) -> "DataFrame":
        """Where each basket stopped, whether it kept to the design, and how it was predicted."""
        return frame(tables.course_rows(self.results))

    @cached_property
    def interim(self) -> "DataFrame":
        """At a look: what the rule says of each basket, and its predictive probability."""
        interim = self.results.interim
        return frame(map(tables.flat, interim.baskets if interim else ()))

    def predict(
        self, baskets: Mapping[str, Any] | None = None, /, **values: float | str
    ) -> "DataFrame":
        """The table `new_baskets`, for baskets that the plan need not have named. Give one by its
        values, as in `predict(size=20)`, or several as in the plan, each of which gets those
        values unless it has its own."""
        from loboo_stan.workflows.predict import predict

        found = predict(self.plan, self.data, self.results, self._read, baskets, values)
        return frame(new_basket_rows(found))

    @property
    def plot(self) -> "Plots":
        """The report's figures: `.forest()`, `.predictive()`, `.held_out()`, `.mid_p()` and
        `.tau()`."""
        from loboo_stan.report.sections.view import View
        from loboo_stan.workflows.plots import Plots

        return Plots(View.of(self.plan, self.data, self.results))

    def draws(self, model: str | None = None, *, without: str | None = None) -> Any:
        """Stan's draws, as ArviZ's functions take them: by default, of the primary model's full
        fit. `without` names a basket, for the fit that hid it."""
        return as_arviz(self._read(draws_path(self.results, model, without)))

    def _print(self, console: "Console") -> None:
        from loboo_stan.report.terminal import print_results

        print_results(self.plan, self.data, self.results, console)


class FailedFitError(UntrustedResultError):
    """A fit stayed bad, or the engines disagree. `result` holds the evidence."""

    def __init__(self, result: Finished[Any]) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join(self.result.results.failures)


def frame(rows: Iterable[tables.Row]) -> "DataFrame":
    from pandas import DataFrame

    table = list(rows)
    return DataFrame(table, columns=tables.columns_of(table))
