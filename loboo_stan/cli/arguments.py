"""The commands and their options. Each names its handler as `module.function` in this package."""

import argparse

from loboo_stan.version import __version__

_EXIT_STATUS = (
    "Exit status: 0 done; 1 a result cannot be trusted, or a verification failed; 2 bad input; "
    "3 no usable toolchain; 4 `verify` could not check everything, and had no digest to go by. "
    "A surprising basket never changes it."
)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="loboo-stan",
        description="Leave-one-basket-out checks of hierarchical models for basket trials. "
        "To try it: `init --example vemurafenib`, then `run` the plan that it writes.",
        epilog=_EXIT_STATUS,
    )
    top.add_argument("--version", action="version", version=f"loboo_stan {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, job: str) -> argparse.ArgumentParser:
        one = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        one.set_defaults(handler=handler)
        return one

    init = command("init", "planning.init", "write a commented plan to start from")
    init.add_argument(
        "path",
        nargs="?",
        metavar="PATH",
        help="the new plan (config.yaml); for an example, a folder",
    )
    start = init.add_mutually_exclusive_group()
    start.add_argument(
        "--endpoint",
        default="binomial",
        help="binomial (default), normal, poisson or time_to_event; for two arms, "
        "binomial_arms, poisson_arms, ratio or cox",
    )
    start.add_argument(
        "--example", metavar="NAME", help="copy an example with its data; `list` describes them"
    )
    init.add_argument(
        "--program", action="store_true", help="with the model as a Stan program of your own"
    )

    _config(command("check", "planning.check", "validate a plan, and its data if they exist"))

    plan = _config(command("plan", "planning.plan", "write the analysis-plan text; lock the plan"))
    locking = plan.add_mutually_exclusive_group()
    locking.add_argument("--lock", action="store_true", help="write a lock file beside the plan")
    locking.add_argument("--amend", metavar="REASON", help="add a change to the lock's history")
    plan.add_argument("--out", metavar="DIR", help="an empty folder (default: new, under results/)")
    plan.add_argument("--simulation", metavar="BUNDLE", help="quote a simulation of this design")

    run = _config(command("run", "running.run", "analyse, print the table and write a bundle"))
    run.add_argument("--engine", choices=("stan", "quadrature"), help="override the plan's engine")
    run.add_argument("--look", type=int, metavar="K", help="the interim analysis at look K, from 1")

    simulate = _config(
        command("simulate", "running.simulate", "simulate a design's operating characteristics")
    )
    simulate.add_argument("--scheduler", metavar="ADDRESS", help="a running Dask cluster to use")
    for writer in (run, simulate):
        writer.add_argument(
            "--out", metavar="DIR", help="an empty folder, or FILE.zip (default: under results/)"
        )
        _jobs(writer)
        writer.add_argument(
            "--quiet", action="store_true", help="print only the bundle's path, notes and errors"
        )

    verify = _bundle(command("verify", "reviewing.verify", "check a bundle's files and numbers"))
    verify.add_argument("--digest", metavar="SHA256", help="the digest that was filed elsewhere")

    again = _bundle(command("reproduce", "reviewing.reproduce", "run a bundle again, and compare"))
    again.add_argument("--out", metavar="DIR", help="also keep the new run as a bundle")
    again.add_argument(
        "--trust-program", action="store_true", help="compile and run the bundle's own Stan code"
    )
    _jobs(again)
    again.add_argument("--quiet", action="store_true", help="show no progress")

    report = _bundle(command("report", "reviewing.report", "render a bundle's report again"))
    report.add_argument("--out", metavar="FILE", required=True, help="a new .html or .docx file")

    figures = _bundle(command("figures", "reviewing.figures", "write each figure as a file"))
    figures.add_argument("--out", metavar="DIR", required=True, help="an empty folder")
    figures.add_argument(
        "--format", choices=("pdf", "svg", "png", "tiff"), default="pdf", help="(default: pdf)"
    )

    pack = _bundle(command("zip", "reviewing.pack", "copy a bundle into one zip file"))
    pack.add_argument("--out", metavar="FILE", help="a new .zip file (default: beside the bundle)")

    qualify = command(
        "qualify", "installing.qualify", "check this installation; write the evidence"
    )
    qualify.add_argument("--out", metavar="DIR", help="an empty folder (default: under results/)")
    _jobs(qualify)

    setup = command("setup", "installing.setup", "fetch the toolchain and compile the models")
    offline = setup.add_mutually_exclusive_group()
    offline.add_argument("--save", metavar="DIR", help="only fetch, for a machine with no network")
    offline.add_argument("--from", metavar="DIR", dest="saved", help="install what --save fetched")

    command("schema", "planning.schema", "print the JSON Schema of a plan, for editors")
    return top


def _config(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    command.add_argument("config", metavar="CONFIG", help="the plan, a YAML file")
    return command


def _bundle(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    command.add_argument("bundle", metavar="BUNDLE", help="a bundle's folder or zip file")
    return command


def _jobs(command: argparse.ArgumentParser) -> None:
    command.add_argument("--jobs", type=int, metavar="N", help="fits at once (default: every CPU)")
