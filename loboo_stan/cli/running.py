"""The `run` command."""

from argparse import Namespace
from pathlib import Path

from loboo_stan.bundle.writing import Destination
from loboo_stan.cli.output import console, progress_bar, say
from loboo_stan.errors import UntrustedResultError
from loboo_stan.plan import load_plan
from loboo_stan.workflows import run as workflow


def run(options: Namespace) -> None:
    plan_file = load_plan(options.config)
    destination = Destination.chosen(options.out, Path(options.config).stem)
    with progress_bar("Fitting", quiet=options.quiet) as progress:
        done = workflow.run(
            plan_file,
            engine=options.engine,
            jobs=options.jobs,
            progress=progress,
            destination=destination,
        )
    results = done.computed.results
    if options.quiet:
        say(done.path)
    else:
        from loboo_stan.report.terminal import print_results

        print_results(results, console())
        say("", f"Plan: {done.lock.state}. Bundle, with report.html: {done.path}")
    if results.failures:
        evidence = f"These results cannot be trusted. The evidence is in {done.path}."
        raise UntrustedResultError("\n".join([*results.failures, evidence]))
