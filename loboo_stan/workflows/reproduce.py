"""Running an analysis again from its bundle alone."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from loboo_stan.bundle import layout
from loboo_stan.bundle.contents import strict_json
from loboo_stan.bundle.software import running_software, software_differences
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.workflows.comparison import beyond_error
from loboo_stan.workflows.copies import intact, outside
from loboo_stan.workflows.kinds import kind_of
from loboo_stan.workflows.run import Progress, assemble, job_count, now, write


@dataclass(frozen=True)
class Reproduction:
    outcome: Literal["identical", "equal within Monte Carlo error", "different"]
    differences: tuple[str, ...]
    """The values that differ by more than their numerical error allows."""
    software: tuple[str, ...]
    """What differs between the software that made the bundle and this."""
    path: Path | None

    @property
    def ok(self) -> bool:
        return self.outcome != "different"


def reproduce(
    bundle_path: PathLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Only the installed Stan programs are compiled; the bundle's are compared by hash."""
    bundle, started = intact(bundle_path), now()
    kind, then = kind_of(bundle), bundle.provenance
    destination = None if out is None else Destination.named(outside(bundle_path, out))
    plan = kind.plan_of(bundle)
    computed = kind.compute(plan, bundle.baskets, jobs=job_count(jobs), progress=progress)
    software = running_software(computed.programs)

    path = None
    if destination is not None:
        provenance = replace(then, started=started, finished=now(), software=software)
        lock = bundle.files.get(layout.LOCK)
        core = assemble(kind, computed, bundle.read(layout.CONFIG), lock, provenance)
        path = write(core, computed, destination)

    changes = tuple(software_differences(then.software, software))
    fresh = strict_json(computed.results)
    if fresh == bundle.read(layout.RESULTS):
        return Reproduction("identical", (), changes, path)
    if differences := tuple(beyond_error(bundle.document(layout.RESULTS), json.loads(fresh))):
        return Reproduction("different", differences, changes, path)
    return Reproduction("equal within Monte Carlo error", (), changes, path)
