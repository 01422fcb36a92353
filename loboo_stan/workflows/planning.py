"""The jobs that fit nothing: checking a plan and its data, locking it, and writing its text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.baskets import Baskets, data_exists, design_baskets, from_frame, read_baskets
from loboo_stan.baskets.reading import lacks_outcomes
from loboo_stan.bundle import Bundle
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import Plan, PlanFile
from loboo_stan.plan.columns import analysed_names, column_uses, data_of
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.fingerprint import plan_hash
from loboo_stan.plan.lock import LockStatus, lock_path, lock_status, write_lock
from loboo_stan.plan.mistakes import listed, refuse
from loboo_stan.plan.programs import file_of, programs_of
from loboo_stan.workflows.lockable import refuse_settings_from_data
from loboo_stan.workflows.programs import program_faults
from loboo_stan.workflows.shown import Shown, as_text
from loboo_stan.workflows.workable import unworkable_design

if TYPE_CHECKING:
    from pandas import DataFrame
    from rich.console import Console

_TEXT = "analysis-plan"


@dataclass(frozen=True)
class CheckedPlan(Shown):
    plan: Plan
    lock: LockStatus
    data: Baskets | None
    """None until the data have arrived."""
    design: Baskets | None = None
    """The baskets for `simulate`, if the table is a design's and has no outcomes yet."""

    def print_data(self, console: "Console") -> None:
        if self.data is not None:
            from loboo_stan.report.sections import data
            from loboo_stan.report.terminal import print_blocks

            print_blocks(data.blocks(self.data, endpoint_of(self.plan)), console)
            console.line()

    def lines(self) -> Iterator[str]:
        plan = self.plan
        if self.data is not None:
            yield "The plan and its data are valid."
        elif self.design is not None:
            yield f"The plan is valid, and so is its design of {len(self.design.labels)} baskets."
            name = analysed_names(plan)[1]
            yield f"The table has no outcomes under {name!r}: it serves `simulate`, but not `run`."
        elif path := data_of(plan).path:
            patients = data_of(plan).patients
            other = f" or {patients.records.path}" if patients and patients.records else ""
            yield f"The plan is valid. There is no {path}{other} yet, so no data were checked."
        else:
            yield "The plan is valid. It names no data."
        yield f"Models: {', '.join(plan.models)}. Engine of `run`: {plan.computation.engine}."
        for name, model in programs_of(plan).items():
            yield f"The program of {name!r}, {file_of(model)}, is valid Stan and fits the plan."
        yield from _advice(plan)
        yield from lock_lines(self.lock)

    def __str__(self) -> str:
        return as_text(self.print_data) + "\n".join(self.lines())


@dataclass(frozen=True)
class WrittenPlan:
    lock: LockStatus
    markdown: Path
    word: Path
    changed_since_simulation: tuple[str, ...] = ()
    """The keys in which the plan differs from that of the simulation that it quotes."""
    how_to_adopt: str | None = None
    """Said if that simulation calibrated a decision rule which the plan does not use."""
    advice: tuple[str, ...] = ()
    """What `check` also says would be better in the plan."""


def lock_lines(lock: LockStatus) -> Iterator[str]:
    yield f"Plan: {lock.state}. Hash: {lock.hash}"
    if lock.warning:
        yield lock.warning
    for number, entry in enumerate(lock.history[1:], 1):
        yield f"Amendment {number}, {entry.time}: {entry.reason}"
        yield from (f"  {change}" for change in entry.changes)


def _advice(plan: Plan) -> tuple[str, ...]:
    if plan.design is None:
        return ()
    from loboo_stan.report.sections.design import unrecorded_looks

    return (said,) if (said := unrecorded_looks(plan)) else ()


def check(plan_file: PlanFile, frame: "DataFrame | None" = None) -> CheckedPlan:
    """Faults in the data and changes to a locked plan are reported together."""
    faults: list[Fault] = []
    baskets = design = None
    if frame is not None or data_exists(plan_file):
        try:
            if frame is None and plan_file.plan.simulation and lacks_outcomes(plan_file):
                design = design_baskets(plan_file)
            else:
                baskets = baskets_of(plan_file, frame, read_baskets)
        except InputError as error:
            faults += error.faults
    faults += _unusable(plan_file, baskets)
    try:
        lock = lock_status(plan_file)
    except InputError as error:
        faults += error.faults
    if faults:
        raise InputError(*faults)
    return CheckedPlan(plan_file.plan, lock, baskets, design)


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
    from loboo_stan.report.simulation import Simulated, Study
    from loboo_stan.workflows.copies import intact

    quoted = None if simulation is None else intact(simulation, "simulation")
    destination.refuse_zip()
    if faults := _unusable(plan_file):
        raise InputError(*faults)
    plan, folders, changed = plan_file.plan, list[Path](), tuple[str, ...]()
    to_adopt = None
    if quoted is not None:
        _refuse_other_baskets(plan_file, quoted, str(simulation))
        study = Study(Simulated.of(quoted), plan)
        changed, to_adopt = tuple(study.changed), study.how_to_adopt

    def write_text(status: LockStatus) -> None:
        texts = analysis_plan.render(plan, status, quoted)
        folders.append(destination.write((_TEXT + suffix, text) for suffix, text in texts.items()))

    if amend is not None:
        _refuse_empty_amendment(plan_file, amend)
    if lock or amend is not None:
        refuse_settings_from_data(plan_file)
        status = write_lock(plan_file, amend, first=write_text)
    else:
        write_text(status := lock_status(plan_file))
    markdown, word = (folders[0] / f"{_TEXT}.{suffix}" for suffix in ("md", "docx"))
    return WrittenPlan(status, markdown, word, changed, to_adopt, _advice(plan))


def _refuse_other_baskets(plan_file: PlanFile, simulated: Bundle, name: str) -> None:
    """The hash of a plan cannot show that its table has changed since it was simulated."""
    plan = plan_file.plan
    if plan.simulation is None:
        plan = plan.model_copy(update={"simulation": simulated.plan.simulation})
    then = _by_column(simulated.plan, simulated.baskets)
    now = _by_column(plan, design_baskets(replace(plan_file, plan=plan)))
    remedy = "Run `simulate` again, and quote the new bundle."
    refuse(
        [
            Fault(
                f"This simulation had {what} {listed(old)}; the plan has {listed(new)}.",
                remedy,
                name,
            )
            for what, old in then.items()
            if (new := now.get(what, old)) != old
        ]
    )


def _by_column(plan: Plan, baskets: Baskets) -> dict[str, Sequence[object]]:
    columns: dict[str, Sequence[object]] = {"the baskets": baskets.labels}
    columns["the sizes"] = baskets.size.tolist()
    if baskets.control is not None:
        columns["the control sizes"] = baskets.control.size.tolist()
    for use in column_uses(plan):
        columns[f"{use.column} of"] = (
            baskets.categories[use.column] if use.is_text else baskets.numbers[use.column].tolist()
        )
    return columns


def _unusable(plan_file: PlanFile, baskets: Baskets | None = None) -> list[Fault]:
    found = _beyond_quadrature(plan_file) + unworkable_design(plan_file)
    return found + program_faults(plan_file, baskets)


def _beyond_quadrature(plan_file: PlanFile) -> list[Fault]:
    """Needs no data, so that a plan which could never run is not locked."""
    plan = plan_file.plan
    if plan.computation.engine != "quadrature":
        return []
    from loboo_stan.engines.quadrature.engine import unsupported
    from loboo_stan.model.hierarchical import HierarchicalModel
    from loboo_stan.model.structure import Structure

    return [
        plan_file.fault(("models", name), f"quadrature cannot fit it: {why}.", "Use engine `stan`.")
        for name, model in plan.models.items()
        if (why := unsupported(HierarchicalModel(endpoint_of(plan), Structure.of(model))))
    ]


def _refuse_empty_amendment(plan_file: PlanFile, reason: str) -> None:
    if not reason.strip():
        raise InputError(Fault("An amendment needs a reason.", "Say why the plan changed."))
    try:
        status = lock_status(plan_file)
    except InputError:
        return  # The plan has changed. A damaged lock is refused when it is written.
    if status.hash != plan_hash(plan_file.plan):
        return  # The lock has an earlier format, and the amendment makes it cover more.
    if status.state == "unlocked":
        problem = f"There is no {lock_path(Path(plan_file.name))} to amend."
        raise InputError(Fault(problem, "Lock the plan with `--lock`.", plan_file.name))
    problem = "The plan is the one that was locked, so there is nothing to amend."
    raise InputError(Fault(problem, "Change the plan first.", plan_file.name))
