"""From a plan, with no outcomes, to its operating characteristics and their bundle."""

from dataclasses import replace
from functools import partial

from loboo_stan.baskets import design_baskets
from loboo_stan.bundle.software import code_sha256, running_software
from loboo_stan.bundle.writing import Destination
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan import PlanFile
from loboo_stan.simulation import Study
from loboo_stan.simulation import simulate as simulate_design
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.running import Runner
from loboo_stan.simulation.running.cluster import on_cluster
from loboo_stan.simulation.running.local import on_this_machine
from loboo_stan.simulation.running.saved import Saved
from loboo_stan.workflows.kinds import SIMULATION
from loboo_stan.workflows.run import Progress, Ready, Run, job_count, run


def simulate(
    plan_file: PlanFile,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    destination: Destination | None = None,
    ready: Ready | None = None,
) -> Run:
    """Finished chunks are kept until the bundle is written, so the same call can resume."""
    runner: Runner = partial(on_this_machine, jobs=job_count(jobs))
    if scheduler is not None:
        if jobs is not None:
            problem = "A cluster has its own workers, so the number of jobs cannot be set."
            raise InputError(Fault(problem, "Give either jobs or a scheduler."))
        runner = partial(on_cluster, address=scheduler, software=installation)
    design = Design.of(plan_file.plan, design_baskets(plan_file))
    saved = Saved.of(design, installation())

    def compute(*_given: object, **_options: object) -> Study:
        return simulate_design(design, runner, saved, progress)

    kind = replace(SIMULATION, read_baskets=lambda _: design.baskets, compute=compute)
    done = run(plan_file, destination=destination, ready=ready, kind=kind)
    saved.discard()
    return done


def installation() -> str:
    """What a chunk's numbers depend on, apart from its plan."""
    packages = running_software().packages
    versions = ", ".join(f"{name} {packages.get(name)}" for name in ("numpy", "scipy"))
    return f"loboo_stan code {code_sha256()[:16]}, {versions}"
