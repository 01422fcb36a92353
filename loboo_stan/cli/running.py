"""The commands that write a bundle: `run` and `simulate`."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from loboo_stan.baskets import Baskets
from loboo_stan.bundle.writing import Destination
from loboo_stan.cli.output import console, progress_bar, say
from loboo_stan.errors import UntrustedResultError
from loboo_stan.plan import load_plan
from loboo_stan.plan.lock import LockStatus
from loboo_stan.workflows import run as workflow
from loboo_stan.workflows.kinds import analysis_at


def run(options: Namespace) -> None:
    plan_file = load_plan(options.config)
    look = "" if options.look is None else f"-look-{options.look}"
    destination = Destination.chosen(options.out, Path(options.config).stem + look)
    with progress_bar("Fitting", quiet=options.quiet) as progress:
        done = workflow.run(
            plan_file,
            engine=options.engine,
            kind=analysis_at(options.look),
            jobs=options.jobs,
            progress=progress,
            destination=destination,
            ready=partial(_print_notices, quiet=options.quiet),
        )
    if not options.quiet:
        from loboo_stan.report.terminal import print_results

        found = done.computed
        print_results(found.plan, found.baskets, found.results, console())
    _finish(done, options.quiet)


def simulate(options: Namespace) -> None:
    from loboo_stan.workflows.simulate import simulate

    plan_file = load_plan(options.config)
    destination = Destination.chosen(options.out, f"{Path(options.config).stem}-simulation")
    with progress_bar("Trials", quiet=options.quiet) as progress:
        done = simulate(
            plan_file,
            jobs=options.jobs,
            scheduler=options.scheduler,
            progress=progress,
            destination=destination,
            ready=partial(_print_notices, quiet=options.quiet),
        )
    if not options.quiet:
        from loboo_stan.report.terminal import print_simulation

        study = done.computed
        print_simulation(study.plan, study.baskets, study.results, console())
    _finish(done, options.quiet)


def _print_notices(lock: LockStatus, baskets: Baskets, *, quiet: bool) -> None:
    """`--quiet` keeps standard output for the bundle's path, but hides no warning."""
    if lock.warning or baskets.origin.notes:  # or the fits would wait for these imports
        from loboo_stan.report.terminal import print_notices

        print_notices(lock, baskets, console(stderr=quiet))


def _finish(done: workflow.Run, quiet: bool) -> None:
    results = done.computed.results
    if quiet:
        say(done.path)
    else:
        say("", f"Plan: {done.lock.state}. Bundle, with report.html: {done.path}")
    if results.failures:
        evidence = f"These results cannot be trusted. The evidence is in {done.path}."
        raise UntrustedResultError("\n".join([*results.failures, evidence]))
