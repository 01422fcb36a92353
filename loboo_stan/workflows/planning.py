"""The jobs that fit nothing: checking a plan and its data, locking it, and writing its text."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.baskets import Baskets, data_exists, from_frame, read_baskets
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import Plan, PlanFile
from loboo_stan.plan.columns import data_of
from loboo_stan.plan.lock import LockStatus, lock_path, lock_status, write_lock

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class CheckedPlan:
    plan: Plan
    lock: LockStatus
    data: Baskets | None
    """None until the data have arrived."""


@dataclass(frozen=True)
class WrittenPlan:
    lock: LockStatus
    markdown: Path
    word: Path


def check(plan_file: PlanFile, frame: "DataFrame | None" = None) -> CheckedPlan:
    """Faults in the data and changes to a locked plan are reported together."""
    faults: list[Fault] = []
    baskets = None
    if frame is not None or data_exists(plan_file):
        try:
            baskets = baskets_of(plan_file, frame, read_baskets)
        except InputError as error:
            faults += error.faults
    faults += _beyond_quadrature(plan_file)
    try:
        lock = lock_status(plan_file)
    except InputError as error:
        faults += error.faults
    if faults:
        raise InputError(*faults)
    return CheckedPlan(plan_file.plan, lock, baskets)


def baskets_of(
    plan_file: PlanFile, frame: "DataFrame | None", read: Callable[[PlanFile], Baskets]
) -> Baskets:
    if frame is None:
        return read(plan_file)
    if data_of(plan_file.plan).rows is not None:  # config.yaml would contradict data.csv
        problem = "the table is inline, and a DataFrame was given too."
        raise InputError(plan_file.fault(("data", "rows"), problem, "Keep one of the two."))
    return from_frame(plan_file, frame)


def write_plan(
    plan_file: PlanFile,
    destination: Destination,
    *,
    lock: bool = False,
    amend: str | None = None,
    simulation: PathLike | None = None,
) -> WrittenPlan:
    from loboo_stan.report import analysis_plan
    from loboo_stan.workflows.copies import intact

    quoted = None if simulation is None else intact(simulation, "simulation")
    destination.refuse_zip()
    if faults := _beyond_quadrature(plan_file):
        raise InputError(*faults)
    if amend is not None:
        _refuse_empty_amendment(plan_file, amend)
    locking = lock or amend is not None
    status = write_lock(plan_file, amend) if locking else lock_status(plan_file)
    texts = analysis_plan.render(plan_file.plan, status, quoted)
    folder = destination.write((f"analysis-plan{suffix}", text) for suffix, text in texts.items())
    return WrittenPlan(status, folder / "analysis-plan.md", folder / "analysis-plan.docx")


def _beyond_quadrature(plan_file: PlanFile) -> list[Fault]:
    """Needs no data, so that a plan which could never run is not locked."""
    plan = plan_file.plan
    if plan.computation.engine != "quadrature":
        return []
    from loboo_stan.fits.hierarchy import Hierarchy
    from loboo_stan.fits.quadrature.engine import unsupported

    return [
        plan_file.fault(("models", name), f"quadrature cannot fit it: {why}.", "Use engine `stan`.")
        for name, model in plan.models.items()
        if (why := unsupported(Hierarchy.of(model, ENDPOINTS[plan.endpoint.type])))
    ]


def _refuse_empty_amendment(plan_file: PlanFile, reason: str) -> None:
    if not reason.strip():
        raise InputError(Fault("An amendment needs a reason.", "Say why the plan changed."))
    try:
        state = lock_status(plan_file).state
    except InputError:
        return  # The plan has changed. A damaged lock is refused when it is written.
    if state == "unlocked":
        problem = f"There is no {lock_path(Path(plan_file.name))} to amend."
        raise InputError(Fault(problem, "Lock the plan with `--lock`.", plan_file.name))
    problem = "The plan is the one that was locked, so there is nothing to amend."
    raise InputError(Fault(problem, "Change the plan first.", plan_file.name))
