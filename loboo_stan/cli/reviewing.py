"""The commands that start from a bundle."""

from argparse import Namespace

from loboo_stan.bundle import open_bundle
from loboo_stan.cli.output import progress_bar, say, tell
from loboo_stan.errors import UncheckedError, UntrustedResultError
from loboo_stan.workflows import copies

MOST_DIFFERENCES = 20


def verify(options: Namespace) -> None:
    from loboo_stan.workflows.verify import verify

    found = verify(open_bundle(options.bundle), options.digest)
    say(*found.lines())
    if found.problems:
        raise UntrustedResultError("\n".join([*found.problems, "The bundle failed verification."]))
    if not found.ok:
        raise UncheckedError(
            "Nothing was found wrong, but the checks marked `partly` left things unchecked. Give "
            "`--digest` with the digest that was filed when the bundle was made, or verify with "
            "the software that the bundle's README.md names."
        )


def reproduce(options: Namespace) -> None:
    from loboo_stan.workflows.reproduce import reproduce

    with progress_bar("Fitting", quiet=options.quiet) as progress:
        found = reproduce(
            options.bundle,
            out=options.out,
            jobs=options.jobs,
            progress=progress,
            trust_program=options.trust_program,
        )
    say(f"The results are {found.outcome}.")
    say(*(f"  {difference}" for difference in found.differences[:MOST_DIFFERENCES]))
    if len(found.differences) > MOST_DIFFERENCES:
        say(f"  and {len(found.differences) - MOST_DIFFERENCES} more")
    if found.not_compared:
        say(f"These differ too, and were not compared: {', '.join(found.not_compared)}.")
    say("The software differs:" if found.software else "The software is the same.")
    say(*(f"  {change}" for change in found.software))
    if found.path:
        say(f"The new bundle: {found.path}")
    if not found.ok:
        raise UntrustedResultError("The bundle's results were not reproduced.")


def report(options: Namespace) -> None:
    say(copies.write_report(options.bundle, options.out))


def figures(options: Namespace) -> None:
    from loboo_stan.workflows.plots import write_figures

    say(*write_figures(options.bundle, options.out, options.format, tell))


def pack(options: Namespace) -> None:
    say(copies.write_zip(options.bundle, options.out))
