"""The whole way: from a plan and its data, through the fits, to a bundle."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import Bundle, Provenance
from loboo_stan.bundle.checksums import sha256
from loboo_stan.bundle.config_text import config_text
from loboo_stan.bundle.contents import Computed, all_files, core_bundle
from loboo_stan.bundle.provenance import Override
from loboo_stan.bundle.software import running_software
from loboo_stan.bundle.tables import as_csv
from loboo_stan.bundle.writing import Destination
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import PlanFile, with_engine
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.lock import LockStatus, lock_status
from loboo_stan.plan.mistakes import refuse
from loboo_stan.system import usable_cores
from loboo_stan.version import FORMAT
from loboo_stan.workflows.kinds import ANALYSIS, Kind
from loboo_stan.workflows.planning import baskets_of
from loboo_stan.workflows.programs import program_faults
from loboo_stan.workflows.workable import unworkable_design

if TYPE_CHECKING:
    from pandas import DataFrame

Progress = Callable[[int, int], None]
Ready = Callable[[LockStatus, Baskets], None]
"""Called once the plan and its data have been accepted, before any fit."""
ENGINE_KEY = "computation.engine"


@dataclass(frozen=True)
class Run:
    kind: Kind
    plan_file: PlanFile
    lock: LockStatus
    overrides: tuple[Override, ...]
    computed: Computed
    started: str
    finished: str
    path: Path | None = None
    """Where the bundle was written, if it was."""

    def core(self) -> Bundle:
        origin, config = self.computed.baskets.origin, config_text(self.plan_file)
        provenance = Provenance(
            format=FORMAT,
            started=self.started,
            finished=self.finished,
            software=running_software(
                self.computed.programs, endpoint_of(self.computed.plan).program
            ),
            config_sha256=sha256(config),
            data_sha256=origin.sha256,
            plan_hash=self.lock.hash,
            lock_state=self.lock.state,
            lock_history=self.lock.history,
            overrides=self.overrides,
            flow=origin.flow,
            notes=origin.notes,
        )
        return assemble(self.kind, self.computed, config, self.lock.text, provenance)

    def read(self, path: str) -> bytes:
        """One of the fits' files, whether or not a bundle was written."""
        return next(content for name, content in self.computed.fit_files() if name == path)

    def save(self, destination: Destination) -> Path:
        return write(self.core(), self.computed, destination)


def run(
    plan_file: PlanFile,
    *,
    frame: "DataFrame | None" = None,
    engine: str | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    destination: Destination | None = None,
    ready: Ready | None = None,
    kind: Kind = ANALYSIS,
) -> Run:
    """With no `destination`, nothing is rendered or written."""
    started = now()
    lock = lock_status(plan_file)
    plan, overrides = plan_file.plan, tuple[Override, ...]()
    if engine is not None:
        overrides = (Override(ENGINE_KEY, plan.computation.engine, engine),)
        plan = with_engine(plan, engine)
    refuse(unworkable_design(plan_file))
    baskets = baskets_of(plan_file, frame, kind.read_baskets)
    refuse(program_faults(plan_file, baskets))
    if ready is not None:
        ready(lock, baskets)
    computed = kind.compute(plan, baskets, jobs=job_count(jobs), progress=progress)
    done = Run(kind, plan_file, lock, overrides, computed, started, now())
    return done if destination is None else replace(done, path=done.save(destination))


def assemble(
    kind: Kind, computed: Computed, config: bytes, lock: bytes | None, provenance: Provenance
) -> Bundle:
    table = as_csv(kind.rows(computed.results, computed.baskets))
    return core_bundle(computed, table, config, lock, provenance)


def write(core: Bundle, computed: Computed, destination: Destination) -> Path:
    from loboo_stan.report import begin_html

    return destination.write(all_files(core, computed, begin_html(core)))


def job_count(jobs: int | None) -> int:
    """By default, every CPU that this process may use."""
    if jobs is None:
        return usable_cores()
    if jobs < 1:
        raise InputError(Fault(f"The number of jobs is {jobs}.", "Give 1 or more."))
    return jobs


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
