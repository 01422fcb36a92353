"""The Python API. Each function is the counterpart of a command, and calls the same workflow."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from loboo_stan.bundle import layout, open_bundle
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.errors import InputError as InputError
from loboo_stan.errors import LobooError as LobooError
from loboo_stan.errors import ToolchainError as ToolchainError
from loboo_stan.errors import UntrustedResultError as UntrustedResultError
from loboo_stan.plan import PlanFile, load_plan, plan_from_mapping
from loboo_stan.records.simulation import SimulationResults
from loboo_stan.workflows import copies, planning
from loboo_stan.workflows import run as running
from loboo_stan.workflows.copies import write_zip as write_zip
from loboo_stan.workflows.kinds import analysis_at
from loboo_stan.workflows.result import FailedFitError, Result
from loboo_stan.workflows.simulation_result import SimulationResult

if TYPE_CHECKING:
    from pandas import DataFrame

    from loboo_stan.workflows.qualify.record import Qualification
    from loboo_stan.workflows.reproduce import Reproduction
    from loboo_stan.workflows.verify import Verification

PlanLike = PathLike | Mapping[str, Any]
"""The path of a YAML plan, or the same keys as a mapping."""
BundleLike = PathLike | Result | SimulationResult
"""A bundle's folder or zip file, or the result itself."""
_Outcome = TypeVar("_Outcome", Result, SimulationResult)


def run(
    plan: PlanLike,
    data: "DataFrame | None" = None,
    *,
    out: PathLike | None = None,
    engine: Literal["stan", "quadrature"] | None = None,
    look: int | None = None,
    jobs: int | None = None,
    progress: running.Progress | None = None,
) -> Result:
    """Analyse a trial. `data` stands in for the plan's data file. With a `look`, from 1, this is
    the interim analysis: see `.interim`.

    Nothing is written unless `out` names a new folder or `.zip` file. `progress` is called with
    the number of fits done and their total. Raises FailedFitError if a result cannot be trusted.
    """
    done = running.run(
        _plan_file(plan),
        frame=data,
        engine=engine,
        kind=analysis_at(look),
        jobs=jobs,
        progress=progress,
        destination=_destination(out),
    )
    return _trusted(Result, done)


def simulate(
    plan: PlanLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: running.Progress | None = None,
) -> SimulationResult:
    """The operating characteristics of a plan that has a `simulation` section.

    `scheduler` is the address of a running Dask cluster. `progress` counts trials. The same call
    resumes after an interruption. Raises FailedFitError if any trial could not be fitted.
    """
    from loboo_stan.workflows.simulate import simulate

    done = simulate(
        _plan_file(plan),
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        destination=_destination(out),
    )
    return _trusted(SimulationResult, done)


def load(bundle: PathLike) -> Result:
    """The results in a bundle's folder or zip file, as `run` gave them."""
    found = copies.intact(bundle, "analysis")
    save = partial(copies.copy, found)
    return Result(
        found.plan, found.baskets, found.results, found.lock_status, Path(bundle), save, found.read
    )


def load_simulation(bundle: PathLike) -> SimulationResult:
    """The results in a simulation's bundle, as `simulate` gave them."""
    found = copies.intact(bundle, "simulation")
    results, save = found.record(layout.RESULTS, SimulationResults), partial(copies.copy, found)
    return SimulationResult(
        found.plan, found.baskets, results, found.lock_status, Path(bundle), save, found.read
    )


def check(plan: PlanLike, data: "DataFrame | None" = None) -> planning.CheckedPlan:
    """Validate a plan, its lock and any data. Raises InputError with every fault."""
    return planning.check(_plan_file(plan), data)


def write_plan(
    plan: PlanLike,
    out: PathLike,
    *,
    lock: bool = False,
    amend: str | None = None,
    simulation: PathLike | SimulationResult | None = None,
) -> planning.WrittenPlan:
    """Write the analysis-plan text to a new folder, after locking or amending the plan if asked."""
    with nullcontext() if simulation is None else _on_disk(simulation) as quoted:
        return planning.write_plan(
            _plan_file(plan), Destination.named(out), lock=lock, amend=amend, simulation=quoted
        )


def write_report(bundle: BundleLike, out: PathLike) -> Path:
    """Render a bundle's report again, to a new `.html` or `.docx` file."""
    with _on_disk(bundle) as path:
        return copies.write_report(path, out)


def write_figures(bundle: BundleLike, out: PathLike, *, format: str = "pdf") -> list[Path]:
    """Write every figure of a bundle to a new folder, as pdf, svg, png or tiff."""
    from loboo_stan.workflows.plots import write_figures

    with _on_disk(bundle) as path:
        return write_figures(path, out, format, partial(warnings.warn, stacklevel=3))


def verify(bundle: BundleLike, *, digest: str | None = None) -> "Verification":
    """Is the bundle whole and consistent? See `.ok`, `.problems`, `.unchecked` and `.digest`."""
    from loboo_stan.workflows.verify import verify

    with _on_disk(bundle) as path:
        return verify(open_bundle(path), digest)


def reproduce(
    bundle: BundleLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    trust_program: bool = False,
) -> "Reproduction":
    """Run again from the bundle alone. See `.ok`, `.outcome`, `.differences` and `.software`.

    A Stan program that came with the bundle is compiled and run only with `trust_program`.
    """
    from loboo_stan.workflows.reproduce import reproduce

    with _on_disk(bundle) as path:
        return reproduce(path, out=out, jobs=jobs, trust_program=trust_program)


def qualify(out: PathLike | None = None, *, jobs: int | None = None) -> "Qualification":
    """Check this installation against known answers. See `.ok` and `.findings`."""
    from loboo_stan.workflows.qualify import qualify

    return qualify(jobs=jobs, destination=_destination(out))


def _trusted(kind: type[_Outcome], done: running.Run) -> _Outcome:
    computed = done.computed
    result = kind(
        computed.plan,
        computed.baskets,
        computed.results,
        done.lock,
        done.path,
        done.save,
        done.read,
    )
    if result.results.failures:
        raise FailedFitError(result)
    return result


@contextmanager
def _on_disk(bundle: BundleLike) -> Iterator[PathLike]:
    if not isinstance(bundle, Result | SimulationResult):
        yield bundle
    elif bundle.path is not None:
        yield bundle.path
    else:
        with TemporaryDirectory() as folder:
            yield bundle.save(Path(folder, "result"))


def _plan_file(plan: PlanLike) -> PlanFile:
    return load_plan(Path(plan)) if isinstance(plan, str | os.PathLike) else plan_from_mapping(plan)


def _destination(out: PathLike | None) -> Destination | None:
    return None if out is None else Destination.named(out)
