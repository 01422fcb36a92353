"""Running an analysis again from its bundle alone."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from loboo_stan.bundle import Bundle, layout
from loboo_stan.bundle.contents import strict_json
from loboo_stan.bundle.software import running_software, software_differences
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.errors import Fault, InputError, UntrustedResultError
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.fingerprint import plan_hash
from loboo_stan.plan.mistakes import listed
from loboo_stan.plan.programs import all_archived_sources
from loboo_stan.version import FORMAT
from loboo_stan.workflows.comparison import WithinError
from loboo_stan.workflows.copies import intact, outside
from loboo_stan.workflows.derived import contradictions
from loboo_stan.workflows.kinds import kind_of
from loboo_stan.workflows.run import Progress, assemble, job_count, now, write

Outcome = Literal["identical", "equal within Monte Carlo error", "different"]


@dataclass(frozen=True)
class Reproduction:
    outcome: Outcome
    differences: tuple[str, ...]
    """The values that differ by more than their numerical error allows, and the marks that do."""
    software: tuple[str, ...]
    """What differs between the software that made the bundle and this."""
    path: Path | None
    not_compared: tuple[str, ...] = ()
    """What differs, but has no numerical error to be held to, such as diagnostics."""

    @property
    def ok(self) -> bool:
        return self.outcome != "different"


def reproduce(
    bundle_path: PathLike,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    trust_program: bool = False,
) -> Reproduction:
    """The built-in Stan programs are the installed ones; the bundle's are compared by hash."""
    bundle, started = intact(bundle_path), now()
    _admit_programs(bundle, trust_program, str(bundle_path))
    kind, then = kind_of(bundle), bundle.provenance
    destination = None if out is None else Destination.named(outside(bundle_path, out))
    computed = kind.compute(bundle.plan, bundle.baskets, jobs=job_count(jobs), progress=progress)
    software = running_software(computed.programs, endpoint_of(bundle.plan).program)

    path = None
    if destination is not None:
        provenance = replace(
            then, format=FORMAT, started=started, finished=now(), software=software
        )
        lock = bundle.files.get(layout.LOCK)
        if lock is None and bundle.format < FORMAT:
            provenance = replace(provenance, plan_hash=plan_hash(bundle.config.plan))
        core = assemble(kind, computed, bundle.read(layout.CONFIG), lock, provenance)
        path = write(core, computed, destination)

    changes = tuple(software_differences(then.software, software))
    fresh = strict_json(computed.results)
    if fresh == bundle.read(layout.RESULTS):
        return Reproduction("identical", (), changes, path)
    bundle.record(layout.RESULTS, kind.results_type)  # refuses a malformed one
    stored, again = bundle.document(layout.RESULTS), json.loads(fresh)
    other_release = bundle.provenance.software.code_sha256 != software.code_sha256
    found = WithinError(_method(stored) != _method(again), other_release, marks=True)
    found.compare(stored, again)
    differences = (*found.differences, *contradictions(bundle))
    outcome: Outcome = "different" if differences else "equal within Monte Carlo error"
    return Reproduction(outcome, differences, changes, path, tuple(found.not_compared))


def _admit_programs(bundle: Bundle, trusted: bool, name: str) -> None:
    """What is compiled must be what the reviewer could read under stan/."""
    sources = {layout.STAN + k: text for k, text in all_archived_sources(bundle.plan).items()}
    for path, text in sources.items():
        if bundle.read(path) != text:
            raise UntrustedResultError(f"{path} is not the program in {layout.PLAN}.")
    if sources and not trusted:
        problem = "To reproduce this bundle is to compile and run the Stan code that came with it."
        remedy = (
            f"Read {listed(sources)}. If you trust it, add `--trust-program`, or in Python "
            "`trust_program=True`. `verify` checks the bundle without running anything."
        )
        raise InputError(Fault(problem, remedy, name))


def _method(results: dict[str, Any]) -> object:
    """The format, and the engine that made each fit."""
    fits = (fit for model in results.get("models", {}).values() for fit in model["diagnostics"])
    return results["format"], results.get("engines"), [fit.get("fitted_by") for fit in fits]
